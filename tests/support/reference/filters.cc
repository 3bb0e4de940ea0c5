// Kubernetes' filters, in kube-scheduler's order.

#include <set>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "client/cluster.h"
#include "model/labels.h"
#include "model/taint.h"
#include "rules/framework/reason.h"
#include "tests/support/reference/scene.h"

namespace lodestone::reference {
namespace {

bool IsCordonedFor(const k8s::Pod& pod, const k8s::Node& node) {
  k8s::Taint taint;
  taint.set_key("node.kubernetes.io/unschedulable");
  taint.set_effect("NoSchedule");
  return node.spec().unschedulable() && !Tolerates(pod, taint);
}

// Whether each term demands two different node names at once.
bool NodeNamesConflict(const k8s::Pod& pod) {
  const auto& terms =
      Required(pod.spec().affinity().nodeaffinity()).nodeselectorterms();
  return !terms.empty() && absl::c_all_of(terms, [](const auto& term) {
    std::set<std::string> names;
    for (const auto& field : term.matchfields()) {
      if (field.operator_() == "In") names.insert(field.values(0));
    }
    return names.size() > 1;
  });
}

std::vector<k8s::ContainerPort> HostPorts(const k8s::Pod& pod) {
  std::vector<k8s::ContainerPort> ports;
  const auto add = [&](const k8s::Container& container) {
    for (k8s::ContainerPort port : container.ports()) {
      if (port.protocol().empty()) port.set_protocol("TCP");
      if (port.hostip().empty()) port.set_hostip("0.0.0.0");
      if (port.hostport() > 0) ports.push_back(port);
    }
  };
  for (const auto& container : pod.spec().containers()) add(container);
  for (const auto& container : pod.spec().initcontainers()) {
    if (container.restartpolicy() == "Always") add(container);
  }
  return ports;
}

bool PortIsTaken(const Scene& scene, const k8s::Node& node) {
  for (const k8s::ContainerPort& wanted : HostPorts(*scene.pod)) {
    for (const Placed& other : scene.placed) {
      if (other.node != &node) continue;
      for (const k8s::ContainerPort& held : HostPorts(*other.pod)) {
        if (wanted.hostport() == held.hostport() &&
            wanted.protocol() == held.protocol() &&
            (wanted.hostip() == held.hostip() || wanted.hostip() == "0.0.0.0" ||
             held.hostip() == "0.0.0.0")) {
          return true;
        }
      }
    }
  }
  return false;
}

// Why the named claim keeps the pod off `node`; empty if it does not.
std::string ClaimFault(const Scene& scene, const std::string& name,
                       const k8s::Node& node) {
  const Cluster& cluster = *scene.cluster;
  const auto* claim =
      Find(cluster.claims, scene.pod->metadata().namespace_() + "/" + name);
  const std::string subject = "persistentvolumeclaim \"" + name + "\"";
  if (claim == nullptr) return subject + " not found";
  if (claim->metadata().has_deletiontimestamp()) {
    return subject + " is being deleted";
  }
  if (claim->spec().volumename().empty()) {
    const auto* storage_class =
        Find(cluster.storage_classes, claim->spec().storageclassname());
    const bool late =
        storage_class != nullptr &&
        storage_class->volumebindingmode() == "WaitForFirstConsumer";
    return late ? "" : "pod has unbound immediate PersistentVolumeClaims";
  }
  const auto* volume = Find(cluster.volumes, claim->spec().volumename());
  if (volume == nullptr) {
    return "node(s) unavailable due to one or more pvc(s) bound to "
           "non-existent pv(s)";
  }
  const k8s::VolumeNodeAffinity& affinity = volume->spec().nodeaffinity();
  if (affinity.has_required() && !Matches(affinity.required(), node)) {
    return "node(s) didn't match PersistentVolume's node affinity";
  }
  return "";
}

bool MeetsPodAffinity(const Scene& scene, const k8s::Node& node) {
  const auto& terms = Required(scene.pod->spec().affinity().podaffinity());
  const auto matches_all = [&](const k8s::Pod& other) {
    return absl::c_all_of(terms, [&](const auto& term) {
      return Selects(*scene.cluster, term, *scene.pod, other);
    });
  };
  bool all_marked = true;
  bool any_marked_anywhere = false;
  for (const k8s::PodAffinityTerm& term : terms) {
    const std::string& key = term.topologykey();
    if (Label(node, key) == nullptr) return false;
    bool marked = false;
    for (const Placed& other : scene.placed) {
      if (!matches_all(*other.pod)) continue;
      any_marked_anywhere |= Label(*other.node, key) != nullptr;
      marked |= SameDomain(node, *other.node, key);
    }
    all_marked &= marked;
  }
  return all_marked || (!any_marked_anywhere && matches_all(*scene.pod));
}

void CheckInterPod(const Scene& scene, const k8s::Node& node,
                   std::vector<Reason>& reasons) {
  const auto fail = [&](const char* message, bool resolvable) {
    reasons.push_back({"InterPodAffinity", message, resolvable});
  };
  if (!MeetsPodAffinity(scene, node)) {
    fail("node(s) didn't match pod affinity rules", false);
  }
  for (const auto& term :
       Required(scene.pod->spec().affinity().podantiaffinity())) {
    if (CountInDomain(scene, term, node) > 0) {
      fail("node(s) didn't match pod anti-affinity rules", true);
    }
  }
  for (const Placed& other : scene.placed) {
    for (const auto& term :
         Required(other.pod->spec().affinity().podantiaffinity())) {
      if (SameDomain(node, *other.node, term.topologykey()) &&
          Selects(*scene.cluster, term, *other.pod, *scene.pod)) {
        fail("node(s) didn't satisfy existing pods anti-affinity rules", true);
      }
    }
  }
}

}  // namespace

std::vector<Reason> CheckKubernetesRules(const Scene& scene,
                                         const k8s::Node& node) {
  const k8s::Pod& pod = *scene.pod;
  std::vector<Reason> reasons;
  if (IsCordonedFor(pod, node)) {
    reasons.push_back({"NodeUnschedulable", "node(s) were unschedulable"});
  }
  if (!pod.spec().nodename().empty() &&
      pod.spec().nodename() != node.metadata().name()) {
    reasons.push_back(
        {"NodeName", "node(s) didn't match the requested node name"});
  }
  if (!ToleratesHardTaints(pod, node)) {
    reasons.push_back({"TaintToleration", "node(s) had untolerated taint(s)"});
  }
  if (NodeNamesConflict(pod)) {
    reasons.push_back({"NodeAffinity", "pod affinity terms conflict"});
  } else if (!MatchesNodeAffinity(pod, node)) {
    reasons.push_back(
        {"NodeAffinity", "node(s) didn't match Pod's node affinity/selector"});
  }
  if (PortIsTaken(scene, node)) {
    reasons.push_back(
        {"NodePorts",
         "node(s) didn't have free ports for the requested pod ports", true});
  }
  CheckResources(scene, node, reasons);
  for (const k8s::Volume& volume : pod.spec().volumes()) {
    if (!volume.volumesource().has_persistentvolumeclaim()) continue;
    const std::string fault = ClaimFault(
        scene, volume.volumesource().persistentvolumeclaim().claimname(), node);
    if (!fault.empty()) reasons.push_back({"VolumeBinding", fault});
    const auto* claim =
        Find(scene.cluster->claims,
             pod.metadata().namespace_() + "/" +
                 volume.volumesource().persistentvolumeclaim().claimname());
    const std::string bound_to = claim ? claim->spec().volumename() : "";
    if (!bound_to.empty() && !Find(scene.cluster->volumes, bound_to))
      reasons.push_back(
          {"VolumeZone", "persistentvolume \"" + bound_to + "\" not found"});
  }
  CheckSpread(scene, node, reasons);
  CheckInterPod(scene, node, reasons);
  return reasons;
}

}  // namespace lodestone::reference
