#include "scheduler/gathering.h"

#include <algorithm>

namespace lodestone {

PlanOptions Gathering::Permit(const Pod& member, const Rank& rank,
                              const Transaction& transaction) {
  const GangTable& gangs = transaction.index().gangs();
  absl::erase_if(waits_, [&](const auto& each) {
    return gangs.Of(each.first).pending.empty();
  });
  if (gatherer_ && gangs.Of(*gatherer_).pending.empty()) gatherer_ = nullptr;
  const bool is_other = gatherer_ && gatherer_->gang() != member.gang();
  PlanOptions options{.may_gather = !is_other || rank < rank_};
  if (is_other && options.may_gather) options.outranked = gatherer_;

  const auto known = waits_.find(member.gang());
  if (known == waits_.end()) return options;
  Wait& wait = known->second;
  if (std::ranges::any_of(wait.staying, [&](const PodRef& pod) {
        return !transaction.FindPod(pod);
      }))
    wait = {.patience = 2 * wait.patience};
  if (transaction.now().uptime >= wait.rests_until) wait.rests_until = kNever;
  options.may_gather &= wait.rests_until == kNever;
  for (const PodRef& pod : wait.staying) options.staying.insert(pod.uid);
  return options;
}

bool Gathering::Follow(const PodPtr& member, const Rank& rank, const Plan& plan,
                       Uptime now) {
  if (gatherer_ && gatherer_->gang() == member->gang()) gatherer_ = nullptr;
  if (plan.action == Plan::Action::kPlace) waits_.erase(member->gang());
  const bool gathers = plan.action == Plan::Action::kGather;
  if (!gathers && !waits_.contains(member->gang())) return false;
  Wait& wait = waits_[member->gang()];
  const std::vector<PodPtr> awaited = plan.Victims();
  if (gathers && awaited.size() < wait.fewest) {
    wait.fewest = awaited.size();
    wait.lapses_at = now + wait.patience;
  }
  if (gathers && now < wait.lapses_at) {
    gatherer_ = member;
    rank_ = rank;
    return true;
  }
  wait.fewest = SIZE_MAX;
  wait.lapses_at = kNever;
  if (!gathers) return false;
  wait.rests_until = now + wait.patience;
  for (const PodPtr& pod : awaited) wait.staying.push_back(RefOf(*pod));
  return false;
}

bool Gathering::IsDue(const GangId& gang, Uptime now) const {
  const auto known = waits_.find(gang);
  return known != waits_.end() &&
         now >= std::min(known->second.lapses_at, known->second.rests_until);
}

}  // namespace lodestone
