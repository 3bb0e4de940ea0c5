#ifndef LODESTONE_KUBE_REDACT_H_
#define LODESTONE_KUBE_REDACT_H_

#include "k8s/meta.pb.h"
#include "kube/convert.h"

namespace lodestone {

// Leaves only what Lodestone reads of a message that NewMessage(kind) made.
// Decoding has already dropped commands, environments and most else.
void Redact(Kind kind, google::protobuf::Message& message);

// The metadata of such a message.
k8s::ObjectMeta& MetadataOf(google::protobuf::Message& message);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_REDACT_H_
