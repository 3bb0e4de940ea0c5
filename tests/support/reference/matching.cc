// Selectors, tolerations and topology.

#include <charconv>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "tests/support/reference/scene.h"

namespace lodestone::reference {
namespace {

std::optional<int64_t> ToInteger(const std::string& text) {
  int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

// `value` is null if the label is missing. An invalid requirement never holds.
bool Holds(const k8s::LabelSelectorRequirement& requirement,
           const std::string* value) {
  const std::string& op = requirement.operator_();
  const auto& operands = requirement.values();
  const bool listed =
      value != nullptr && absl::c_linear_search(operands, *value);
  if (op == "In") return listed;
  if (op == "NotIn") return !operands.empty() && !listed;
  if (op == "Exists") return operands.empty() && value != nullptr;
  if (op == "DoesNotExist") return operands.empty() && value == nullptr;
  if (op != "Gt" && op != "Lt") return false;
  if (operands.size() != 1 || value == nullptr) return false;
  const std::optional<int64_t> actual = ToInteger(*value);
  const std::optional<int64_t> bound = ToInteger(operands[0]);
  // An operand must also be a label value, which cannot start with a sign.
  if (!actual || !bound || !absl::ascii_isdigit(operands[0][0])) return false;
  return op == "Gt" ? *actual > *bound : *actual < *bound;
}

bool HasAll(const Labels& wanted, const Labels& labels) {
  return absl::c_all_of(wanted, [&](const auto& pair) {
    const std::string* value = Find(labels, pair.first);
    return value != nullptr && *value == pair.second;
  });
}

}  // namespace

bool Matches(const k8s::LabelSelector& selector, const Labels& labels) {
  return HasAll(selector.matchlabels(), labels) &&
         absl::c_all_of(selector.matchexpressions(), [&](const auto& each) {
           return Holds(each, Find(labels, each.key()));
         });
}

bool Matches(const k8s::NodeSelectorTerm& term, const k8s::Node& node) {
  for (const auto& each : term.matchexpressions()) {
    if (!Holds(each, Label(node, each.key()))) return false;
  }
  for (const auto& each : term.matchfields()) {
    if (each.values_size() != 1) return false;
    if (!Holds(each, &node.metadata().name())) return false;
  }
  return term.matchexpressions_size() + term.matchfields_size() > 0;
}

bool Matches(const k8s::NodeSelector& selector, const k8s::Node& node) {
  return absl::c_any_of(selector.nodeselectorterms(),
                        [&](const auto& term) { return Matches(term, node); });
}

bool MatchesNodeAffinity(const k8s::Pod& pod, const k8s::Node& node) {
  const k8s::NodeAffinity& affinity = pod.spec().affinity().nodeaffinity();
  return HasAll(pod.spec().nodeselector(), node.metadata().labels()) &&
         (!affinity.has_requiredduringschedulingignoredduringexecution() ||
          Matches(Required(affinity), node));
}

bool Tolerates(const k8s::Pod& pod, const k8s::Taint& taint) {
  return absl::c_any_of(pod.spec().tolerations(), [&](const auto& each) {
    if (!each.effect().empty() && each.effect() != taint.effect()) return false;
    if (!each.key().empty() && each.key() != taint.key()) return false;
    if (each.operator_() == "Exists") return true;
    return (each.operator_().empty() || each.operator_() == "Equal") &&
           each.value() == taint.value();
  });
}

bool ToleratesHardTaints(const k8s::Pod& pod, const k8s::Node& node) {
  return absl::c_all_of(node.spec().taints(), [&](const k8s::Taint& taint) {
    return taint.effect() == "PreferNoSchedule" || Tolerates(pod, taint);
  });
}

bool SameDomain(const k8s::Node& a, const k8s::Node& b,
                const std::string& key) {
  const std::string* first = Label(a, key);
  const std::string* second = Label(b, key);
  return first != nullptr && second != nullptr && *first == *second;
}

bool Selects(const Cluster& cluster, const k8s::PodAffinityTerm& term,
             const k8s::Pod& owner, const k8s::Pod& other) {
  if (!term.has_labelselector() ||
      !Matches(term.labelselector(), other.metadata().labels())) {
    return false;
  }
  const std::string& ns = other.metadata().namespace_();
  if (absl::c_linear_search(term.namespaces(), ns)) return true;
  if (!term.has_namespaceselector()) {
    return term.namespaces().empty() && ns == owner.metadata().namespace_();
  }
  const k8s::Namespace* known = Find(cluster.namespaces, ns);
  return Matches(term.namespaceselector(),
                 known != nullptr ? known->metadata().labels() : Labels());
}

int64_t CountInDomain(const Scene& scene, const k8s::PodAffinityTerm& term,
                      const k8s::Node& node) {
  return absl::c_count_if(scene.placed, [&](const Placed& other) {
    return SameDomain(node, *other.node, term.topologykey()) &&
           Selects(*scene.cluster, term, *scene.pod, *other.pod);
  });
}

const k8s::OwnerReference* ControllerOf(const k8s::Pod& pod) {
  for (const k8s::OwnerReference& owner : pod.metadata().ownerreferences()) {
    if (owner.controller()) return &owner;
  }
  return nullptr;
}

}  // namespace lodestone::reference
