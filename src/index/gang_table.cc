#include "index/gang_table.h"

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"

namespace lodestone {
namespace {

void Count(const Pod& pod, int by, absl::flat_hash_set<const Pod*>& pods) {
  if (by > 0) {
    pods.insert(&pod);
  } else {
    pods.erase(&pod);
  }
}

}  // namespace

const GangTable::Members& GangTable::Of(const GangId& gang) const {
  static const Members& none = *new Members;
  const auto found = gangs_.find(gang);
  return found == gangs_.end() ? none : found->second;
}

const NodeTally& GangTable::Members::NodesOf(const PodSet& pod_set) const {
  static const NodeTally& none = *new NodeTally;
  const auto found = by_pod_set.find(pod_set);
  return found == by_pod_set.end() ? none : found->second;
}

std::vector<PodPtr> GangTable::Succeeded() const {
  std::vector<PodPtr> pods;
  pods.reserve(succeeded_.size());
  for (const auto& [name, pod] : succeeded_) pods.push_back(pod);
  return pods;
}

void GangTable::NoteSucceeded(const Object& named, const PodPtr& pod) {
  const bool counts = pod && pod->succeeded && !pod->terminating &&
                      !pod->spec->gang.name.empty();
  if (!counts && succeeded_.empty()) return;
  const std::pair name(named.ns, named.name);
  if (const auto known = succeeded_.extract(name))
    CountSucceeded(*known.mapped(), -1);
  if (counts) CountSucceeded(*(succeeded_[name] = pod), 1);
}

void GangTable::ForgetSucceeded() {
  for (const auto& [name, pod] : std::exchange(succeeded_, {}))
    CountSucceeded(*pod, -1);
}

void GangTable::CountSucceeded(const Pod& pod, int by) {
  Edit(pod, [&](Members& members) {
    if ((members.succeeded[pod.spec->owner_name] += by) == 0)
      members.succeeded.erase(pod.spec->owner_name);
  });
}

void GangTable::CountPending(const Pod& pod, int by) {
  Edit(pod, [&](Members& members) { Count(pod, by, members.pending); });
}

void GangTable::CountOn(NodeId node, const Pod& pod, bool held, int by) {
  if (pod.terminating && !held) return;
  Edit(pod, [&](Members& members) {
    Count(pod, by, held ? members.held : members.placed);
    if (held) return;
    const GangRef& gang = pod.spec->gang;
    if (!gang.required_key.empty()) {
      NodeTally& nodes = members.by_pod_set[gang.pod_set()];
      Adjust(nodes, node, by);
      if (nodes.empty()) members.by_pod_set.erase(gang.pod_set());
    }
    if (!gang.required_key.empty() || !gang.preferred_key.empty())
      Adjust(members.keyed, node, by);
  });
}

void GangTable::Edit(const Pod& pod, absl::FunctionRef<void(Members&)> edit) {
  const auto entry = gangs_.try_emplace(pod.gang()).first;
  Members& members = entry->second;
  edit(members);
  if (members.pending.empty() && members.placed.empty() &&
      members.held.empty() && members.succeeded.empty())
    gangs_.erase(entry);
}

}  // namespace lodestone
