#include "extender/binding.h"

#include <utility>

#include "base/text.h"
#include "extender/reasons.h"
#include "glog/logging.h"
#include "rules/inter_pod_affinity.h"

namespace lodestone {
namespace {

template <typename... Parts>
absl::Status Refusal(absl::StatusCode code, const Parts&... parts) {
  return {code, absl::StrCat(kErrorPrefix, parts...)};
}

absl::Status Misfit(const std::string& node, absl::string_view reason) {
  return Refusal(absl::StatusCode::kFailedPrecondition, "cannot bind to ", node,
                 ": ", reason);
}

// For a pod that is bound already, as a repeated call finds it.
absl::Status CompareNodes(const Symbol& bound_to, const std::string& node) {
  if (bound_to == node) return absl::OkStatus();
  return Refusal(absl::StatusCode::kAlreadyExists,
                 "the pod is already bound to ", bound_to.view());
}

absl::Status CheckFit(Context& context, const Record& record,
                      const std::string& name) {
  const bool served = context.Serves(*record.pod);
  const std::optional<NodeId> node = context.index.nodes().Find(name);
  if (!node) {
    return served || name.empty()
               ? Misfit(name, "the node is not in the snapshot")
               : absl::OkStatus();
  }
  const bool reserved =
      record.phase == Phase::kReserved && record.node() == name;
  if (reserved && !record.stay.suspect) return absl::OkStatus();

  const std::vector<const Rule*>& filters = context.options.profile.filters;
  Trial trial = context.TrialOf(*record.pod);
  if (!served) {
    // Its own profile may have InterPodAffinity off too.
    const bool ours_to_check =
        std::ranges::find(filters, &kInterPodAffinity) != filters.end();
    if (ours_to_check &&
        IsRepelled(trial.subject(), *node,
                   [&](const Pod& pod) { return context.Serves(pod); })) {
      return Misfit(name,
                    "node(s) didn't satisfy existing pods anti-affinity rules");
    }
    return absl::OkStatus();
  }
  // What changed may be a taint or label that the scheduler had judged.
  const Findings findings =
      trial.Check(reserved ? AllRules() : Rules(filters), NodeSet::Of(*node));
  if (!findings.passed().empty()) return absl::OkStatus();
  return Misfit(name, FirstReasons(findings).front().message);
}

void NoteBound(Context& context, const PodRef& pod, const std::string& node) {
  ++context.counters.binds;
  VLOG(1) << "bound " << pod.ns << "/" << pod.name << " " << pod.uid << " to "
          << node;
}

// Returns the outcome, unless it has handed `done` on.
std::optional<absl::Status> FinishBind(Context& context, const PodRef& pod,
                                       const std::string& node,
                                       const absl::Status& outcome,
                                       const Cluster::Done& done) {
  Record* record = context.ledger.Find(pod);
  if (record && record->phase != Phase::kBinding) record = nullptr;
  const Pod* seen = context.index.FindPod(Symbol(pod.ns), pod.name);
  if (outcome.ok() ||
      (seen && seen->uid == pod.uid && seen->node_name == node)) {
    NoteBound(context, pod, node);
    if (record) context.Move(*record, Phase::kBound, record->node());
    return absl::OkStatus();
  }
  ++context.counters.binds_failed;
  const absl::Status failure =
      Refusal(outcome.code(), "the Binding failed: ", outcome.message());
  if (!record) return failure;
  // A conflict may be with an earlier Binding to this very node.
  if (absl::IsUnknown(outcome) || absl::IsAborted(outcome)) {
    Settle(context, *record, failure, done);
    return std::nullopt;
  }
  context.Move(*record, Phase::kAsked);
  return failure;
}

}  // namespace

std::optional<absl::Status> StartBind(Context& context, const PodRef& pod,
                                      const std::string& node,
                                      const Cluster::Done& done) {
  PodPtr known = std::static_pointer_cast<const Pod>(
      context.index.objects().Get(Kind::kPod, Symbol(pod.ns), pod.name));
  if (known && !SameUid(known->uid, pod.uid)) known = nullptr;
  if (known && !known->pending) return CompareNodes(known->node_name, node);

  Record* record = context.ledger.Find(pod);
  if (!record && !known) {
    return Refusal(absl::StatusCode::kNotFound, "no pod ", pod.ns, "/",
                   pod.name, " with UID ", Quoted(pod.uid),
                   " is in the snapshot or has been filtered");
  }
  if (!record) record = &context.ledger.Open(known, context.now);
  if (record->phase == Phase::kBound) return CompareNodes(record->node(), node);
  if (record->phase >= Phase::kBinding) {
    return TryAgain("the pod's Binding to ", record->node().view(),
                    " is under way");
  }
  if (absl::Status fit = CheckFit(context, *record, node); !fit.ok()) {
    ++context.counters.binds_refused;
    context.Move(*record, Phase::kAsked);
    return fit;
  }

  context.Move(*record, Phase::kBinding, Symbol(node));
  const PodRef checked = RefOf(*record->pod);
  if (!context.cluster) {
    NoteBound(context, checked, node);
    // A copy: the assumed pod is in the index until the ledger sees this one.
    const PodPtr bound = record->pod->On(record->node());
    context.ledger.Observe(context.index.Upsert(bound), context.now);
    return absl::OkStatus();
  }
  context.cluster->Bind(
      checked, node,
      [&context, checked, node, done](const absl::Status& outcome) {
        std::optional<absl::Status> result;
        {
          const Turn turn(context);
          result = FinishBind(context, checked, node, outcome, done);
        }
        if (result) done(*std::move(result));
      });
  return std::nullopt;
}

void Settle(Context& context, Record& record, absl::Status failure,
            Cluster::Done done) {
  const Symbol node = record.node();
  const PodRef pod = RefOf(*record.pod);
  context.Move(record, Phase::kUnsettled, node);
  record.stay.busy_until = absl::InfiniteFuture();
  context.cluster->GetPod(
      pod, [&context, pod, node, failure = std::move(failure),
            done = std::move(done)](const absl::StatusOr<PodPtr>& read) {
        const bool exists =
            read.ok() && SameUid((*read)->uid, pod.uid) && !(*read)->finished;
        const Symbol bound_to = exists ? (*read)->node_name : Symbol();
        {
          const Turn turn(context);
          if (done && bound_to == node) NoteBound(context, pod, node.str());
          Record* unsettled = context.ledger.Find(pod);
          if (unsettled && unsettled->phase == Phase::kUnsettled) {
            if (!read.ok() && !absl::IsNotFound(read.status())) {
              unsettled->stay.busy_until = context.now + kRetryInterval;
            } else {
              context.Move(*unsettled,
                           bound_to.empty() ? Phase::kAsked : Phase::kBound,
                           bound_to);
            }
          }
        }
        if (done) done(bound_to == node ? absl::OkStatus() : failure);
      });
}

}  // namespace lodestone
