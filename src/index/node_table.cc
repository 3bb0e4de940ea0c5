#include "index/node_table.h"

#include <glog/logging.h>

#include <algorithm>
#include <cstddef>
#include <utility>

#include "glog/logging.h"

namespace lodestone {
namespace {

void RemoveOne(std::vector<const Pod*>& pods, const Pod& pod) {
  const auto it = std::ranges::find(pods, &pod);
  CHECK(it != pods.end()) << pod.FullName();
  *it = pods.back();
  pods.pop_back();
}

void CountVolumes(const Pod& pod, int by, NodeState& state) {
  if (!pod.claims) return;
  state.volumes +=
      by * (std::ssize(pod.claims->mounts) + std::ssize(pod.claims->disks));
  if (by > 0) {
    state.volume_users.push_back(&pod);
  } else {
    std::erase(state.volume_users, &pod);
  }
}

// Narrows `nodes` to those that meet `requirement` on the key of `topology`.
void Narrow(const Topology& topology, const Requirement& requirement,
            NodeSet& nodes) {
  using Operator = Requirement::Operator;
  NodeSet named;
  switch (requirement.op) {
    case Operator::kIn:
    case Operator::kNotIn:
      for (const Symbol& value : requirement.values) {
        const DomainId domain = topology.Find(value);
        if (domain != kNoDomain) named |= topology.domains()[domain].nodes;
      }
      break;
    case Operator::kExists:
    case Operator::kDoesNotExist:
      named = topology.nodes();
      break;
    case Operator::kGt:
    case Operator::kLt:
      for (const Topology::Domain& domain : topology.domains()) {
        if (requirement.Accepts(&domain.value)) named |= domain.nodes;
      }
      break;
  }
  if (requirement.op == Operator::kNotIn ||
      requirement.op == Operator::kDoesNotExist) {
    nodes -= named;
  } else {
    nodes &= named;
  }
}

}  // namespace

NodeId NodeTable::Upsert(NodePtr node) {
  std::optional<NodeId> id = Find(node->name);
  if (!id) {
    if (unused_.empty()) {
      unused_.push_back(states_.size());
      states_.emplace_back();
    }
    id = unused_.back();
    unused_.pop_back();
    const Symbol& name = states_[*id].name = Symbol(node->name);
    ids_.emplace(name.view(), *id);
    by_name_.Add(*id, name);
    all_.Insert(*id);
    ++labels_version_;
  }
  NodeState& state = states_[*id];
  const Node none;
  Update(*id, state.node ? *state.node : none, *node);
  state.allocatable = node->allocatable;
  state.max_pods = node->max_pods;
  state.node = std::move(node);
  return *id;
}

void NodeTable::Erase(NodeId id) {
  NodeState& state = states_[id];
  CHECK(state.pods.empty());
  Update(id, *state.node, Node());
  ids_.erase(state.name.view());
  by_name_.Remove(id);
  all_.Erase(id);
  ++labels_version_;
  state = {};
  unused_.push_back(id);
}

void NodeTable::Update(NodeId id, const Node& before, const Node& after) {
  Touch(id);
  if (before.labels != after.labels) UpdateLabels(id, before, after);
  if (before.taints != after.taints) UpdateTaints(id, before, after);
  if (before.images != after.images) UpdateImages(id, before, after);
  unschedulable_.Set(id, after.unschedulable);
  exclusive_.Set(id, !after.require_any.empty());
}

void NodeTable::UpdateLabels(NodeId id, const Node& before, const Node& after) {
  ++labels_version_;
  for (const auto& [key, value] : before.labels) {
    const auto topology = topologies_.find(key);
    topology->second.Remove(id);
    if (topology->second.nodes().empty()) topologies_.erase(topology);
  }
  for (const auto& [key, value] : after.labels) topologies_[key].Add(id, value);
}

void NodeTable::UpdateTaints(NodeId id, const Node& before, const Node& after) {
  if (before.taints) {
    const auto set = taint_sets_.find(before.taints);
    set->second.Erase(id);
    if (set->second.empty()) taint_sets_.erase(set);
  }
  if (after.taints) taint_sets_[after.taints].Insert(id);
}

void NodeTable::UpdateImages(NodeId id, const Node& before, const Node& after) {
  if (before.images) {
    for (const auto& [name, size] : *before.images) {
      const auto image = images_.find(name);
      image->second.nodes.Erase(id);
      if (image->second.nodes.empty()) images_.erase(image);
    }
  }
  if (after.images) {
    for (const auto& [name, size] : *after.images) {
      images_.try_emplace(name, ImageState{.size = size})
          .first->second.nodes.Insert(id);
    }
  }
}

void NodeTable::AddPod(NodeId id, const Pod& pod) {
  Touch(id);
  NodeState& state = states_[id];
  state.used.Add(pod.spec->demand, 1);
  state.pods.push_back(&pod);
  if (!pod.spec->ports.empty()) state.port_users.push_back(&pod);
  CountVolumes(pod, 1, state);
}

void NodeTable::RemovePod(NodeId id, const Pod& pod) {
  Touch(id);
  NodeState& state = states_[id];
  state.used.Add(pod.spec->demand, -1);
  RemoveOne(state.pods, pod);
  if (!pod.spec->ports.empty()) RemoveOne(state.port_users, pod);
  CountVolumes(pod, -1, state);
}

const Topology& NodeTable::topology(const Symbol& key) const {
  static const Topology& none = *new Topology;
  if (key.empty()) return by_name_;
  const auto it = topologies_.find(key);
  return it == topologies_.end() ? none : it->second;
}

std::optional<NodeSet> NodeTable::SmallDomain(const Symbol& key,
                                              const NodeSet& nodes,
                                              size_t max_pods) const {
  if (!nodes.HasOne()) return std::nullopt;
  NodeSet domain = topology(key).Around(*nodes.begin());
  size_t pods = 0;
  for (const NodeId node : domain) {
    pods += 1 + states_[node].pods.size();  // An empty node takes a look too.
    if (pods >= max_pods) return std::nullopt;
  }
  return domain;
}

std::vector<NodeId> NodeTable::ByName(const NodeSet& nodes,
                                      size_t limit) const {
  std::vector<NodeId> first = nodes.ToVector();
  const auto name_of = [this](NodeId node) {
    return states_[node].name.view();
  };
  if (limit < first.size()) {
    std::ranges::nth_element(
        first, first.begin() + static_cast<ptrdiff_t>(limit), {}, name_of);
    first.resize(limit);
  }
  std::ranges::sort(first, {}, name_of);
  return first;
}

const NodeTable::ImageState* NodeTable::FindImage(const Symbol& name) const {
  const auto it = images_.find(name);
  return it == images_.end() ? nullptr : &it->second;
}

NodeSet NodeTable::Matching(const LabelSelector& selector) const {
  if (selector.matches_nothing) return {};
  NodeSet nodes = all_;
  for (const Requirement& requirement : selector.requirements) {
    Narrow(topology(requirement.key), requirement, nodes);
  }
  return nodes;
}

NodeSet NodeTable::Matching(const NodeTerm& term) const {
  NodeSet nodes = Matching(term.labels);
  for (const Requirement& name : term.names) Narrow(by_name_, name, nodes);
  return nodes;
}

NodeSet NodeTable::Matching(const std::vector<NodeTerm>& terms) const {
  NodeSet nodes;
  for (const NodeTerm& term : terms) nodes |= Matching(term);
  return nodes;
}

void NodeTable::Touch(NodeId id) {
  if (id >= changed_at_.size()) {
    block_changed_at_.resize(id / 64 + 1);
    changed_at_.resize(block_changed_at_.size() * 64);
  }
  changed_at_[id] = block_changed_at_[id / 64] = ++version_;
}

NodeSet NodeTable::ChangedSince(uint64_t version) const {
  NodeSet changed;
  for (NodeId block = 0; block < block_changed_at_.size(); ++block) {
    if (block_changed_at_[block] <= version) continue;
    for (NodeId id = block * 64; id < (block + 1) * 64; ++id) {
      if (changed_at_[id] > version) changed.Insert(id);
    }
  }
  return changed;
}

}  // namespace lodestone
