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

void GangTable::CountPending(const Pod& pod, int by) {
  Edit(pod, [&](Members& members) { Count(pod, by, members.pending); });
}

void GangTable::CountOn(NodeId node, const Pod& pod, bool held, int by) {
  if (pod.terminating && !held) return;
  Edit(pod, [&](Members& members) {
    Count(pod, by, held ? members.held : members.placed);
    if (held) return;
    const GangRef& gang = pod.spec->gang;
    if (!gang.required_key.empty()) Adjust(members.requiring, node, by);
    if (!gang.required_key.empty() || !gang.preferred_key.empty())
      Adjust(members.keyed, node, by);
  });
}

void GangTable::Edit(const Pod& pod, absl::FunctionRef<void(Members&)> edit) {
  const auto entry = gangs_.try_emplace(pod.gang()).first;
  Members& members = entry->second;
  edit(members);
  if (members.pending.empty() && members.placed.empty() && members.held.empty())
    gangs_.erase(entry);
}

}  // namespace lodestone
