// Model objects from YAML fragments, for tests. A fragment is the inside of a
// flow mapping: "nodeName: n1, priority: 5". A mistake in one aborts.

#ifndef LODESTONE_TESTS_SUPPORT_OBJECTS_H_
#define LODESTONE_TESTS_SUPPORT_OBJECTS_H_

#include <string>

#include "absl/strings/string_view.h"
#include "model/node.h"
#include "model/pod.h"

namespace lodestone {

ObjectPtr MakeObject(Kind kind, absl::string_view fields);

struct PodYaml {
  std::string name = "pod";
  std::string ns = "default";
  // By default, the name.
  std::string uid;
  std::string node;
  std::string labels;
  std::string annotations;
  std::string metadata;
  std::string spec;
  std::string status;
};
PodPtr MakePod(const PodYaml& yaml);

struct NodeYaml {
  // Also its hostname label.
  std::string name;
  std::string labels;
  std::string annotations;
  std::string spec;
  std::string allocatable = "cpu: 4, memory: 8Gi, pods: 110";
  std::string status;
};
NodePtr MakeNode(const NodeYaml& yaml);

// `pod` gives its namespace and its template. `metadata`, `spec` and `status`
// are the rest of its own.
struct ControllerYaml {
  Kind kind = Kind::kReplicaSet;
  std::string name;
  std::string metadata;
  PodYaml pod;
  std::string spec;
  std::string status;
};
ObjectPtr MakeController(const ControllerYaml& yaml);

// Fragments of a pod's spec.
std::string Requesting(absl::string_view requests);
std::string RequiredAffinity(absl::string_view labels, absl::string_view key);
std::string RequiredAntiAffinity(absl::string_view labels,
                                 absl::string_view key);
std::string HardSpread(absl::string_view labels, absl::string_view key);
// A fragment of the metadata of an object that this controller owns.
std::string OwnedBy(absl::string_view name,
                    absl::string_view kind = "ReplicaSet");
// A fragment of its annotations.
std::string RulesAnnotation(absl::string_view fields);

inline constexpr absl::string_view kHostname = "kubernetes.io/hostname";

}  // namespace lodestone

#endif  // LODESTONE_TESTS_SUPPORT_OBJECTS_H_
