#ifndef LODESTONE_MODEL_POD_H_
#define LODESTONE_MODEL_POD_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "base/interned.h"
#include "base/symbol.h"
#include "model/gang.h"
#include "model/kind.h"
#include "model/labels.h"
#include "model/object.h"
#include "model/own_rules.h"
#include "model/pod_claims.h"
#include "model/pod_selector.h"
#include "model/resources.h"
#include "model/selector.h"
#include "model/spread.h"
#include "model/taint.h"

namespace lodestone {

// The conditions that Lodestone sets on pods.
inline constexpr absl::string_view kSteeredCondition =
    "lodestone.scheduling/Steered";
// Its message is the node that is held for a member of a waiting gang.
inline constexpr absl::string_view kHeldCondition = "lodestone.scheduling/Held";
inline constexpr absl::string_view kRetryCondition =
    "lodestone.scheduling/Retry";
inline constexpr absl::string_view kDisruptionCondition = "DisruptionTarget";
inline constexpr absl::string_view kPreemptionReason = "PreemptionByScheduler";

struct AffinityTerm {
  enum class Type : uint8_t {
    kRequiredAffinity,
    kRequiredAntiAffinity,
    kPreferred
  };

  bool operator==(const AffinityTerm&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const AffinityTerm& t) {
    return H::combine(std::move(hash), t.selector, t.topology_key, t.type,
                      t.weight);
  }

  SelectorRef selector;
  Symbol topology_key;
  Type type = Type::kPreferred;
  // Of a preferred term; negative for anti-affinity.
  int32_t weight = 0;
};

struct HostPort {
  bool ConflictsWith(const HostPort& other) const {
    return port == other.port && protocol == other.protocol &&
           (ip == other.ip || ip.empty() || other.ip.empty());
  }

  bool operator==(const HostPort&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const HostPort& p) {
    return H::combine(std::move(hash), p.port, p.ip);
  }

  int32_t port = 0;
  Symbol protocol;
  // Empty for 0.0.0.0.
  Symbol ip;
};

struct ContainerRequests {
  enum class Role : uint8_t { kMain, kSidecar, kInit };

  bool operator==(const ContainerRequests&) const = default;

  Symbol name;
  Role role = Role::kMain;
  Resources requests;
};

// What explanations and quotas read of a pod, and no rule does.
struct PodDetails {
  // The init container that needs more of `resource` than the running pod
  // does, and than any other init container. Null if there is none.
  const ContainerRequests* PeakOf(const Symbol& resource) const;

  bool operator==(const PodDetails&) const = default;

  // These are part of the pod's requests.
  Resources overhead;
  // In the order in which they start.
  std::vector<ContainerRequests> containers;
  // What the pod requests as a whole, instead of its containers' sum.
  Resources pod_level;
  Resources limits;
  Symbol priority_class;
  Symbol runtime_class;
  std::vector<Symbol> gates;
  bool has_deadline = false;
  // Whether an affinity term names or selects namespaces.
  bool crosses_namespaces = false;
};

// What a pod says about being evicted by choice, and not by need.
struct EvictionWishes {
  bool operator==(const EvictionWishes&) const = default;

  // It has opted in to `serve --rebalance`.
  bool rebalance = false;
  // The annotation by which it opts out, and for how long after it has started.
  Symbol opt_out;
  absl::Duration opt_out_for = absl::InfiniteDuration();
  // A volume whose data would be lost, and is not declared disposable. It is an
  // emptyDir only if all such volumes are.
  Symbol local_volume;
  bool is_empty_dir = false;
};

// The part of a pod that its fellow replicas share.
struct PodSpec {
  bool IsKeptOffBy(const Taint& taint) const {
    return taint.KeepsPodsOff() && !Tolerates(tolerations, taint);
  }

  bool operator==(const PodSpec&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const PodSpec& s) {
    if (s.required_nodes) hash = H::combine(std::move(hash), *s.required_nodes);
    return H::combine(std::move(hash), s.priority, s.demand.requests,
                      s.node_selector, s.preferred_nodes, s.tolerations,
                      s.ports, s.images, s.terms, s.spread, s.own_rules,
                      s.owner_name, s.service, s.gang.name, s.invalid);
  }

  Symbol scheduler_name;
  int32_t priority = 0;
  // False for preemptionPolicy: Never.
  bool may_preempt = true;
  Demand demand;

  LabelSelector node_selector;
  // Any one must match, if there is a required node affinity at all.
  std::optional<std::vector<NodeTerm>> required_nodes;
  // With their weights.
  std::vector<std::pair<int32_t, NodeTerm>> preferred_nodes;
  std::vector<Toleration> tolerations;
  std::vector<HostPort> ports;
  // One for each container and init container, with ":latest" filled in.
  std::vector<Symbol> images;
  // The same for each image volume.
  std::vector<Symbol> volume_images;
  // What a node must list in status.declaredFeatures.
  std::vector<Symbol> node_features;
  std::vector<AffinityTerm> terms;
  std::vector<SpreadConstraint> spread;
  // Null for a pod with Kubernetes' rules alone.
  Interned<OwnRules> own_rules;

  // The controlling owner. Its kind is set if a snapshot can hold it.
  Symbol owner_kind_name;
  Symbol owner_name;
  std::optional<Kind> owner_kind;
  // Cattle's "namespace/service"; empty if the pod belongs to none.
  Symbol service;
  // A DaemonSet's pod or a mirror pod.
  bool tied_to_node = false;
  // The one node that its selector or affinity names, if it does.
  Symbol pinned_node;
  // It is meant to end: it is not always restarted, or it has a deadline.
  bool finite = false;
  GangRef gang;
  // Of Kubernetes' own API for gangs.
  bool in_scheduling_group = false;
  PodDetails details;
  EvictionWishes eviction;

  // What could not be understood, naming the field. Such a pod is never placed,
  // but the rest of it counts once it runs.
  std::string invalid;
};

// What the placement protocol reads of a pod that has no node.
struct PendingStatus {
  bool nominated_by_lodestone() const {
    return !nominated_node.empty() && nominated_node == steered_to;
  }

  std::string resource_version;
  int64_t generation = 0;
  Symbol nominated_node;
  // The node that kSteeredCondition names.
  Symbol steered_to;
  // The node that kHeldCondition names.
  Symbol held_node;
  // The ResourceClaim that its status names for its extended resources.
  Symbol resources_claim;
  // Of the condition PodScheduled, when it is False.
  std::string failure_reason;
  std::string failure_message;
  // Whether an API server stored the pod, as against someone writing it by
  // hand.
  bool stored = false;
};

// What the kubelet says of a pod that it does not run in full.
struct StartStatus {
  enum class State : uint8_t {
    // Its volumes, sandbox and images are being made ready.
    kPreparing,
    // `container` is an init container that runs.
    kInitializing,
    // `container` waits for something that has gone wrong.
    kWaiting,
    // The kubelet has not admitted the pod.
    kRefused,
  };

  bool operator==(const StartStatus&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const StartStatus& s) {
    return H::combine(std::move(hash), s.reason, s.message, s.bound_at);
  }

  State state = State::kPreparing;
  Symbol container;
  Symbol reason;
  std::string message;
  // Unix seconds; zero if unknown.
  int64_t bound_at = 0;
  bool has_sandbox = false;
  // Of spec.os.
  Symbol os;
};

// A pod's spec under each way of counting a resize.
struct Resize {
  bool operator==(const Resize&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Resize& r) {
    return H::combine(std::move(hash), r.by_container, r.by_totals);
  }

  // Up to Kubernetes 1.36, and from 1.37.
  Interned<PodSpec> by_container;
  Interned<PodSpec> by_totals;
};

struct Pod : Object {
  // A copy of this pod, as it would be on `node`.
  PodPtr On(const Symbol& node) const {
    auto copy = std::make_shared<Pod>(*this);
    copy->node_name = node;
    copy->pending = nullptr;
    return copy;
  }

  // Zero for a pod that has not been created.
  absl::Duration AgeAt(absl::Time now) const {
    if (created == 0) return absl::ZeroDuration();
    return std::max(absl::ZeroDuration(), now - absl::FromUnixSeconds(created));
  }

  // A pod that was written by hand, with no status, counts as ready.
  bool IsReady() const {
    return !pending && !starting && !unready && !terminating;
  }

  bool WasRefused() const {
    return start && start->state == StartStatus::State::kRefused;
  }

  // All pods that are in no gang have an empty name in this.
  GangId gang() const { return {ns, spec->gang.source, spec->gang.name}; }

  bool operator==(const Pod&) const = default;

  Labels labels;
  // Never null.
  Interned<PodSpec> spec;
  // Null unless the two differ. An index makes `spec` the one that holds.
  Interned<Resize> resize;
  // Empty until bound.
  Symbol node_name;
  // Null if it has no volume or device that a rule reads.
  Interned<PodClaims> claims;
  // Set exactly when node_name is empty.
  std::shared_ptr<const PendingStatus> pending;
  // Null unless it has a node, and is starting, refused or restarting.
  Interned<StartStatus> start;
  // Unix seconds; zero if unknown.
  int64_t created = 0;
  int64_t started = 0;
  bool terminating = false;
  // Succeeded or Failed.
  bool finished = false;
  bool succeeded = false;
  // Its phase is Pending, whether or not it has a node.
  bool starting = false;
  // Its condition Ready is false.
  bool unready = false;
  // Marked as the victim of a preemption.
  bool preempted = false;
};

}  // namespace lodestone

#endif  // LODESTONE_MODEL_POD_H_
