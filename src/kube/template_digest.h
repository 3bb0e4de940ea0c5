// Tells whether applying a manifest changes a pod template, of which Lodestone
// keeps only a part. A digest has 32 bits, too few to confirm a guess at a
// secret among many.

#ifndef LODESTONE_KUBE_TEMPLATE_DIGEST_H_
#define LODESTONE_KUBE_TEMPLATE_DIGEST_H_

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "codec/json.h"
#include "google/protobuf/message.h"
#include "k8s/meta.pb.h"
#include "model/kind.h"

namespace lodestone {

// Where a redacted workload keeps the digest of its last applied template.
inline constexpr absl::string_view kDigestAnnotation =
    "lodestone.scheduling/template-digest";

// The same for any order of keys.
std::string TemplateDigest(JsonValue pod_template);

// The digest of the template that `kubectl apply` last gave this workload.
// Empty if it was made in another way.
std::string AppliedDigest(const k8s::ObjectMeta& metadata);

// Also the same with and without the API server's defaults, and for any
// spelling of a quantity.
std::string NormalizedDigest(JsonValue pod_template);

// Whether a change of the template matters for the pods that exist.
inline bool HasRevisions(Kind kind) {
  return kind == Kind::kDeployment || kind == Kind::kStatefulSet ||
         kind == Kind::kDaemonSet || kind == Kind::kJob;
}

// If `object` is such a workload, whole as the API server gives it, annotates
// its `message` with the digests of the templates that would leave it as it is.
void NoteSameTemplates(Kind kind, JsonValue object,
                       google::protobuf::Message& message);
// Whether `stored` has been annotated so.
bool KnowsSameTemplates(const k8s::ObjectMeta& stored);
// Nothing if it has not, or if `normalized_digest` is empty.
std::optional<bool> IsSameTemplate(absl::string_view normalized_digest,
                                   const k8s::ObjectMeta& stored);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_TEMPLATE_DIGEST_H_
