// Tells whether applying a manifest changes a pod template, of which Lodestone
// reads only a part.

#ifndef LODESTONE_KUBE_TEMPLATE_DIGEST_H_
#define LODESTONE_KUBE_TEMPLATE_DIGEST_H_

#include <string>

#include "absl/strings/string_view.h"
#include "codec/json.h"
#include "k8s/meta.pb.h"

namespace lodestone {

// Where a redacted workload keeps the digest of its last applied template.
inline constexpr absl::string_view kDigestAnnotation =
    "lodestone.scheduling/template-digest";

// The same for any order of keys. It has 32 bits, too few to confirm a guess at
// a secret among many.
std::string TemplateDigest(JsonValue pod_template);

// The digest of the template that `kubectl apply` last gave this workload.
// Empty if it was made in another way.
std::string AppliedDigest(const k8s::ObjectMeta& metadata);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_TEMPLATE_DIGEST_H_
