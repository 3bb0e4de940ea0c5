#include "cli/manifests.h"

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <set>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "base/text_file.h"
#include "cli/dry_run.h"
#include "kube/syntax.h"

namespace lodestone {
namespace {

namespace fs = std::filesystem;

// `path` itself, or the manifests in that folder by name.
absl::StatusOr<std::vector<std::string>> FilesOf(const std::string& path,
                                                 bool recursive) {
  std::error_code error;
  if (path == "-" || !fs::is_directory(path, error)) {
    return std::vector<std::string>{path};
  }
  std::vector<std::string> files;
  for (fs::recursive_directory_iterator entry(path, error), end;
       !error && entry != end; entry.increment(error)) {
    if (!recursive) entry.disable_recursion_pending();
    const std::string extension =
        absl::AsciiStrToLower(entry->path().extension().string());
    // Such as an editor's lock, or the "._" file that macOS adds to an archive.
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (std::error_code ignored;
               !entry->is_directory(ignored) &&
               (extension == ".yaml" || extension == ".yml" ||
                extension == ".json")) {
      files.push_back(entry->path().string());
    }
  }
  if (error) return Invalid(path, ": ", error.message());
  if (files.empty()) {
    return Invalid(path, " holds no .yaml, .yml or .json file",
                   recursive ? "" : "; -R looks in its folders too");
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

std::vector<Flag> ManifestFlags::Describe() {
  return {{"-f,--filename", &paths, "FILE|DIR|-", "Manifests (repeatable)"},
          {"-R,--recursive", &recursive, "", "Read the folders in DIR too"},
          {"--dry-run",
           &dry_run,
           "",
           "server: have the API server admit the pods",
           {"none", "client", "server"}},
          {"--strict", &strict, "", "Exit with 1 on anything not judged"},
          {"--allow", &allow, "CHECK",
           "Let --strict pass what has this name (repeatable)"},
          {"--create-namespace", &create_namespace, "",
           "Take the namespace to be created if it is missing"},
          {"--no-scale-up", &no_scale_up, "",
           "Count on no node that an autoscaler would add"}};
}

absl::StatusOr<ManifestSet> ReadManifests(const ManifestFlags& flags,
                                          const InquiryFlags& inquiry) {
  if (flags.dry_run == "server" &&
      (flags.paths.empty() || !inquiry.cluster.snapshots.empty() ||
       !inquiry.remote.url.empty())) {
    return Invalid(
        "--dry-run=server sends the manifests of -f to an API server: it needs "
        "-f, and neither --snapshot nor --server");
  }
  if (flags.paths.empty()) return ManifestSet();
  if (std::ranges::count(flags.paths, "-") +
          std::ranges::count(inquiry.cluster.snapshots, "-") +
          (inquiry.config == "-" ? 1 : 0) >
      1) {
    return Invalid("standard input can be read only once");
  }
  ManifestSet manifests{.ns = inquiry.ns};
  ASSIGN_OR_RETURN(manifests.selector, ParseSelector(inquiry.selector));
  for (const std::string& path : flags.paths) {
    ASSIGN_OR_RETURN(const auto files, FilesOf(path, flags.recursive));
    for (const std::string& file : files) {
      const absl::Status status =
          ReadTextFile(file, [&](absl::string_view text) {
            return manifests.Read(text, file == "-" ? "standard input" : file);
          });
      // They may say what is behind an error.
      for (const std::string& warning : std::exchange(manifests.warnings, {}))
        std::cerr << "Warning: " << Printable(warning) << '\n';
      RETURN_IF_ERROR(status);
    }
  }

  RETURN_IF_ERROR(At("-f", manifests.CheckNotEmpty(), " "));
  return manifests;
}

absl::Status AddManifests(const ManifestFlags& flags, ManifestSet& manifests,
                          Inquiry& inquiry, v1::SimulateRequest& request) {
  if (flags.dry_run == "server") {
    inquiry.progress().Begin("Asking the API server");
    RETURN_IF_ERROR(DryRunOnServer(*inquiry.client(), inquiry.ns(), manifests));
  }
  request.set_default_namespace(inquiry.ns());
  request.set_no_scale_up(flags.no_scale_up);
  request.set_create_namespace(flags.create_namespace);
  request.mutable_allow()->Add(flags.allow.begin(), flags.allow.end());
  manifests.WriteTo(request);
  return absl::OkStatus();
}

}  // namespace lodestone
