// Reads files of Kubernetes objects: what `kubectl get -o json` or `-o yaml`
// prints, and manifests of several documents.

#ifndef LODESTONE_KUBE_MANIFEST_H_
#define LODESTONE_KUBE_MANIFEST_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "codec/json.h"
#include "kube/convert.h"
#include "model/object.h"

namespace lodestone {

// Gets one object and its kind, such as "Deployment". Lists are flattened.
// A custom resource's kind carries its group: "Service.serving.knative.dev".
// Both arguments last only for the call.
using ManifestVisitor =
    absl::FunctionRef<absl::Status(absl::string_view kind, JsonValue object)>;

// An error, the visitor's included, is prefixed with `source` and the line.
absl::Status ReadManifestText(absl::string_view text, absl::string_view source,
                              ManifestVisitor visit);
// The path "-" is standard input.
absl::Status ReadManifestFile(const std::string& path, ManifestVisitor visit);

// Both give `add` every object of a snapshot's kinds, and pass over the others.
absl::Status ReadSnapshotMessages(const std::string& path, MessageVisitor add);
absl::Status ReadSnapshotFile(const std::string& path,
                              absl::FunctionRef<void(ObjectPtr)> add);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_MANIFEST_H_
