#include "kube/bundle.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <clocale>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/counts.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "base/text_file.h"

namespace lodestone {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxEntries = 500'000;
constexpr int64_t kMaxEntryGibibytes = 2;
constexpr int64_t kMaxUnpackedGibibytes = 16;

bool EndsWithAny(absl::string_view name,
                 std::initializer_list<absl::string_view> endings) {
  return std::ranges::any_of(endings, [&](absl::string_view ending) {
    return absl::EndsWithIgnoreCase(name, ending);
  });
}

// Hidden ones include the "._" files that macOS adds to an archive.
bool MayHoldObjects(absl::string_view name) {
  for (const absl::string_view part : absl::StrSplit(name, '/')) {
    if (absl::StartsWith(part, ".") && part != "." && part != "..")
      return false;
  }
  return EndsWithAny(name, {".json", ".yaml", ".yml"});
}

absl::Status TooManyEntries(const std::string& path) {
  return Invalid(path, ": has more than ", Grouped(kMaxEntries), " entries");
}

absl::StatusOr<int64_t> ReadFolder(const std::string& path,
                                   BundleVisitor visit) {
  std::vector<std::string> names;
  int64_t entries = 0;
  int64_t others = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(path, error), end;
       !error && entry != end; entry.increment(error)) {
    if (++entries > kMaxEntries) return TooManyEntries(path);
    std::error_code ignored;
    if (entry->is_directory(ignored)) continue;
    std::string name = entry->path().lexically_relative(path).string();
    if (entry->is_regular_file(ignored) && MayHoldObjects(name)) {
      names.push_back(std::move(name));
    } else {
      ++others;
    }
  }
  if (error) return Invalid(path, ": ", error.message());
  std::ranges::sort(names);
  for (const std::string& name : names) {
    RETURN_IF_ERROR(
        ReadBytes((fs::path(path) / name).string(),
                  [&](absl::string_view bytes) { return visit(name, bytes); }));
  }
  return others;
}

class Archive {
 public:
  explicit Archive(const std::string& path) : path_(path) {
    archive_read_support_filter_gzip(archive_.get());
    archive_read_support_format_tar(archive_.get());
    archive_read_support_format_zip(archive_.get());
  }

  absl::StatusOr<int64_t> Read(BundleVisitor visit) {
    if (archive_read_open_filename(archive_.get(), path_.c_str(),
                                   block_.size()) != ARCHIVE_OK)
      return Failure();
    int64_t others = 0;
    for (int64_t entries = 0; entries <= kMaxEntries; ++entries) {
      archive_entry* entry = nullptr;
      const int result = archive_read_next_header(archive_.get(), &entry);
      if (result == ARCHIVE_EOF) return others;
      if (result < ARCHIVE_WARN || !archive_entry_pathname(entry))
        return Failure();
      const std::string name = archive_entry_pathname(entry);
      const bool wanted =
          archive_entry_filetype(entry) == AE_IFREG && MayHoldObjects(name);
      ASSIGN_OR_RETURN(const std::string bytes, Unpack(name, wanted));
      if (wanted) RETURN_IF_ERROR(visit(name, bytes));
      if (!wanted && archive_entry_filetype(entry) != AE_IFDIR) ++others;
    }
    return TooManyEntries(path_);
  }

 private:
  // An entry that is not kept is unpacked too, as its stated size may be false.
  absl::StatusOr<std::string> Unpack(const std::string& name, bool keep) {
    std::string bytes;
    while (true) {
      const la_ssize_t count =
          archive_read_data(archive_.get(), block_.data(), block_.size());
      if (count == 0) return bytes;
      if (count < 0) return Failure();
      if (keep && std::ssize(bytes) + count > kMaxEntryGibibytes << 30)
        return Invalid(path_, ": ", Quoted(name), " is larger than ",
                       kMaxEntryGibibytes, " GiB");
      if (keep) bytes.append(block_.data(), count);
      unpacked_ += count;
      if (unpacked_ > kMaxUnpackedGibibytes << 30)
        return Invalid(path_, ": unpacks to more than ", kMaxUnpackedGibibytes,
                       " GiB");
    }
  }

  absl::Status Failure() const {
    const char* why = archive_error_string(archive_.get());
    return Invalid(path_,
                   ": cannot read the archive: ", why ? why : "it is damaged");
  }

  const std::string& path_;
  const std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(),
                                                             archive_read_free};
  std::vector<char> block_ = std::vector<char>(size_t{64} << 10);
  int64_t unpacked_ = 0;
};

}  // namespace

bool IsBundle(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored) ||
         EndsWithAny(path, {".tar.gz", ".tgz", ".tar", ".zip"});
}

absl::StatusOr<int64_t> ReadBundle(const std::string& path,
                                   BundleVisitor visit) {
  if (std::error_code ignored; fs::is_directory(path, ignored))
    return ReadFolder(path, visit);
  // libarchive gives names in the thread's locale, and none that it cannot.
  const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const absl::Cleanup restore = [utf8, before = uselocale(utf8)] {
    uselocale(before);
    if (utf8) freelocale(utf8);
  };
  return Archive(path).Read(visit);
}

}  // namespace lodestone
