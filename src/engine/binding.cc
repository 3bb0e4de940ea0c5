// The check at bind, the Binding, and what follows from its outcome.

#include <glog/logging.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/errors.h"
#include "base/symbol.h"
#include "client/cluster.h"
#include "engine/decision.h"
#include "engine/engine.h"
#include "engine/ledger.h"
#include "engine/transaction.h"
#include "glog/logging.h"
#include "index/node_set.h"
#include "model/object.h"
#include "model/pod.h"
#include "rules/framework/findings.h"
#include "rules/framework/first_reasons.h"
#include "rules/framework/rule.h"
#include "rules/inter_pod_affinity.h"

namespace lodestone {
namespace {

absl::Status Misfit(const std::string& node, absl::string_view reason) {
  return absl::FailedPreconditionError(
      absl::StrCat("cannot bind to ", node, ": ", reason));
}

// For a pod that is bound already, as a repeated call finds it.
absl::Status CompareNodes(const Symbol& bound_to, const std::string& node) {
  if (bound_to == node) return absl::OkStatus();
  return absl::AlreadyExistsError(
      absl::StrCat("the pod is already bound to ", bound_to.view()));
}

}  // namespace

absl::Status Transaction::CheckUnbound(const PodRef& pod) const {
  const Reservation* reservation = FindReservation(pod);
  if (!reservation || reservation->phase < Phase::kBinding)
    return absl::OkStatus();
  return absl::UnavailableError(absl::StrCat(
      "the pod's Binding to ", reservation->node().view(), " is under way"));
}

absl::Status Transaction::CheckFit(const Pod& pod, const std::string& name) {
  const bool served = options().Serves(*pod.spec);
  const std::optional<NodeId> node = index().nodes().Find(name);
  if (!node) {
    return served || name.empty()
               ? Misfit(name, "the node is not in the snapshot")
               : absl::OkStatus();
  }
  const Reservation* reservation = state_.ledger.Find(pod);
  const bool reserved = reservation && reservation->phase == Phase::kReserved &&
                        reservation->node() == name;
  if (reserved && !reservation->needs_check &&
      LooksAlike(*reservation->pod, pod))
    return absl::OkStatus();

  const Rules filters = options().FiltersOf(*pod.spec);
  Decision decision = Decide(pod);
  if (!served) {
    // Its own profile may have InterPodAffinity off too.
    const Decision::Scope scope(decision);
    const bool repelled =
        std::ranges::count(filters, &kInterPodAffinity) > 0 &&
        IsRepelled(decision.incoming(), *node, [&](const Pod& other) {
          return options().Serves(*other.spec);
        });
    return repelled ? Misfit(name, kRepelledByExistingPod.message)
                    : absl::OkStatus();
  }
  // What changed may be a taint or label that kube-scheduler had judged.
  // Volumes and devices are its own: it has just bound them, ahead of the
  // watch.
  const std::vector<const Rule*> again = RulesWhere(
      [](const Rule& rule) { return rule.use != Rule::Use::kNever; });
  const Findings findings = decision.Check(
      reserved && !options().Schedules(*pod.spec) ? again : filters,
      NodeSet::Of(*node));
  if (!findings.passed().empty()) return absl::OkStatus();
  return Misfit(name, FirstReasons(findings).front().Message());
}

void Transaction::Bind(const Pod& pod, const std::string& node,
                       const Cluster::Done& done) {
  PodRef ref = RefOf(pod);
  // No scheduler vouches for this Binding, so it holds only for the pod as it
  // was judged.
  if (pod.pending && options().Schedules(*pod.spec))
    ref.resource_version = pod.pending->resource_version;
  if (const PodPtr known = FindPod(ref); known && !known->pending) {
    return Answer(done, CompareNodes(known->node_name, node));
  }
  if (const absl::Status unbound = CheckUnbound(ref); !unbound.ok()) {
    const Reservation& written = *FindReservation(ref);
    return Answer(done, written.phase == Phase::kBound
                            ? CompareNodes(written.node(), node)
                            : unbound);
  }
  if (const absl::Status fit = CheckFit(pod, node); !fit.ok()) {
    ++state_.counters.binds_refused;
    Release(pod);
    return Answer(done, fit);
  }

  const PodPtr placed =
      state_.ledger.Put(pod, Symbol(node), Phase::kBinding, now_).pod;
  if (!options().Serves(*pod.spec))
    state_.ledger.RecheckThoseHinderedBy(*placed, now_);

  cluster_->Bind(
      ref, node,
      engine_.Later(
          [placed, done](Transaction& later, const absl::Status& outcome) {
            later.FinishBind(RefOf(*placed), placed->node_name, outcome, done);
          }));
}

void Transaction::BindThen(const Pod& pod, const std::string& node, Then then) {
  Bind(pod, node, engine_.Later(std::move(then)));
}

void Transaction::FinishBind(const PodRef& pod, const Symbol& node,
                             const absl::Status& outcome,
                             const Cluster::Done& done) {
  Reservation* reservation = state_.ledger.Find(pod);
  if (reservation && reservation->phase != Phase::kBinding)
    reservation = nullptr;
  const PodPtr seen = FindPod(pod);
  if (outcome.ok() || (seen && seen->node_name == node)) {
    NoteBound(pod, node);
    if (reservation) AwaitWatch(*reservation, node);
    return Answer(done, absl::OkStatus());
  }
  ++state_.counters.binds_failed;
  const absl::Status failure = At("the Binding failed", outcome);
  // A conflict may be with an earlier Binding to this very node.
  if (reservation && (absl::IsUnknown(outcome) || absl::IsAborted(outcome))) {
    return Settle(*reservation, failure, done);
  }
  if (reservation) Unbind(*reservation);
  Answer(done, failure);
}

void Transaction::Unbind(Reservation& reservation) {
  const PodPtr pod = FindPod(RefOf(*reservation.pod));
  if (!pod || !pod->pending || pod->terminating)
    return state_.ledger.Release(reservation, now_);
  const PodSpec& spec = *pod->spec;
  // The rest of a gang may be bound, so a member keeps its node.
  const bool is_member = options().KeepsGangOf(spec);
  // A lesser pod that took the room would only be evicted on the next try.
  const bool outranks = options().Schedules(spec) && spec.may_preempt &&
                        index().HasPodBelow(spec.priority);
  if (!is_member && !outranks) return state_.ledger.Release(reservation, now_);
  SetDeadline(
      state_.ledger.Put(*reservation.pod, reservation.node(),
                        is_member ? Phase::kReserved : Phase::kHeld, now_),
      kWatchPatience);
}

void Transaction::GiveUpBinding(const Pod& pod) {
  Reservation* reservation = state_.ledger.Find(pod);
  if (reservation && reservation->phase == Phase::kReserved &&
      !options().KeepsGangOf(*pod.spec))
    Unbind(*reservation);
}

void Transaction::NoteBound(const PodRef& pod, const Symbol& node) {
  ++state_.counters.binds;
  VLOG(1) << "bound " << pod.ns << "/" << pod.name << " " << pod.uid << " to "
          << node.view();
}

void Transaction::AwaitWatch(const Reservation& reservation,
                             const Symbol& node) {
  const bool elsewhere = reservation.node() != node;
  Reservation& bound =
      state_.ledger.Put(*reservation.pod, node, Phase::kBound, now_);
  state_.ledger.deadlines().Set(&bound, now_.uptime + kWatchPatience);
  if (elsewhere) state_.ledger.RecheckThoseHinderedBy(*bound.pod, now_);
}

void Transaction::Settle(Reservation& reservation, const absl::Status& failure,
                         const Cluster::Done& done) {
  const PodRef pod = RefOf(*reservation.pod);
  const Symbol node = reservation.node();
  state_.ledger.Put(*reservation.pod, node, Phase::kUnsettled, now_);
  const auto on_read = [pod, node, failure, done](
                           Transaction& later,
                           const absl::StatusOr<PodPtr>& read) {
    const bool exists =
        read.ok() && SameUid((*read)->uid, pod.uid) && !(*read)->finished;
    const Symbol bound_to = exists ? (*read)->node_name : Symbol();
    if (done) {
      if (bound_to == node) later.NoteBound(pod, node);
      later.Answer(done, bound_to == node ? absl::OkStatus() : failure);
    }
    Ledger& ledger = later.state_.ledger;
    Reservation* unsettled = ledger.Find(pod);
    if (!unsettled || unsettled->phase != Phase::kUnsettled) return;
    if (!read.ok() && !absl::IsNotFound(read.status())) {
      ledger.deadlines().Set(unsettled, later.now_.uptime + kRetryInterval);
    } else if (bound_to.empty()) {
      later.Unbind(*unsettled);
    } else {
      later.AwaitWatch(*unsettled, bound_to);
    }
  };
  cluster_->GetPod(pod, engine_.Later(on_read));
}

}  // namespace lodestone
