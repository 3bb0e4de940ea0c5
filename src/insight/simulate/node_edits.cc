#include "insight/simulate/node_edits.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "model/known_taints.h"
#include "model/storage.h"

namespace lodestone {
namespace {

// The same free storage, for the node whose `keys` have the value `name`.
ObjectPtr CapacityOfCopy(const StorageCapacity& original,
                         const std::vector<Symbol>& keys, const Symbol& name) {
  auto capacity = std::make_shared<StorageCapacity>(original);
  absl::StrAppend(&capacity->name, "#", name.view());
  for (Requirement& requirement : capacity->nodes.requirements) {
    if (std::ranges::count(keys, requirement.key) > 0)
      requirement.values = {name};
  }
  return capacity;
}

// The same devices in a pool of the node `name`. `all` are that node's slices.
ObjectPtr SliceOfCopy(const ResourceSlice& original,
                      const std::vector<ResourceSlice>& all,
                      const Symbol& name) {
  auto slice = std::make_shared<ResourceSlice>(original);
  absl::StrAppend(&slice->name, "#", name.view());
  slice->pool = Symbol(absl::StrCat(original.pool.view(), "#", name.view()));
  slice->node = name;
  if (original.slice_count > 0)
    slice->slice_count =
        std::ranges::count_if(all, [&](const ResourceSlice& other) {
          return other.driver == original.driver && other.pool == original.pool;
        });
  for (Device& device : slice->devices) {
    device.id.pool = slice->pool;
    device.node = name;
  }
  return slice;
}

}  // namespace

absl::StatusOr<NodeSet> SelectNodes(const NodeTable& nodes,
                                    const std::string& text) {
  if (const auto node = nodes.Find(text)) return NodeSet::Of(*node);
  if (absl::StripAsciiWhitespace(text).empty())
    return Invalid("a what-if names no nodes");
  ASSIGN_OR_RETURN(const LabelSelector selector, ParseSelector(text));
  NodeSet matches = nodes.Matching(selector);
  if (!matches.empty()) return matches;
  return absl::NotFoundError(
      absl::StrCat("no node has the name or labels ", Quoted(text)));
}

absl::StatusOr<NodeSet> SelectNodes(const NodeTable& nodes,
                                    const std::string& text,
                                    const NodeSet& before) {
  ASSIGN_OR_RETURN(const NodeSet all, SelectNodes(nodes, text));
  const NodeSet old = all & before;
  return old.empty() ? all : old;
}

NodeSet EditNodes(Index& index, const NodeSet& nodes,
                  absl::FunctionRef<void(Node&)> edit) {
  NodeSet changed;
  for (const NodeId id : nodes) {
    auto node = std::make_shared<Node>(*index.nodes()[id].node);
    edit(*node);
    const Index::Change change = index.Upsert(std::move(node));
    changed.Set(id, change.before != change.after);
  }
  return changed;
}

void SetLabel(const Symbol& key, const Symbol* value, Node& node) {
  std::vector<Label> labels(node.labels.begin(), node.labels.end());
  std::erase_if(labels, [&](const Label& label) { return label.first == key; });
  if (value != nullptr) labels.emplace_back(key, *value);
  node.labels = Labels(std::move(labels));
}

void ChangeTaint(const TaintChange& change, Node& node) {
  std::vector<Taint> taints;
  if (node.taints) taints = *node.taints;
  const Taint& named = change.taint;
  std::erase_if(taints, [&](const Taint& taint) {
    return taint.key == named.key &&
           (named.effect == Effect::kAny || taint.effect == named.effect);
  });
  if (!change.remove) taints.push_back(named);
  node.taints = taints.empty() ? TaintSet() : TaintSet::Of(std::move(taints));
}

void Cordon(Node& node) {
  node.unschedulable = true;
  ChangeTaint({{.key = Symbol(kCordonTaint)}}, node);
}

void SetUnreachable(Node& node) {
  for (const Effect effect : {Effect::kNoSchedule, Effect::kNoExecute})
    ChangeTaint({{.key = Symbol(kUnreachableTaint), .effect = effect}}, node);
  node.max_pods = 0;
}

NodeTemplate NodeTemplate::Of(const Index& index, NodeId original,
                              const NodeIdentities& identities) {
  const NodeState& state = index.nodes()[original];
  NodeTemplate made{.node = *state.node,
                    .drivers = index.objects().Get(Kind::kCsiNode, Symbol(),
                                                   state.name.view())};
  made.node.images = {};
  made.node.unschedulable = made.node.terminating = false;
  made.node.troubles.clear();
  made.own_keys = {HostnameKey()};
  for (const Label& label : state.node->labels) {
    if (!identities.Identifies(label, original)) continue;
    if (label.first != HostnameKey()) made.own_keys.push_back(label.first);
    for (const ObjectPtr& capacity : identities.CapacitiesFor(label))
      made.capacities.push_back(capacity);
  }
  for (const ResourceSlice* slice : index.devices().SlicesOf(state.name)) {
    if (!slice->node.empty() && slice->node != state.name) continue;
    std::erase_if(
        made.slices.emplace_back(*slice).devices,
        [&](const Device& device) { return device.node != state.name; });
  }
  const Symbol blank;
  for (const Symbol& key : made.own_keys) SetLabel(key, &blank, made.node);
  for (const Taint& taint :
       state.node->taints ? *state.node->taints : std::vector<Taint>()) {
    if (taint.IsOfCondition()) ChangeTaint({taint, /*remove=*/true}, made.node);
  }
  for (const Pod* daemon : state.pods) {
    if (daemon->spec->owner_kind_name != "DaemonSet" || daemon->terminating)
      continue;
    PodSpec spec = *daemon->spec;
    spec.required_nodes.reset();  // It names the original.
    made.daemons.emplace_back(*daemon).spec =
        Interned<PodSpec>::Of(std::move(spec));
  }
  return made;
}

Symbol NodeTemplate::FreeName(const NodeTable& nodes, int& serial) const {
  while (true) {
    const std::string name =
        absl::StrCat(stem.empty() ? node.name + "-copy" : stem, "-", serial++);
    if (!nodes.Find(name)) return Symbol(name);
  }
}

NodeId NodeTemplate::AddCopy(Index& index, const Symbol& name) const {
  auto copy = std::make_shared<Node>(node);
  copy->name = name.str();
  copy->imagined = true;
  for (const Symbol& key : own_keys) SetLabel(key, &name, *copy);
  index.Upsert(std::move(copy));
  for (const ObjectPtr& capacity : capacities)
    index.Upsert(CapacityOfCopy(static_cast<const StorageCapacity&>(*capacity),
                                own_keys, name));
  for (const ResourceSlice& slice : slices)
    index.Upsert(SliceOfCopy(slice, slices, name));
  for (Pod daemon : daemons) {
    absl::StrAppend(&daemon.name, "#", name.view());
    index.Upsert(daemon.On(name));
  }
  if (drivers) {
    auto own = std::make_shared<CsiNode>(static_cast<const CsiNode&>(*drivers));
    own->name = name.str();
    index.Upsert(std::move(own));
  }
  return index.nodes().Find(name.view()).value();
}

}  // namespace lodestone
