// The writes besides Bindings: conditions, and the eviction of victims.

#include <memory>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "client/cluster.h"
#include "engine/engine.h"
#include "engine/ledger.h"
#include "engine/transaction.h"
#include "engine/victims.h"
#include "glog/logging.h"
#include "model/devices.h"
#include "model/pod.h"

namespace lodestone {

void Transaction::NoteFailure(absl::string_view action, const PodRef& pod,
                              const absl::Status& outcome) {
  if (outcome.ok() || absl::IsNotFound(outcome)) return;
  ++state_.counters.writes_failed;
  LOG(WARNING) << "could not " << action << " " << pod.ns << "/" << pod.name
               << ": " << outcome;
}

void Transaction::PatchStatus(const PodRef& pod, const StatusPatch& patch,
                              Then then) {
  cluster_->PatchStatus(
      pod, patch,
      engine_.Later([pod, patch, then = std::move(then)](
                        Transaction& later, const absl::Status& outcome) {
        // Whoever sets a precondition expects it to fail now and then.
        if (patch.resource_version.empty() || !absl::IsAborted(outcome)) {
          later.NoteFailure(absl::StrCat("set ", patch.condition_type, " on"),
                            pod, outcome);
        }
        then(later, outcome);
      }));
}

void Transaction::AwaitVictims(const Pod& pod, std::vector<PodRef> victims) {
  state_.ledger.Find(pod)->victims = std::move(victims);
}

VictimState Transaction::StateOfVictims(const Pod& pod) const {
  const Reservation* hold = state_.ledger.Find(pod);
  if (!hold) return VictimState::kGone;
  bool any_left = false;
  for (const PodRef& ref : hold->victims) {
    const PodPtr victim = FindPod(ref);
    if (victim && victim->terminating) return VictimState::kLeaving;
    any_left |= victim || FindReservation(ref);
  }
  if (!any_left) return VictimState::kGone;
  return now_.uptime - hold->since < kEvictionPatience ? VictimState::kLeaving
                                                       : VictimState::kStaying;
}

// It marks and deletes, as kube-scheduler does. The Eviction API would leave
// out the mark that tells kube-scheduler to wait, and it would take another
// victim.
void Transaction::EvictVictims(const Pod& pod,
                               const std::function<Evicted()>& begin) {
  ++state_.counters.preemptions;
  const Reservation hold = *state_.ledger.Find(pod);
  const StatusPatch mark{
      .condition_type = std::string(kDisruptionCondition),
      .reason = std::string(kPreemptionReason),
      .message =
          absl::StrCat(pod.spec->scheduler_name.view(),
                       ": preempting to accommodate a higher priority pod"),
      .timeout = kEvictionPatience};
  for (const PodRef& ref : hold.victims) {
    if (const PodPtr seen = FindPod(ref); seen && seen->terminating) continue;
    LOG(INFO) << "preempting " << ref.ns << "/" << ref.name << " on "
              << hold.node().view() << " for " << pod.FullName();
    PatchStatus(ref, mark,
                [ref, hold, then = begin()](Transaction& later,
                                            const absl::Status& marked) {
                  marked.ok() ? later.DeleteVictim(ref, hold, then)
                              : then(later, marked, {});
                });
  }
}

void Transaction::EvictVictims(const Pod& pod) {
  EvictVictims(pod, [] {
    return [](Transaction& later, const absl::Status& outcome,
              const PodEvent& event) {
      if (outcome.ok())
        later.cluster_->RecordEvent(event,
                                    [](const absl::Status& /*outcome*/) {});
    };
  });
}

void Transaction::DeleteVictim(const PodRef& victim, const Reservation& hold,
                               const Evicted& then) {
  const Reservation* current = state_.ledger.Find(*hold.pod);
  const absl::Duration left = hold.since + kEvictionPatience - now_.uptime;
  if (!current || current->serial != hold.serial ||
      left <= absl::ZeroDuration()) {
    LOG(INFO) << "sparing " << victim.ns << "/" << victim.name
              << ": the plan for " << hold.pod->FullName() << " has lapsed";
    return then(*this, absl::AbortedError("the plan has lapsed"), {});
  }
  const PodEvent event{
      .pod = victim,
      .scheduler = hold.pod->spec->scheduler_name.str(),
      .reason = "Preempted",
      .action = "Preempting",
      .message = absl::StrCat("Preempted by pod ", hold.pod->uid, " on node ",
                              hold.node().view()),
      .time = now_.wall};
  cluster_->DeletePod(
      victim, left,
      engine_.Later([victim, event, then](Transaction& later,
                                          const absl::Status& outcome) {
        later.NoteFailure("delete", victim, outcome);
        if (outcome.ok()) ++later.state_.counters.evictions;
        then(later, outcome, event);
      }));
}

void Transaction::RequestEviction(const PodRef& pod, Then then) {
  cluster_->EvictPod(pod, kEvictionPatience, engine_.Later(std::move(then)));
}

void Transaction::RecordEvent(const PodEvent& event, Then then) {
  cluster_->RecordEvent(event, engine_.Later(std::move(then)));
}

ObjectPtr Transaction::WithPendingAllocation(ObjectPtr seen) const {
  const auto* known =
      index().objects().Find<ResourceClaim>(seen->kind, seen->ns, seen->name);
  const auto& claim = static_cast<const ResourceClaim&>(*seen);
  if (!known || claim.allocation ||
      known->pending_write != ResourceClaim::Write::kAllocation ||
      !SameUid(known->uid, claim.uid))
    return seen;
  // Otherwise a list may have skipped the whole life of the allocation.
  const ResourceClaim::Consumer& pod = known->reserved_for.front();
  if (!FindReservation({claim.ns.str(), pod.name.str(), pod.uid})) return seen;
  auto both = std::make_shared<ResourceClaim>(claim);
  both->allocation = known->allocation;
  both->reserved_for = known->reserved_for;
  both->pending_write = known->pending_write;
  return both;
}

void Transaction::WriteDeviceClaim(const DeviceClaimWrite& write, Then then) {
  using Write = ResourceClaim::Write;
  const auto find = [claim = write.after](const Transaction& transaction) {
    return transaction.index().objects().Find<ResourceClaim>(
        claim->kind, claim->ns, claim->name);
  };
  const ResourceClaim* known = find(*this);
  const bool is_for_pod = !write.after->reserved_for.empty();
  const Write sort =
      !write.after->allocation && !write.deletes    ? Write::kDeallocation
      : is_for_pod && !(known && known->allocation) ? Write::kAllocation
                                                    : Write::kNone;
  if (sort != Write::kNone) {
    auto marked = std::make_shared<ResourceClaim>(
        sort == Write::kAllocation ? *write.after : *known);
    marked->pending_write = sort;
    Publish(state_.index.Upsert(std::move(marked)));
  }
  cluster_->WriteDeviceClaim(
      write,
      engine_.Later([find, sort, then = std::move(then)](
                        Transaction& later, const absl::Status& outcome) {
        // If the write was made after all, the watch brings it.
        if (const ResourceClaim* marked = find(later);
            !outcome.ok() && sort != Write::kNone && marked &&
            marked->pending_write == sort) {
          auto restored = std::make_shared<ResourceClaim>(*marked);
          restored->pending_write = Write::kNone;
          if (sort == Write::kAllocation) {
            restored->allocation.reset();
            restored->reserved_for.clear();
            // Without it, Kubernetes would never free the next allocation.
            restored->has_finalizer = false;
          }
          const bool is_unborn =
              restored->is_for_resources && restored->resource_version.empty();
          later.Publish(is_unborn ? later.state_.index.Erase(*restored)
                                  : later.state_.index.Upsert(restored));
        }
        then(later, outcome);
      }));
}

void Transaction::PatchObject(const ObjectPtr& assumed,
                              const std::string& patch, Then then) {
  const ObjectPtr before =
      index().objects().Get(assumed->kind, assumed->ns, assumed->name);
  Upsert(assumed);
  cluster_->PatchObject(
      *assumed, patch,
      engine_.Later([before, assumed, then = std::move(then)](
                        Transaction& later, const absl::Status& outcome) {
        // If the write was made after all, the watch brings it, and the version
        // in any other patch is refused.
        if (!outcome.ok() &&
            later.index().objects().Get(assumed->kind, assumed->ns,
                                        assumed->name) == assumed) {
          later.Publish(absl::IsNotFound(outcome)
                            ? later.state_.index.Erase(*assumed)
                            : later.state_.index.Upsert(before));
        }
        then(later, outcome);
      }));
}

}  // namespace lodestone
