#include "index/index.h"

#include <glog/logging.h>

#include <algorithm>
#include <memory>

#include "absl/types/span.h"
#include "glog/logging.h"
#include "index/traits.h"
#include "model/labels.h"
#include "model/pod_claims.h"
#include "model/storage.h"

namespace lodestone {
namespace {

// `by` is 1 to add the pod and -1 to take it out. The empty name has no list.
void File(Index::PodsByNode& lists, const Symbol& node, const Pod& pod,
          int by) {
  if (node.empty()) return;
  if (by > 0) return lists[node].push_back(&pod);
  const auto list = lists.find(node);
  CHECK(list != lists.end() && std::erase(list->second, &pod) == 1)
      << pod.FullName();
  if (list->second.empty()) lists.erase(list);
}

bool LacksClaims(const ObjectStore& objects, const Pod& pod) {
  if (objects.Count(Kind::kDeviceClass) > 0 &&
      !pod.spec->demand.requests.extended.empty())
    return true;
  return pod.claims &&
         (!pod.claims->devices.empty() ||
          std::ranges::any_of(pod.claims->mounts, [&](const Mount& mount) {
            const auto* claim = objects.Find<Claim>(
                Kind::kPersistentVolumeClaim, pod.ns, mount.claim.view());
            return claim && !claim->bound;
          }));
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

void Refile(const Index::Change& change,
            SelectorMap<const SelectorObject>& map) {
  if (const auto* before = As<SelectorObject>(change.before)) map.Erase(before);
  if (const auto* after = As<SelectorObject>(change.after)) {
    map.Insert(after, {.namespaces = {after->ns}, .labels = after->selector});
  }
}

// `object` as a cluster with `features` counts it. An edited spec stays.
ObjectPtr AsCounted(ObjectPtr object, const Features& features) {
  if (object->kind != Kind::kPod || !As<Pod>(object)->resize) return object;
  const Pod& pod = *As<Pod>(object);
  auto [wanted, other] = *pod.resize;
  if (features.IsAtLeast(37)) std::swap(wanted, other);
  if (pod.spec != other) return object;
  auto copy = std::make_shared<Pod>(pod);
  copy->spec = wanted;
  return copy;
}

Labels LabelsOf(const Namespace* ns) { return ns ? ns->labels : Labels(); }

}  // namespace

Index::Change Index::Upsert(ObjectPtr object) {
  if (object->kind == Kind::kPod && savepoints_ == 0)
    gangs_.NoteSucceeded(*object, std::static_pointer_cast<const Pod>(object));
  if (object->kind == Kind::kPod && As<Pod>(object)->finished) {
    Change change{.before = objects_.Take(*object)};
    Apply(change);
    return change;
  }
  object = AsCounted(std::move(object), features());
  const ObjectPtr& known = objects_.Get(object->kind, object->ns, object->name);
  if (known && Same(known, object)) object = known;
  Change change{.before = objects_.Put(object), .after = std::move(object)};
  Apply(change);
  return change;
}

void Index::SetFeatures(const Features& features) {
  if (features == objects_.features()) return;
  objects_.set_features(features);
  std::vector<ObjectPtr> resizing;
  objects_.ForEach(Kind::kPod, [&](const ObjectPtr& pod) {
    if (As<Pod>(pod)->resize) resizing.push_back(pod);
  });
  for (ObjectPtr& pod : resizing) Upsert(std::move(pod));
  for (const NodeId node : nodes_.all()) nodes_.Touch(node);
}

Index::Change Index::Erase(const Object& object) {
  if (object.kind == Kind::kPod && savepoints_ == 0)
    gangs_.NoteSucceeded(object, nullptr);
  Change change{.before = objects_.Take(object)};
  Apply(change);
  return change;
}

void Index::Apply(const Change& change) {
  const auto& [before, after] = change;
  if (before == after) return;
  const Kind kind = change.latest().kind;
  if (before && kind == Kind::kPod) PutBack(*As<Pod>(before));
  OnRollback([this, change] {
    change.before ? Upsert(change.before) : Erase(*change.after);
  });
  switch (kind) {
    case Kind::kPod:
      ApplyPod(As<Pod>(before), As<Pod>(after));
      break;
    case Kind::kNode:
      ApplyNode(As<Node>(before), std::static_pointer_cast<const Node>(after));
      break;
    case Kind::kService:
      Refile(change, services_);
      break;
    case Kind::kPodDisruptionBudget:
      Refile(change, budgets_);
      break;
    case Kind::kNamespace:
      counts_.NamespaceChanged(LabelsOf(As<Namespace>(before)),
                               LabelsOf(As<Namespace>(after)));
      spread_.Clear();
      break;
    case Kind::kPersistentVolume:
      volume_pools_.Update(As<Volume>(before), As<Volume>(after));
      [[fallthrough]];
    case Kind::kPersistentVolumeClaim:
    case Kind::kStorageClass:
    case Kind::kVolumeAttachment:
      volumes_.ForgetAll();
      break;
    case Kind::kDeviceClass:
    case Kind::kDeviceTaintRule:
      devices_.UpdateAll();
      break;
    case Kind::kResourceSlice:
      devices_.Update(As<ResourceSlice>(before), As<ResourceSlice>(after));
      break;
    case Kind::kResourceClaim:
      devices_.Update(As<ResourceClaim>(before), As<ResourceClaim>(after));
      break;
    default:
      break;
  }
}

void Index::CountScheduler(const Pod& pod, int by) {
  // A gate's condition is the API server's work.
  if (pod.pending && !pod.spec->details.gates.empty()) return;
  auto& counts = pod.pending && pod.pending->failure_reason.empty()
                     ? untouched_
                     : schedulers_;
  if ((counts[pod.spec->scheduler_name] += by) == 0)
    counts.erase(pod.spec->scheduler_name);
}

void Index::ApplyPod(const Pod* before, const Pod* after) {
  mix_.Update(before, after);
  for (const auto& [pod, by] : {std::pair(before, -1), std::pair(after, 1)}) {
    if (!pod) continue;
    CountScheduler(*pod, by);
    if (!pod->pending) {
      Place(*pod, by);
      continue;
    }
    if (!pod->spec->gang.name.empty()) gangs_.CountPending(*pod, by);
    File(nominees_, pod->pending->nominated_node, *pod, by);
    File(pinned_, pod->spec->pinned_node, *pod, by);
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
  volumes_.Forget(id);
  nodes_.Erase(id);
}

void Index::Assume(const PodPtr& pod, Standing standing) {
  Forget(*pod);
  assumed_[{pod->ns, pod->name}] = pod;
  if (standing == Standing::kHeld) held_.insert(pod.get());
  if (LacksClaims(objects_, *pod)) lacking_claims_.insert(pod.get());
  Place(*pod, 1);
  OnRollback([this, pod] { Forget(*pod); });
}

void Index::Forget(const Pod& pod) {
  const auto entry = assumed_.extract({pod.ns, pod.name});
  if (!entry) return;
  const PodPtr& assumed = entry.mapped();
  PutBack(*assumed);
  Place(*assumed, -1);
  lacking_claims_.erase(assumed.get());
  const Standing standing =
      held_.erase(assumed.get()) == 1 ? Standing::kHeld : Standing::kReserved;
  OnRollback([this, assumed, standing] { Assume(assumed, standing); });
}

const Pod* Index::FindAssumed(const Pod& pod) const {
  const auto it = assumed_.find({pod.ns, pod.name});
  return it == assumed_.end() ? nullptr : it->second.get();
}

std::vector<Index::Assumed> Index::AssumedPods() const {
  std::vector<Assumed> pods;
  pods.reserve(assumed_.size());
  for (const auto& [name, pod] : assumed_) {
    pods.push_back({pod, held_.contains(pod.get()) ? Standing::kHeld
                                                   : Standing::kReserved});
  }
  return pods;
}

void Index::Lift(const Pod& pod) {
  if (!lifted_.insert(&pod).second) return;
  Place(pod, -1);
  OnRollback([this, &pod] { PutBack(pod); });
}

void Index::PutBack(const Pod& pod) {
  if (lifted_.erase(&pod) == 0) return;
  Place(pod, 1);
  OnRollback([this, &pod] { Lift(pod); });
}

void Index::Place(const Pod& pod, int by) {
  if (const auto node = nodes_.Find(pod.node_name.view())) {
    CountOn(*node, pod, by);
  } else {
    File(orphans_, pod.node_name, pod, by);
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
  if (!pod.spec->gang.name.empty())
    gangs_.CountOn(node, pod, held_.contains(&pod), by);
  if (pod.claims) {
    CountMounts(pod, by);
    volumes_.Forget(node);
  }
  if ((priorities_[pod.spec->priority] += by) == 0)
    priorities_.erase(pod.spec->priority);
  counted_pods_ += by;
}

void Index::CountMounts(const Pod& pod, int by) {
  for (const Mount& mount : pod.claims->mounts) {
    auto& pods = mounts_[{pod.ns, mount.claim}];
    if (by > 0) {
      pods.push_back(&pod);
    } else {
      // The latest to come is the likeliest to go.
      *std::find(pods.rbegin(), pods.rend(), &pod) = pods.back();
      pods.pop_back();
      if (pods.empty()) mounts_.erase({pod.ns, mount.claim});
    }
  }
}

absl::Span<const Pod* const> Index::Mounting(const Symbol& ns,
                                             const Symbol& claim) const {
  const auto found = mounts_.find({ns, claim});
  if (found == mounts_.end()) return {};
  return found->second;
}

std::vector<const SelectorObject*> Index::Selecting(Kind kind,
                                                    const Pod& pod) const {
  const auto& map = kind == Kind::kService ? services_ : budgets_;
  std::vector<const SelectorObject*> found;
  for (const SelectorObject* object : map.Find(pod, TraitsOf(pod))) {
    if (object->ns == pod.ns && object->selector.Matches(pod.labels))
      found.push_back(object);
  }
  std::ranges::sort(found, {}, &Object::name);
  return found;
}

}  // namespace lodestone
