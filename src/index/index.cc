#include "index/index.h"

#include <algorithm>
#include <memory>

#include "glog/logging.h"

namespace lodestone {
namespace {

using PodsByNode = absl::flat_hash_map<Symbol, std::vector<const Pod*>>;

void Unlist(PodsByNode& lists, const Symbol& node, const Pod& pod) {
  const auto list = lists.find(node);
  CHECK(list != lists.end() && std::erase(list->second, &pod) == 1)
      << pod.FullName();
  if (list->second.empty()) lists.erase(list);
}

template <typename T>
const T* As(const ObjectPtr& object) {
  return static_cast<const T*>(object.get());
}

// Most updates of pods and nodes are to a status that the model does not hold.
bool Same(const ObjectPtr& a, const ObjectPtr& b) {
  if (a->kind == Kind::kPod) return *As<Pod>(a) == *As<Pod>(b);
  return a->kind == Kind::kNode && *As<Node>(a) == *As<Node>(b);
}

Labels LabelsOf(const Namespace* ns) { return ns ? ns->labels : Labels(); }

}  // namespace

Index::Change Index::Upsert(ObjectPtr object) {
  if (object->kind == Kind::kPod && As<Pod>(object)->finished)
    return Erase(*object);
  const ObjectPtr& known = objects_.Get(object->kind, object->ns, object->name);
  if (known && Same(known, object)) object = known;
  Change change{.before = objects_.Put(object), .after = std::move(object)};
  Apply(change);
  return change;
}

Index::Change Index::Erase(const Object& object) {
  Change change{.before = objects_.Take(object)};
  Apply(change);
  return change;
}

void Index::Apply(const Change& change) {
  const auto& [before, after] = change;
  if (before == after) return;
  switch ((before ? before : after)->kind) {
    case Kind::kPod:
      ApplyPod(As<Pod>(before), As<Pod>(after));
      break;
    case Kind::kNode:
      ApplyNode(As<Node>(before), std::static_pointer_cast<const Node>(after));
      break;
    case Kind::kService:
      ApplyService(As<PodGroup>(before), As<PodGroup>(after));
      break;
    case Kind::kNamespace:
      counts_.NamespaceChanged(LabelsOf(As<Namespace>(before)),
                               LabelsOf(As<Namespace>(after)));
      break;
    default:
      break;
  }
}

void Index::ApplyPod(const Pod* before, const Pod* after) {
  if (before && !before->pending) {
    Lift(*before);
  } else if (before && !before->pending->nominated_node.empty()) {
    Unlist(nominees_, before->pending->nominated_node, *before);
  }
  if (after && !after->pending) {
    Place(*after);
  } else if (after && !after->pending->nominated_node.empty()) {
    nominees_[after->pending->nominated_node].push_back(after);
  }
}

void Index::ApplyNode(const Node* before, NodePtr after) {
  if (after) {
    const NodeId id = nodes_.Upsert(std::move(after));
    if (const auto orphans = orphans_.extract(nodes_[id].name)) {
      for (const Pod* pod : orphans.mapped()) CountOn(id, *pod, 1);
    }
    return;
  }
  const NodeId id = *nodes_.Find(before->name);
  while (!nodes_[id].pods.empty()) {
    const Pod* pod = nodes_[id].pods.back();
    CountOn(id, *pod, -1);
    orphans_[pod->node_name].push_back(pod);
  }
  nodes_.Erase(id);
}

void Index::ApplyService(const PodGroup* before, const PodGroup* after) {
  if (before) services_.Erase(before);
  if (after) {
    services_.Insert(after,
                     {.namespaces = {after->ns}, .labels = after->selector});
  }
}

void Index::Assume(const Pod& pod, Standing standing) {
  CHECK(assumed_.try_emplace({pod.ns, pod.name}, &pod).second)
      << pod.FullName();
  if (standing == Standing::kHeld) held_.insert(&pod);
  Place(pod);
}

void Index::Forget(const Pod& pod) {
  Lift(pod);
  held_.erase(&pod);
  assumed_.erase({pod.ns, pod.name});
}

const Pod* Index::FindAssumed(const Pod& pod) const {
  const auto it = assumed_.find({pod.ns, pod.name});
  return it == assumed_.end() ? nullptr : it->second;
}

void Index::Place(const Pod& pod) {
  if (const auto node = nodes_.Find(pod.node_name.view())) {
    CountOn(*node, pod, 1);
  } else {
    orphans_[pod.node_name].push_back(&pod);
  }
}

void Index::Lift(const Pod& pod) {
  if (const auto node = nodes_.Find(pod.node_name.view())) {
    CountOn(*node, pod, -1);
  } else {
    Unlist(orphans_, pod.node_name, pod);
  }
}

void Index::CountOn(NodeId node, const Pod& pod, int by) {
  const Traits traits = TraitsOf(pod);
  if (by > 0) {
    nodes_.AddPod(node, pod);
    postings_.Add(pod, traits);
  } else {
    nodes_.RemovePod(node, pod);
    postings_.Remove(pod, traits);
  }
  counts_.Update(pod, traits, node, by);
  terms_.Update(pod, node, by);
  if ((priorities_[pod.spec->priority] += by) == 0)
    priorities_.erase(pod.spec->priority);
  counted_pods_ += by;
}

TermIndex::Entries Index::TermsMatching(const Pod& pod) const {
  TermIndex::Entries matching;
  for (const TermIndex::Entry* entry : terms_.Candidates(pod)) {
    if (objects_.Selects(*entry->first.selector, pod))
      matching.push_back(entry);
  }
  return matching;
}

std::vector<const PodGroup*> Index::ServicesOf(const Pod& pod) const {
  std::vector<const PodGroup*> services;
  for (const PodGroup* service : services_.Find(pod, TraitsOf(pod))) {
    if (service->ns == pod.ns && service->selector.Matches(pod.labels)) {
      services.push_back(service);
    }
  }
  std::ranges::sort(services, {}, &PodGroup::name);
  return services;
}

WhatIf::~WhatIf() {
  for (const PodPtr& pod : placed_) index_.Lift(*pod);
  for (const Pod* pod : lifted_) index_.Place(*pod);
}

void WhatIf::Lift(const Pod& pod) {
  if (lifted_.insert(&pod).second) index_.Lift(pod);
}

void WhatIf::PutBack(const Pod& pod) {
  if (lifted_.erase(&pod) == 1) index_.Place(pod);
}

void WhatIf::Place(PodPtr pod) {
  index_.Place(*pod);
  placed_.push_back(std::move(pod));
}

}  // namespace lodestone
