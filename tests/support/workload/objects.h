// A workload's objects, as the API server stores them: defaulted, and with the
// bulk that scheduling ignores.

#ifndef LODESTONE_TESTS_SUPPORT_WORKLOAD_OBJECTS_H_
#define LODESTONE_TESTS_SUPPORT_WORKLOAD_OBJECTS_H_

#include <cstdint>
#include <string>

#include "tests/support/workload/field.h"

namespace lodestone::workload {

inline constexpr char kHostname[] = "kubernetes.io/hostname";
inline constexpr char kZone[] = "topology.kubernetes.io/zone";
inline constexpr char kRack[] = "topology.example.com/rack";
inline constexpr int kZones = 3;
// Every object's creationTimestamp.
inline constexpr int64_t kCreated = 1'700'000'000;

// The replicas of one ReplicaSet, which carry the label app=`name`.
struct Service {
  int id = 0;
  std::string ns;
  std::string name;
  // Its scheduling rules.
  Fields spec;
  Pairs annotations;
  int priority = 0;
  // For a full cluster: each pod asks for one CPU, and goes at once when it is
  // deleted, since there is no kubelet to end it.
  bool is_uniform = false;
};

struct Replica {
  std::string name;
  std::string uid;
  Pairs extra_labels;
  // Empty for a pending pod.
  std::string node;
};

// Looks random, and is the same on every machine.
uint64_t Scramble(uint64_t value);
std::string MakeUid(uint64_t family, uint64_t index);
std::string NodeName(int index);
std::string ZoneName(int zone);
std::string ReplicaSetName(const Service& service);

// Node `index` is in zone `index % kZones`, in a rack of 20.
Fields NodeFields(int index, int cpus);
Fields NamespaceFields(const std::string& name, int index);
Fields ReplicaSetFields(const Service& service, int replicas);
Fields PodFields(const Service& service, const Replica& replica);

}  // namespace lodestone::workload

#endif  // LODESTONE_TESTS_SUPPORT_WORKLOAD_OBJECTS_H_
