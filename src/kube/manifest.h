// Reads files of Kubernetes objects: what `kubectl get -o json` or `-o yaml`
// prints, and manifests of several documents.

#ifndef LODESTONE_KUBE_MANIFEST_H_
#define LODESTONE_KUBE_MANIFEST_H_

#include <cstddef>
#include <functional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "codec/json.h"

namespace lodestone {

// Gets one object and its kind, such as "Deployment". Lists are flattened.
// A custom resource's kind carries its group: "Service.serving.knative.dev".
// Both arguments last only for the call.
using ManifestVisitor =
    absl::FunctionRef<absl::Status(absl::string_view kind, JsonValue object)>;

// Hears of something odd at a byte offset of the text.
using Warn = std::function<void(size_t offset, absl::string_view message)>;

// Reads UTF-8 `text`. An error has an offset, but no line yet. With `warn`,
// keys are read as kubectl reads them, so that of duplicates the last one
// counts.
absl::Status ReadManifest(absl::string_view text, ManifestVisitor visit,
                          const Warn& warn = nullptr);

// Gets the kind of a typed list's items, even if it has none.
using ListVisitor = std::function<void(absl::string_view kind)>;

struct ClusterFileOptions {
  ListVisitor on_list;
  // Passes over any value that is no Kubernetes object.
  bool skips_other_values = false;
};

// The same for a file that stands for a cluster, or for part of one.
absl::Status ReadClusterFile(absl::string_view text, ManifestVisitor visit,
                             const ClusterFileOptions& options);

// An error, the visitor's included, is prefixed with `source` and the line.
absl::Status ReadManifestText(absl::string_view text, absl::string_view source,
                              ManifestVisitor visit);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_MANIFEST_H_
