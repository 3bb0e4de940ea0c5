#include "tests/support/objects.h"

#include <memory>

#include "absl/strings/str_cat.h"
#include "codec/decode.h"
#include "glog/logging.h"
#include "google/protobuf/message.h"
#include "kube/convert.h"

namespace lodestone {
namespace {

std::string RequiredTerm(absl::string_view field, absl::string_view labels,
                         absl::string_view key) {
  return absl::StrCat("affinity: {", field,
                      ": {requiredDuringSchedulingIgnoredDuringExecution: "
                      "[{labelSelector: {matchLabels: {",
                      labels, "}}, topologyKey: ", key, "}]}}");
}

}  // namespace

ObjectPtr MakeObject(Kind kind, absl::string_view fields) {
  const auto message = NewMessage(kind);
  const absl::Status status = DecodeText(absl::StrCat("---\n{", fields, "}"),
                                         *message, UnknownFields::kReject);
  CHECK(status.ok()) << status << " in " << fields;
  return ToObject(kind, *message);
}

PodPtr MakePod(const PodYaml& yaml) {
  return std::static_pointer_cast<const Pod>(MakeObject(
      Kind::kPod,
      absl::StrCat("metadata: {name: ", yaml.name, ", namespace: ", yaml.ns,
                   ", uid: ", yaml.uid.empty() ? yaml.name : yaml.uid,
                   ", labels: {", yaml.labels, "}, annotations: {",
                   yaml.annotations, "}, ", yaml.metadata,
                   "}, spec: {nodeName: '", yaml.node, "', ", yaml.spec,
                   "}, status: {", yaml.status, "}")));
}

NodePtr MakeNode(const NodeYaml& yaml) {
  return std::static_pointer_cast<const Node>(MakeObject(
      Kind::kNode,
      absl::StrCat("metadata: {name: ", yaml.name, ", labels: {", kHostname,
                   ": ", yaml.name, ", ", yaml.labels, "}, annotations: {",
                   yaml.annotations, "}}, spec: {", yaml.spec,
                   "}, status: {allocatable: {", yaml.allocatable, "}, ",
                   yaml.status, "}")));
}

ObjectPtr MakeController(const ControllerYaml& yaml) {
  const PodYaml& pod = yaml.pod;
  return MakeObject(
      yaml.kind,
      absl::StrCat("metadata: {name: ", yaml.name, ", namespace: ", pod.ns,
                   ", ", yaml.metadata,
                   "}, spec: {template: {metadata: {labels: {", pod.labels,
                   "}, annotations: {", pod.annotations,
                   "}}, spec: {nodeName: '", pod.node, "', ", pod.spec, "}}, ",
                   yaml.spec, "}, status: {", yaml.status, "}"));
}

std::string Requesting(absl::string_view requests) {
  return absl::StrCat("containers: [{name: main, resources: {requests: {",
                      requests, "}}}]");
}

std::string RequiredAffinity(absl::string_view labels, absl::string_view key) {
  return RequiredTerm("podAffinity", labels, key);
}

std::string RequiredAntiAffinity(absl::string_view labels,
                                 absl::string_view key) {
  return RequiredTerm("podAntiAffinity", labels, key);
}

std::string HardSpread(absl::string_view labels, absl::string_view key) {
  return absl::StrCat(
      "topologySpreadConstraints: [{maxSkew: 1, whenUnsatisfiable: "
      "DoNotSchedule, "
      "topologyKey: ",
      key, ", labelSelector: {matchLabels: {", labels, "}}}]");
}

std::string OwnedBy(absl::string_view name, absl::string_view kind) {
  return absl::StrCat("ownerReferences: [{apiVersion: apps/v1, kind: ", kind,
                      ", name: ", name, ", controller: true}]");
}

std::string RulesAnnotation(absl::string_view fields) {
  return absl::StrCat(kRulesAnnotation, ": '{", fields, "}'");
}

}  // namespace lodestone
