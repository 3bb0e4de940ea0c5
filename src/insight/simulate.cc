#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/counts.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "insight/blueprint.h"
#include "insight/fixes.h"
#include "insight/insight.h"
#include "insight/sandbox.h"
#include "insight/scope.h"
#include "insight/verdict.h"
#include "insight/what_ifs.h"
#include "rules/framework/evaluate.h"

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

// One workload on its way into the sandbox.
class Rollout {
 public:
  Rollout(const Blueprint& blueprint, Sandbox& sandbox, Result& result)
      : blueprint_(blueprint),
        sandbox_(sandbox),
        index_(sandbox.index()),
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
    AddNotes(
        NotesOf(Explain(index_, sandbox_.profile(), *first, sandbox_.now()),
                *first->spec, sandbox_.nodes(), sandbox_.options()));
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
      RETURN_IF_ERROR(sandbox_.CheckTime());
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
    RETURN_IF_ERROR(sandbox_.CheckTime());
    for (int i = 0; i < result_.placements_size(); ++i) {
      if (!result_.placements(i).node_name().empty()) continue;
      WhyNot(*pods_[i], *result_.mutable_why_not());
      return absl::OkStatus();
    }
    if (!count_headroom || blueprint_.is_daemon_set()) return absl::OkStatus();
    WhatIf more(index_);
    int count = 0;
    for (; count < kMaxHeadroom; ++count) {
      RETURN_IF_ERROR(sandbox_.CheckTime());
      const PodPtr pod = Replica(blueprint_.replicas() + count);
      const NodeState* node = Choose(*pod);
      if (node == nullptr) {
        WhyNot(*pod, *result_.mutable_headroom_limit());
        break;
      }
      more.Place(pod->On(node->name));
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
      if (rule->name == "NodeName" || rule->name == "NodeAffinity" ||
          rule->name == "TaintToleration") {
        rules.push_back(rule);
      }
    }
    const Findings findings =
        RunFilters({index_, sandbox_.profile(), model, sandbox_.now()}, rules,
                   sandbox_.nodes().all());
    for (const NodeId id : findings.passed()) {
      const Symbol& node = sandbox_.nodes()[id].name;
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
    Trial trial(index_, sandbox_.profile(), pod, sandbox_.now());
    const std::optional<NodeId> node =
        ChoiceOf(trial, trial.Check(AllRules(), sandbox_.nodes().all()));
    return node ? &sandbox_.nodes()[*node] : nullptr;
  }

  void WhyNot(const Pod& pod, v1::Summary& summary) {
    const Profile& profile = sandbox_.profile();
    Explanation explanation = Explain(index_, profile, pod, sandbox_.now());
    if (blueprint_.is_daemon_set()) {
      // The other nodes were never meant.
      const Symbol& own = pod.spec->required_nodes->front().names[0].values[0];
      std::erase_if(explanation.nodes, [&](const auto& verdict) {
        return verdict.node->name != own.view();
      });
    }
    Summarize(explanation, summary);
    FixSearch search(index_, profile, pod, explanation, sandbox_.now());
    while (!search.done()) search.Step(index_);
    search.Write(summary);
  }

  const Blueprint& blueprint_;
  Sandbox& sandbox_;
  Index& index_;
  Result& result_;
  // In the order of the result's placements.
  std::vector<PodPtr> pods_;
};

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
    Extender& extender, const v1::SimulateRequest& request) {
  ASSIGN_OR_RETURN(const std::vector<Blueprint> blueprints,
                   ReadBlueprints(request));
  Sandbox sandbox(extender);
  RETURN_IF_ERROR(sandbox.Load(Sandbox::Reservations::kCountAsBound));
  v1::SimulateResponse response;
  RETURN_IF_ERROR(ApplyWhatIfs(request, sandbox, response));
  if (blueprints.empty() && response.changes().empty()) {
    return Invalid("there is nothing to simulate: no workload or what-if");
  }
  ASSIGN_OR_RETURN(const std::vector<Symbol> keys,
                   TopologyKeys(request.topology_keys(), sandbox.nodes()));
  for (const Symbol& key : keys) response.add_topology_keys(key.str());

  const std::vector<PodPtr> running = sandbox.Pods();
  std::vector<Rollout> rollouts;
  rollouts.reserve(blueprints.size());
  int64_t pods = 0;
  for (const Blueprint& blueprint : blueprints) {
    RETURN_IF_ERROR(sandbox.CheckTime());
    rollouts.emplace_back(blueprint, sandbox, *response.add_results())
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
  return response;
}

}  // namespace lodestone
