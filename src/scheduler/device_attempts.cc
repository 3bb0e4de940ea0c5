// The part of Attempts that takes a pod from its allocations to its Binding.

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "glog/logging.h"
#include "rules/framework/device_claims.h"
#include "rules/framework/device_search.h"
#include "scheduler/attempts.h"
#include "scheduler/device_writes.h"

namespace lodestone {
namespace {

using Readiness = ResourceClaim::Allocation::Readiness;
using Write = ResourceClaim::Write;

// How often a pod looks whether another scheduler has finished.
constexpr absl::Duration kRivalInterval = absl::Milliseconds(250);

// Whether a scheduler allocated the claim, and every consumer is a pending pod
// whose reservation, if it has one, is short of `phase`.
bool MayFree(const ResourceClaim& claim, Reservation::Phase phase,
             const Transaction& transaction) {
  return claim.allocation && claim.has_finalizer &&
         std::ranges::all_of(
             claim.reserved_for, [&](const ResourceClaim::Consumer& each) {
               const PodRef ref{claim.ns.str(), each.name.str(), each.uid};
               const PodPtr pod = transaction.FindPod(ref);
               const Reservation* reservation =
                   transaction.FindReservation(ref);
               return pod && pod->pending &&
                      transaction.options().Schedules(*pod->spec) &&
                      (!reservation || reservation->phase < phase);
             });
}

}  // namespace

void Attempts::Deallocate(const ResourceClaim& claim,
                          Transaction& transaction) {
  if (claim.pending_write != Write::kNone) return;
  ++stats_.deallocations;
  transaction.WriteDeviceClaim(
      Deallocating(claim),
      [this, name = claim.FullName(),
       placeholders = Placeholders::For(claim, transaction.index())](
          Transaction& later, const absl::Status& outcome) {
        if (outcome.ok()) Placeholders::Write(placeholders, later);
        LOG_IF(WARNING, !outcome.ok() && !absl::IsAborted(outcome) &&
                            !absl::IsNotFound(outcome))
            << "could not deallocate " << name << ": " << outcome.message();
        on_reply_();
      });
}

bool Attempts::FreeDevices(const Pod& pod, Transaction& transaction) {
  if (!MayUseDevices(transaction.index().objects(), pod)) return false;
  bool any = false;
  for (const DeviceClaimPtr& claim :
       AllDeviceClaimsOf(transaction.index().objects(), pod)) {
    if (!MayFree(*claim, Reservation::Phase::kReserved, transaction)) continue;
    any = true;
    Deallocate(*claim, transaction);
  }
  return any;
}

bool Attempts::YieldsDevices(const Plan& plan,
                             const std::vector<QueuedPod*>& entries,
                             Transaction& transaction) {
  const Uptime now = transaction.now().uptime;
  const Uptime since = std::min(now, entries.front()->yielding_since);
  if (plan.action != Plan::Action::kPlace ||
      std::ranges::none_of(plan.assignments, [&](const Plan::Assignment& each) {
        return rivals_.Contest(*each.pod, each.node, since, transaction);
      }))
    return false;
  for (QueuedPod* entry : entries) {
    entry->yielding_since = since;
    queue_.Move(*entry, QueuedPod::State::kBackoff, now + kRivalInterval);
  }
  return true;
}

absl::StatusOr<bool> Attempts::AreDevicesSafe(
    QueuedPod& entry, NodeId node, std::vector<DeviceClaimPtr> claims,
    Transaction& transaction) {
  const Instant& now = transaction.now();
  for (const DeviceClaimPtr& claim : claims) {
    const ResourceClaim::Allocation& allocation = claim->allocation.value();
    const bool is_overdue =
        allocation.time > 0 &&
        now.wall - absl::FromUnixSeconds(allocation.time) >= kClaimTimeout;
    if (allocation.readiness != Readiness::kFailed &&
        (allocation.readiness == Readiness::kReady || !is_overdue))
      continue;
    if (MayFree(*claim, Reservation::Phase::kBinding, transaction))
      Deallocate(*claim, transaction);
    return absl::FailedPreconditionError(absl::StrCat(
        "the devices of the claim ", claim->name, " did not become ready"));
  }
  const bool is_ready =
      std::ranges::all_of(claims, [](const DeviceClaimPtr& claim) {
        return claim->allocation->readiness == Readiness::kReady;
      });
  // One that a bound pod uses could not be given up anyway.
  std::erase_if(claims, [&](const DeviceClaimPtr& claim) {
    return !MayFree(*claim, Reservation::Phase::kBinding, transaction);
  });
  const DeviceTable::Needs none;
  const DeviceSearch usage(transaction.index(), none, node);
  const auto lost = std::ranges::find_if(
      claims,
      [&](const DeviceClaimPtr& claim) { return usage.IsOverdrawn(*claim); });
  if (!entry.rivals) entry.rivals = rivals_.Begin(claims, node, transaction);
  // Until its placeholder is written, kube-scheduler takes a freed device to be
  // free.
  if (!rivals_.IsOver(*entry.rivals, transaction) ||
      (lost != claims.end() && !rivals_.AreQuiet(now.uptime))) {
    queue_.SetDeadline(entry, now.uptime + kRivalInterval);
    return false;
  }
  if (lost == claims.end()) return is_ready;
  const DeviceClaimPtr claim = *lost;
  Deallocate(*claim, transaction);
  return absl::AbortedError(
      absl::StrCat("another claim has a device of ", claim->name));
}

absl::StatusOr<bool> Attempts::ReviewDevices(QueuedPod& entry, NodeId node,
                                             Transaction& transaction) {
  const PodPtr pod = entry.pod;
  const Index& index = transaction.index();
  const auto is_first_write_to = [&](const std::string& name) {
    if (std::ranges::count(entry.asked, name) > 0) return false;
    entry.asked.push_back(name);
    return true;
  };
  const std::vector<DeviceClaimPtr> claims =
      DeviceClaimsOf(index.objects(), *pod, index.nodes()[node].node.get());
  bool are_reserved = true;
  for (const DeviceClaimPtr& claim : claims) {
    if (!claim->allocation)
      return absl::AbortedError(
          absl::StrCat("the claim ", claim->name, " has lost its devices"));
    const bool is_settled = claim->pending_write == Write::kNone;
    are_reserved &= is_settled && IsReservedFor(*claim, *pod);
    if (is_settled && !IsReservedFor(*claim, *pod) &&
        is_first_write_to(claim->name))
      transaction.WriteDeviceClaim(Reserving(*claim, *pod),
                                   AwaitWrite(entry, transaction));
  }
  if (!are_reserved) return false;
  ASSIGN_OR_RETURN(const bool are_safe,
                   AreDevicesSafe(entry, node, claims, transaction));
  if (!are_safe || pod->spec->demand.requests.extended.empty()) return are_safe;

  for (const DeviceClaimPtr& other :
       AllDeviceClaimsOf(transaction.index().objects(), *pod)) {
    if (std::ranges::count(claims, other) == 0 &&
        MayFree(*other, Reservation::Phase::kBinding, transaction))
      Deallocate(*other, transaction);
  }
  const ResourceClaim* own = !claims.empty() && claims.back()->is_for_resources
                                 ? claims.back().get()
                                 : nullptr;
  if (pod->pending->resources_claim == (own ? own->name : "")) return true;
  if (is_first_write_to(""))
    transaction.PatchStatus(RefOf(*pod),
                            NamingResourcesClaim(index, own, *pod, node),
                            AwaitWrite(entry, transaction));
  return false;
}

}  // namespace lodestone
