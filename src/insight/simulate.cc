#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/counts.h"
#include "base/errors.h"
#include "base/interned.h"
#include "base/status_macros.h"
#include "base/symbol.h"
#include "engine/decision.h"
#include "engine/view.h"
#include "index/index.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "index/savepoint.h"
#include "insight/blueprint.h"
#include "insight/explanation.h"
#include "insight/fixes.h"
#include "insight/insight.h"
#include "insight/notes.h"
#include "insight/scope.h"
#include "insight/what_ifs.h"
#include "model/object.h"
#include "model/pod.h"
#include "rules/framework/evaluate.h"
#include "rules/framework/findings.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

using Result = v1::SimulateResponse::Result;

constexpr int64_t kMaxWorkloads = 1000;
constexpr int64_t kMaxPods = 50'000;
constexpr int kMaxHeadroom = 10'000;

absl::Status CheckLimit(int64_t count, int64_t limit, absl::string_view noun) {
  if (count <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("cannot simulate ", Several(count, noun), "; the limit is ",
                   Grouped(limit)));
}

// One workload on its way into the view.
class Rollout {
 public:
  Rollout(const Blueprint& blueprint, View& view, Result& result)
      : blueprint_(blueprint),
        view_(view),
        index_(view.index()),
        result_(result) {}

  // Takes away the workload's old pods, which are among `running`, and makes
  // the new ones.
  void Begin(const std::vector<PodPtr>& running) {
    result_.set_kind(std::string(blueprint_.kind()));
    result_.set_name(blueprint_.FullName());
    int64_t old = 0;
    for (const PodPtr& pod : running) {
      if (blueprint_.Owns(*pod) && index_.Erase(*pod).before) ++old;
    }
    if (old > 0) {
      result_.add_notes(absl::StrCat(
          "Replaces ", Several(old, "existing pod"),
          " at once. A rolling update needs room for some of both."));
    }
    if (blueprint_.group()) index_.Upsert(blueprint_.group());

    const PodPtr first = Replica(0);
    AddNotes(blueprint_.Notes(index_.objects()));
    AddNotes(NotesOn(view_, *first));
    if (blueprint_.is_daemon_set()) {
      MakeDaemons(*first);
    } else {
      for (int i = 0; i < blueprint_.replicas(); ++i) {
        pods_.push_back(Replica(i));
      }
    }
    for (const PodPtr& pod : pods_) {
      result_.add_placements()->set_pod(pod->FullName());
    }
  }

  int64_t size() const { return std::ssize(pods_); }

  // Tries the pods that have no node yet. True if any found one.
  absl::StatusOr<bool> Advance(const std::vector<Symbol>& keys) {
    const int before = result_.placed_count();
    const Pod* failed = nullptr;
    for (int i = 0; i < result_.placements_size(); ++i) {
      const Pod& pod = *pods_[i];
      auto& placement = *result_.mutable_placements(i);
      if (!placement.node_name().empty() || (failed && Alike(*failed, pod))) {
        continue;
      }
      RETURN_IF_ERROR(view_.CheckStopped());
      const NodeState* node = Choose(pod);
      failed = node ? nullptr : &pod;
      if (node == nullptr) continue;
      placement.set_node_name(node->name.str());
      for (const Symbol& key : keys) {
        const Symbol* value = node->node->labels.Find(key);
        placement.add_domains(value ? value->str() : "");
      }
      result_.set_placed_count(result_.placed_count() + 1);
      index_.Upsert(pod.On(node->name));
    }
    return result_.placed_count() > before;
  }

  absl::Status Finish(bool count_headroom) {
    RETURN_IF_ERROR(view_.CheckStopped());
    for (int i = 0; i < result_.placements_size(); ++i) {
      if (!result_.placements(i).node_name().empty()) continue;
      WhyNot(*pods_[i], *result_.mutable_why_not());
      return absl::OkStatus();
    }
    if (!count_headroom || blueprint_.is_daemon_set()) return absl::OkStatus();
    const Savepoint more(index_);
    int count = 0;
    for (; count < kMaxHeadroom; ++count) {
      RETURN_IF_ERROR(view_.CheckStopped());
      const PodPtr pod = Replica(blueprint_.replicas() + count);
      const NodeState* node = Choose(*pod);
      if (node == nullptr) {
        WhyNot(*pod, *result_.mutable_headroom_limit());
        break;
      }
      index_.Assume(pod->On(node->name));
    }
    result_.set_headroom(count);
    return absl::OkStatus();
  }

 private:
  static bool Alike(const Pod& a, const Pod& b) {
    return a.spec == b.spec && a.labels == b.labels && a.claims == b.claims;
  }

  PodPtr Replica(int ordinal) const {
    return blueprint_.Replica(ordinal, index_.objects());
  }

  void AddNotes(std::vector<std::string> notes) {
    for (std::string& note : notes) result_.add_notes(std::move(note));
  }

  // The controller picks the nodes by these rules alone, and pins a pod to
  // each.
  void MakeDaemons(const Pod& model) {
    std::vector<const Rule*> rules;
    for (const Rule* rule : AllRules()) {
      if (rule->picks_daemon_nodes) rules.push_back(rule);
    }
    const Findings findings =
        RunFilters(view_.Decide(model).incoming(), rules, view_.nodes().all());
    for (const NodeId id : view_.nodes().ByName(findings.passed())) {
      const Symbol& node = view_.nodes()[id].name;
      PodSpec spec = *model.spec;
      spec.required_nodes = {
          {.names = {{.key = Symbol("metadata.name"), .values = {node}}}}};
      auto pod = std::make_shared<Pod>(model);
      pod->name = absl::StrCat(spec.owner_name.view(), "#", node.view());
      pod->spec = Interned<PodSpec>::Of(std::move(spec));
      pods_.push_back(std::move(pod));
    }
    if (pods_.empty()) {
      result_.add_notes(
          "No node matches the DaemonSet's node affinity and tolerations.");
    }
  }

  // Null if the pod fits nowhere.
  const NodeState* Choose(const Pod& pod) {
    Decision decision = view_.Decide(pod);
    const std::optional<NodeId> node =
        decision.Choose(decision.Check(AllRules(), view_.nodes().all()));
    return node ? &view_.nodes()[*node] : nullptr;
  }

  void WhyNot(const Pod& pod, v1::Summary& summary) {
    Decision decision = view_.Decide(pod);
    // A daemon is meant for one node alone.
    const Explanation explanation(
        decision, blueprint_.is_daemon_set()
                      ? view_.nodes().Matching(*pod.spec->required_nodes)
                      : view_.nodes().all());
    explanation.WriteSummary(summary);
    WriteFixes(view_, pod, explanation, summary);
  }

  const Blueprint& blueprint_;
  View& view_;
  Index& index_;
  Result& result_;
  // In the order of the result's placements.
  std::vector<PodPtr> pods_;
};

void CountReservationsAsBound(Index& index) {
  for (const auto& [pod, standing] : index.AssumedPods()) {
    index.Forget(*pod);
    const Pod* known = index.FindPod(pod->ns, pod->name);
    if (!known || known->pending) index.Upsert(pod->On(pod->node_name));
  }
}

absl::StatusOr<std::vector<Blueprint>> ReadBlueprints(
    const v1::SimulateRequest& request) {
  RETURN_IF_ERROR(
      CheckLimit(request.workloads_size(), kMaxWorkloads, "workload"));
  std::vector<Blueprint> blueprints;
  std::set<std::string> names;
  int64_t pods = 0;
  for (const v1::Workload& workload : request.workloads()) {
    ASSIGN_OR_RETURN(Blueprint blueprint,
                     Blueprint::Of(workload, request.default_namespace()));
    const std::string name =
        absl::StrCat(blueprint.kind(), " ", blueprint.FullName());
    if (!names.insert(name).second) return Invalid(name, " is given twice");
    pods += blueprint.replicas();
    blueprints.push_back(std::move(blueprint));
  }
  RETURN_IF_ERROR(CheckLimit(pods, kMaxPods, "pod"));
  return blueprints;
}

}  // namespace

absl::StatusOr<v1::SimulateResponse> Simulate(
    View& view, const v1::SimulateRequest& request) {
  ASSIGN_OR_RETURN(const std::vector<Blueprint> blueprints,
                   ReadBlueprints(request));
  CountReservationsAsBound(view.index());

  v1::SimulateResponse response;
  RETURN_IF_ERROR(ApplyWhatIfs(request, view, response));
  if (blueprints.empty() && response.changes().empty()) {
    return Invalid("there is nothing to simulate: no workload or what-if");
  }
  ASSIGN_OR_RETURN(const std::vector<Symbol> keys,
                   TopologyKeys(request.topology_keys(), view.nodes()));
  for (const Symbol& key : keys) response.add_topology_keys(key.str());

  const std::vector<PodPtr> running = view.Pods();
  std::vector<Rollout> rollouts;
  rollouts.reserve(blueprints.size());
  int64_t pods = 0;
  for (const Blueprint& blueprint : blueprints) {
    RETURN_IF_ERROR(view.CheckStopped());
    rollouts.emplace_back(blueprint, view, *response.add_results())
        .Begin(running);
    pods += rollouts.back().size();
    RETURN_IF_ERROR(CheckLimit(pods, kMaxPods, "pod"));
  }
  // A pod that found no node may have been waiting for a later one.
  for (bool progress = true; progress;) {
    progress = false;
    for (Rollout& rollout : rollouts) {
      ASSIGN_OR_RETURN(const bool advanced, rollout.Advance(keys));
      progress |= advanced;
    }
  }
  for (Rollout& rollout : rollouts) {
    RETURN_IF_ERROR(rollout.Finish(request.headroom()));
  }
  RETURN_IF_ERROR(view.CheckStopped());
  return response;
}

}  // namespace lodestone
