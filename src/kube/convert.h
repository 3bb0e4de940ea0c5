// Turns Kubernetes messages, from any encoding, into the model.
//
// Conversion never fails, since a running pod must count even if part of it
// makes no sense. What cannot be understood is kept in PodSpec::invalid, and
// makes only that pod unschedulable. All functions are thread-safe.

#ifndef LODESTONE_KUBE_CONVERT_H_
#define LODESTONE_KUBE_CONVERT_H_

#include <memory>

#include "absl/functional/function_ref.h"
#include "model/kind.h"
#include "model/object.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace lodestone {
namespace k8s {
class Node;
class Pod;
}  // namespace k8s

// An empty message of the type that holds `kind`.
std::unique_ptr<google::protobuf::Message> NewMessage(Kind kind);

// Gets a message of the type that NewMessage(kind) gives, for the call only.
using MessageVisitor =
    absl::FunctionRef<void(Kind, const google::protobuf::Message&)>;

// `message` must be of the type that NewMessage(kind) gives. A namespaced
// object that names no namespace is in "default".
ObjectPtr ToObject(Kind kind, const google::protobuf::Message& message);

NodePtr ToNode(const k8s::Node& message);
PodPtr ToPod(const k8s::Pod& message);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_CONVERT_H_
