// Reads the files of a folder or an archive. Nothing is written to disk.

#ifndef LODESTONE_KUBE_BUNDLE_H_
#define LODESTONE_KUBE_BUNDLE_H_

#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace lodestone {

// Whether `path` is a folder, or is named as a tar or zip archive is.
bool IsBundle(const std::string& path);

// Both arguments last only for the call. `name` is the path within the bundle.
using BundleVisitor = absl::FunctionRef<absl::Status(absl::string_view name,
                                                     absl::string_view bytes)>;

// Visits the .json, .yaml and .yml files that are not hidden, and returns how
// many other files there are. An error of its own names `path`.
absl::StatusOr<int64_t> ReadBundle(const std::string& path,
                                   BundleVisitor visit);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_BUNDLE_H_
