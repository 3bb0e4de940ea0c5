#include "cli/manifests.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "codec/decode.h"
#include "insight/blueprint.h"
#include "kube/manifest.h"
#include "kube/read_workload.h"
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

class Collector {
 public:
  Collector(LabelSelector selector, std::string ns)
      : selector_(std::move(selector)), ns_(std::move(ns)) {}

  absl::Status Add(absl::string_view kind, JsonValue object) {
    k8s::ObjectMeta metadata;
    RETURN_IF_ERROR(At("metadata", Decode(object["metadata"], metadata)));
    if (!selector_.Matches(Labels::From(metadata.labels()))) {
      return absl::OkStatus();
    }
    const std::string name = absl::StrCat(kind, " ", Quoted(metadata.name()));
    if (kind == "Node") {
      return At(name, Decode(object, found_.nodes.emplace_back()));
    }
    v1::Workload workload;
    ASSIGN_OR_RETURN(const bool makes_pods,
                     ReadWorkload(kind, object, workload));
    if (!makes_pods) {
      others_.emplace(kind);
      return absl::OkStatus();
    }
    const std::string& own = metadata.namespace_();
    if (!ns_.empty() && !own.empty() && own != ns_) {
      return Invalid(name, " is in the namespace ", Quoted(own),
                     ", but -n says ", Quoted(ns_));
    }
    RETURN_IF_ERROR(Blueprint::Of(workload, ns_).status());
    found_.workloads.push_back(std::move(workload));
    return absl::OkStatus();
  }

  absl::StatusOr<Manifests> Finish() && {
    if (found_.workloads.empty() && found_.nodes.empty()) {
      return Invalid(
          "-f holds no Pod, Deployment, ReplicaSet, StatefulSet, DaemonSet, "
          "Job or CronJob",
          selector_.requirements.empty() ? "" : " that -l matches",
          others_.empty() ? "" : ", only ", absl::StrJoin(others_, ", "));
    }
    const bool has_claims = others_.erase("PersistentVolumeClaim") > 0;
    for (v1::Workload& workload : found_.workloads) {
      workload.set_assume_claims(has_claims);
    }
    if (!others_.empty()) {
      found_.note = absl::StrCat(
          "Passed over in -f: ", absl::StrJoin(others_, ", "), ".");
    }
    return std::move(found_);
  }

 private:
  const LabelSelector selector_;
  const std::string ns_;
  Manifests found_;
  std::set<std::string> others_;
};

}  // namespace

std::vector<Flag> ManifestFlags::Describe() {
  return {{"-f,--filename", &paths, "FILE|DIR|-", "Manifests (repeatable)"},
          {"-R,--recursive", &recursive, "", "Read the folders in DIR too"}};
}

absl::StatusOr<Manifests> ReadManifests(const ManifestFlags& flags,
                                        const InquiryFlags& inquiry) {
  if (flags.paths.empty()) return Manifests();
  if (std::ranges::count(flags.paths, "-") +
          std::ranges::count(inquiry.cluster.snapshots, "-") +
          (inquiry.config == "-" ? 1 : 0) >
      1) {
    return Invalid("standard input can be read only once");
  }
  ASSIGN_OR_RETURN(LabelSelector selector, ParseSelector(inquiry.selector));
  Collector collector(std::move(selector), inquiry.ns);
  for (const std::string& path : flags.paths) {
    ASSIGN_OR_RETURN(const auto files, FilesOf(path, flags.recursive));
    for (const std::string& file : files) {
      RETURN_IF_ERROR(
          ReadManifestFile(file, [&](absl::string_view kind, JsonValue object) {
            return collector.Add(kind, object);
          }));
    }
  }
  return std::move(collector).Finish();
}

}  // namespace lodestone
