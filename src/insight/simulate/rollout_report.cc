// Says how far a rollout got, why it got no further, and what would help.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/symbol.h"
#include "engine/view.h"
#include "glog/logging.h"
#include "index/node_set.h"
#include "index/savepoint.h"
#include "insight/advice/fix.h"
#include "insight/explain/explain_pod.h"
#include "insight/explain/notes.h"
#include "insight/explain/verdict.h"
#include "insight/outcome.h"
#include "insight/placement.h"
#include "insight/simulate/rollout.h"

namespace lodestone {
namespace {

using Result = v1::SimulateResponse::Result;

constexpr int kMaxHeadroom = 10'000;

void WritePlacement(const View& view, const Placement& placement,
                    const std::vector<Symbol>& keys,
                    v1::SimulateResponse::Placement& to) {
  placement.WriteTo(to);
  const std::optional<NodeId> node = view.nodes().Find(placement.node.view());
  for (const Symbol& key : keys) {
    const Symbol* value =
        node ? view.nodes()[*node].node->labels.Find(key) : nullptr;
    to.add_domains(value ? value->str() : "");
  }
}

v1::ExplainRequest SummaryOnly() {
  v1::ExplainRequest how;
  how.set_omit_nodes(true);
  return how;
}

}  // namespace

void Rollout::Try(absl::FunctionRef<void(Replicas&)> trial) {
  const Savepoint tried(simulation_.view.index());
  const size_t victims = simulation_.victims.size();
  Replicas copy = replicas_;
  trial(copy);
  simulation_.victims.resize(victims);
}

absl::Status Rollout::Explain(const Replica& replica,
                              const v1::ExplainRequest& how,
                              v1::ExplainResponse& response) {
  about_pod_ = {};
  fixes_.clear();
  if (!replica.pod) {
    response.set_pod(absl::StrCat(blueprint_.ns().view(), "/", replica.name));
    response.set_outcome(NameOf(Outcome::kBlocked));
    response.set_stage(NameOf(Stage::kCreated));
    response.mutable_summary()->set_node_count(
        static_cast<int>(simulation_.view.nodes().size()));
    for (const std::string& obstacle : replica.obstacles)
      response.mutable_summary()->add_obstacles(obstacle);
    if (!replica.obstacles.empty())
      response.mutable_summary()->set_headline(replica.obstacles.front());
    return absl::OkStatus();
  }
  if (!replica.pod->uid.empty())
    return ExplainStoredPod(simulation_.view, *replica.pod, how, about_pod_,
                            response, {&fixes_, simulation_.supply});
  return WriteVerdict(
      simulation_.view, *replica.pod,
      CandidatesOf(simulation_.view, *replica.pod, replica.node), how,
      replica.obstacles, about_pod_, response, {&fixes_, simulation_.supply});
}

absl::Status Rollout::ExplainLeftOver(v1::ExplainResponse& response) {
  const std::vector<Replica>& all = replicas_.all;
  const v1::ExplainRequest how = explain_ ? *explain_ : SummaryOnly();
  const auto stuck = std::ranges::find_if(all, [](const Replica& replica) {
    return !replica.placement && (replica.pod || !replica.obstacles.empty());
  });
  if (stuck != all.end()) return Explain(*stuck, how, response);
  // Only an old pod of a StatefulSet can hold up the others.
  const auto unready = std::ranges::find_if(all, [](const Replica& replica) {
    return replica.old && !replica.ready();
  });
  CHECK(unready != all.end()) << blueprint_.FullName();
  return Explain(
      {.name = unready->name,
       .obstacles = {absl::StrCat("The StatefulSet waits for ", unready->name,
                                  " to be ready before it replaces any pod. "
                                  "Delete that pod to go on.")}},
      how, response);
}

std::string Rollout::FindSettingThatFinishes() {
  const int count = static_cast<int>(size());
  const bool daemons = blueprint_.kind() == Kind::kDaemonSet;
  // More unavailable daemons make no room for each other, as each has its own
  // node.
  if (blueprint_.kind() != Kind::kDeployment &&
      !(daemons && strategy_.max_surge > 0))
    return "";
  Strategy other = strategy_;
  if (daemons) other.max_surge = 0;
  for (int step = 1; other.max_unavailable < (daemons ? 1 : count); step *= 2) {
    other.max_unavailable = std::min(strategy_.max_unavailable + step, count);
    bool finishes = false;
    Try([&](Replicas& replicas) {
      for (Replica& replica : replicas.all) {
        // A daemon that surged beside its old pod is all that was waiting for
        // it.
        if (daemons && replica.old && replica.pod) replicas.Delete(replica.old);
      }
      Run(other, replicas, Fallback::kPreemptionOrWaiting, nullptr);
      finishes = replicas.placed() == count;
    });
    if (finishes)
      return absl::StrCat("set maxUnavailable to ", other.max_unavailable,
                          daemons ? " and maxSurge to 0" : "");
  }
  return "";
}

absl::Status Rollout::CountHeadroom(Result& result) {
  absl::Status status;
  Try([&](Replicas& replicas) {
    int count = 0;
    for (; count < kMaxHeadroom; ++count) {
      const int index = static_cast<int>(replicas.all.size());
      Replica& replica =
          replicas.all.emplace_back(Replica{index, blueprint_.NameOf(index)});
      if (replicas.Create(replica) &&
          replicas.Schedule(Fallback::kNone, nullptr))
        continue;
      v1::ExplainResponse limit;
      status = Explain(replica, SummaryOnly(), limit);
      *result.mutable_headroom_limit() = limit.summary();
      break;
    }
    result.set_headroom(count);
    replicas_.caveats.Add(replicas.caveats);
  });
  return status;
}

absl::Status Rollout::Finish(const std::vector<Symbol>& keys,
                             bool count_headroom,
                             v1::SimulateResponse& response) {
  RETURN_IF_ERROR(simulation_.view.CheckStopped());
  RETURN_IF_ERROR(failure_);
  Result& result = *response.add_results();
  result.set_kind(std::string(blueprint_.kind_name()));
  result.set_name(blueprint_.FullName());
  result.set_placed_count(replicas_.placed());
  Outcome outcome = Outcome::kFits;
  for (const Replica& replica : replicas_.all) {
    v1::SimulateResponse::Placement& to = *result.add_placements();
    to.set_pod(absl::StrCat(blueprint_.ns().view(), "/",
                            replica.pod ? replica.pod->name : replica.name));
    if (!replica.placement) continue;
    WritePlacement(simulation_.view, *replica.placement, keys, to);
    outcome = std::max(outcome, OutcomeOf(*replica.placement));
    if (simulation_.supply &&
        simulation_.supply->HasAdded(replica.placement->node))
      outcome = std::max(outcome, Outcome::kFitsAfterScaleUp);
  }

  v1::ExplainResponse explained = first_.value_or(v1::ExplainResponse());
  const bool whole = replicas_.placed() == size();
  if (!whole) {
    explained.Clear();
    RETURN_IF_ERROR(ExplainLeftOver(explained));

    // A pool that nothing is known of leaves open what becomes of the rest. So
    // does a rollout that may never begin, unless it lacks pods even then.
    const bool is_open = (explained.stage() == NameOf(Stage::kGivenNewNode) &&
                          !GetsNoNode(OutcomeNamed(explained.outcome()))) ||
                         (may_be_unchanged_ &&
                          replicas_.placed() + replicas_.CountOld() >= size());
    outcome = is_open ? Outcome::kNotJudged
                      : std::max(OutcomeNamed(explained.outcome()),
                                 Outcome::kFitsNowhere);
    result.set_old_count(replicas_.CountOld());
    if (result.old_count() > 0)
      result.set_rollout_fix(FindSettingThatFinishes());
    if (!result.rollout_fix().empty())
      fixes_.push_back(
          {.changes = {{Change::Sort::kRollout, result.rollout_fix()}},
           .placed = static_cast<int>(size())});
    // Its controller leaves a pod that is not ready as it is.
    if (strategy_.ordered && explained.has_condition()) {
      for (Fix& fix : fixes_) {
        if (fix.Edit())
          fix.changes.push_back(
              {fix.sort(), absl::StrCat("delete ", explained.pod(),
                                        ", so that it is made anew")});
      }
    }
    if (explained.has_summary())
      WriteFixes(fixes_, static_cast<int>(size()),
                 *explained.mutable_summary());
    *result.mutable_why_not() = explained.summary();
  } else if (explain_ && !first_) {
    RETURN_IF_ERROR(Explain(
        size() > 0 ? replicas_.all.front() : Replica{.pod = maker_.Sketch(0)},
        *explain_, explained));
  }
  simulation_.fixes.push_back(whole || !blueprint_.has_template()
                                  ? std::vector<Fix>()
                                  : std::move(fixes_));

  Caveats& caveats = replicas_.caveats;
  caveats.Add(about_pod_);
  if (blueprint_.has_template()) {
    for (std::string& note : NotesOn(simulation_.view, *maker_.Sketch(0)))
      caveats.Note(std::move(note));
    if (whole && count_headroom && blueprint_.kind() != Kind::kDaemonSet)
      RETURN_IF_ERROR(CountHeadroom(result));
  }
  if (!caveats.all_judged()) outcome = std::max(outcome, Outcome::kNotJudged);
  result.set_outcome(NameOf(outcome));
  caveats.WriteTo(result);
  if (!explain_) return absl::OkStatus();
  // The question "why not there?" is about that node.
  if (!explain_->node().empty())
    outcome = std::max(outcome, OutcomeNamed(explained.outcome()));
  explained.set_outcome(NameOf(outcome));
  if (outcome == Outcome::kFitsAfterScaleUp)
    explained.set_stage(NameOf(Stage::kGivenNewNode));
  caveats.WriteTo(explained);
  *explained.mutable_workload() = result;
  *response.add_explanations() = std::move(explained);
  return absl::OkStatus();
}

}  // namespace lodestone
