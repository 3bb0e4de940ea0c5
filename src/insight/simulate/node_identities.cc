#include "insight/simulate/node_identities.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "index/topology.h"
#include "model/node.h"
#include "model/selector.h"
#include "model/storage.h"

namespace lodestone {
namespace {

bool HasLabelValue(const Node& node, const Symbol& key, const Symbol& value) {
  const Symbol* own = node.labels.Find(key);
  return own && *own == value;
}

std::vector<Label> LabelsAskedFor(const LabelSelector& selector) {
  std::vector<Label> labels;
  for (const Requirement& requirement : selector.requirements) {
    if (requirement.op != Requirement::Operator::kIn) continue;
    for (const Symbol& value : requirement.values)
      labels.emplace_back(requirement.key, value);
  }
  return labels;
}

}  // namespace

NodeIdentities::NodeIdentities(const Index& index) : index_(index) {
  index.objects().ForEach(
      Kind::kPersistentVolume, [&](const ObjectPtr& object) {
        const auto& volume = static_cast<const Volume&>(*object);
        if (!volume.affinity) return;
        for (const NodeTerm& term : *volume.affinity) {
          const std::vector<Label> labels = LabelsAskedFor(term.labels);
          // The host name keeps the volume to its node, whatever the other
          // labels are.
          if (std::ranges::count(labels, HostnameKey(), &Label::first) > 0)
            continue;
          of_volumes_.insert(labels.begin(), labels.end());
          if (volume.handle.driver.empty())
            of_local_volumes_.insert(labels.begin(), labels.end());
        }
      });
  index.objects().ForEach(
      Kind::kCsiStorageCapacity, [&](const ObjectPtr& object) {
        for (const Label& label :
             LabelsAskedFor(static_cast<const StorageCapacity&>(*object).nodes))
          capacities_[label].push_back(object);
      });
}

std::vector<ObjectPtr> NodeIdentities::CapacitiesFor(const Label& label) const {
  const auto found = capacities_.find(label);
  return found == capacities_.end() ? std::vector<ObjectPtr>() : found->second;
}

bool NodeIdentities::IsUsedByStorage(const Label& label,
                                     const Node& node) const {
  if (of_volumes_.contains(label)) return true;
  const auto* csi =
      index_.objects().Find<CsiNode>(Kind::kCsiNode, Symbol(), node.name);
  return csi && std::ranges::any_of(csi->drivers, [&](const auto& driver) {
           return std::ranges::count(driver.topology_keys, label.first) > 0;
         });
}

bool NodeIdentities::Identifies(const Label& label, NodeId node) const {
  const Symbol& key = label.first;
  const Symbol& value = label.second;
  if (key == HostnameKey()) return true;
  const Node& host = *index_.nodes()[node].node;
  const Topology& topology = index_.nodes().topology(key);
  if (topology.Around(node).size() > 1 ||
      HasLabelValue(host, ZoneKey(), value) ||
      std::ranges::any_of(kGroupKeyEndings, [&](absl::string_view ending) {
        return absl::EndsWithIgnoreCase(key.view(), ending);
      }))
    return false;
  if (of_local_volumes_.contains(label)) return true;
  // Any one of these signs may be chance.
  const std::array signs = {
      value == host.name || HasLabelValue(host, HostnameKey(), value),
      topology.size() ==
          topology.nodes().size(),  // No two nodes share a value.
      IsUsedByStorage(label, host)};
  return std::ranges::count(signs, true) >= 2;
}

}  // namespace lodestone
