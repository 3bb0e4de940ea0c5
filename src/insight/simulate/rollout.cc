#include "insight/simulate/rollout.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/counts.h"
#include "base/symbol.h"
#include "base/text.h"
#include "engine/view.h"
#include "insight/placement.h"
#include "insight/simulate/controllers.h"
#include "insight/simulate/existing.h"
#include "insight/simulate/replicas.h"
#include "kube/convert.h"
#include "kube/read_workload.h"
#include "model/features.h"
#include "model/kind.h"
#include "model/object.h"
#include "model/own_rules.h"
#include "model/pod.h"
#include "rules/framework/evaluate.h"
#include "workloads/blueprint.h"
#include "workloads/caveats.h"
#include "workloads/pod_maker.h"
#include "workloads/quotas.h"

namespace lodestone {
namespace {

bool HasRuleAnnotation(const k8s::ObjectMeta& metadata) {
  return std::ranges::any_of(metadata.annotations(), [](const auto& entry) {
    return entry.first == kRulesAnnotation ||
           absl::StartsWith(entry.first, "io.rancher.scheduler.");
  });
}

void NoteManifest(const Blueprint& blueprint, const Features& features,
                  Caveats& caveats) {
  if (blueprint.workload()
          .stateful_set()
          .spec()
          .updatestrategy()
          .rollingupdate()
          .has_maxunavailable() &&
      !features.Has(Gate::kMaxUnavailableStatefulSet))
    caveats.Note(
        "maxUnavailable does nothing while the feature gate "
        "MaxUnavailableStatefulSet is off, so pods are replaced one at a "
        "time.");
  if (blueprint.kind() != Kind::kPod &&
      HasRuleAnnotation(blueprint.metadata())) {
    caveats.Note(absl::StrCat(
        "Rules annotated on the ", blueprint.kind_name(),
        " itself do nothing. They belong in spec.template.metadata."));
  }
  if (!blueprint.pod_template().spec().nodename().empty())
    caveats.Note(
        "spec.nodeName bypasses the scheduler, so only what the kubelet checks "
        "is judged.");
  caveats.AddFrom(blueprint.workload());
  const std::string& custom = blueprint.workload().custom_kind();
  if (!custom.empty() && !IsKnownCustomKind(custom))
    caveats.NotJudged(custom,
                      absl::StrCat("How many pods the controller of ", custom,
                                   " makes, and what it adds to them."));
}

// The nodes on which a DaemonSet's controller wants a pod, by name.
std::vector<Symbol> DaemonNodes(const Blueprint& blueprint, View& view) {
  // The controller sees the template, and not what admission makes of it.
  const PodPtr pod =
      ToPod(blueprint.WithControllersPart(blueprint.pod_template(), ""));
  const Findings findings =
      RunFilters(view.Decide(*pod).incoming(),
                 RulesWhere(&Rule::picks_daemon_nodes), view.nodes().all());
  std::vector<Symbol> names;
  for (const NodeId node : view.nodes().ByName(findings.passed()))
    names.push_back(view.nodes()[node].name);
  return names;
}

// Adds the pods that the old template gains, which get to the scheduler before
// any new one.
void ScaleOldPods(const Existing& existing, Simulation& simulation,
                  std::vector<PodPtr>& pods) {
  Caveats ignored;
  PodMaker maker(existing.earlier.value(), existing.earlier_revision,
                 simulation.view.objects(), ignored);
  maker.CreateGroup(simulation.view.index());
  Replicas gained(maker, simulation, {});
  for (int i = 0; i < existing.gained; ++i) {
    Replica& replica = gained.all.emplace_back(Replica{
        i, absl::StrCat(existing.earlier->metadata().name(), "#old-", i + 1)});
    if (!gained.Create(replica)) break;
  }
  gained.Schedule(Fallback::kPreemption, nullptr);
  for (const Replica& replica : gained.all) {
    if (!replica.pod) continue;
    auto pod = std::make_shared<Pod>(
        replica.placement ? *replica.pod->On(replica.placement->node)
                          : *replica.pod);
    pod->created = absl::ToUnixSeconds(simulation.view.now());
    pods.push_back(std::move(pod));
  }
}

}  // namespace

Rollout::Rollout(const Blueprint& blueprint, const Existing& existing,
                 Simulation& simulation, Caveats& caveats,
                 const v1::ExplainRequest* explain)
    : blueprint_(blueprint),
      simulation_(simulation),
      explain_(explain),
      may_be_unchanged_(existing.may_be_unchanged),
      maker_(blueprint, existing.revision, simulation.view.objects(), caveats),
      replicas_(maker_, simulation, caveats) {
  maker_.AddPlatformsTolerations(simulation.view.objects(), replicas_.caveats);
  maker_.Refuse(existing.failure);
  maker_.CreateGroup(simulation.view.index());
}

absl::StatusOr<std::unique_ptr<Rollout>> Rollout::Begin(
    const Blueprint& blueprint, std::vector<PodPtr> pods,
    Simulation& simulation, Caveats caveats, const v1::ExplainRequest* explain,
    const PodEdit& edit, int64_t max_pods) {
  std::erase_if(pods, [&](const PodPtr& pod) {
    // It stays for as long as its node is lost, and has left its quotas.
    const auto node = simulation.view.nodes().Find(pod->node_name.view());
    if (pod->terminating && node &&
        simulation.view.nodes()[*node].max_pods == 0)
      return true;
    // Whoever edits a template has to delete the pods that it left pending.
    if (!pod->terminating && !(edit && pod->pending)) return false;
    RefundQuotas(simulation.view.index(), *pod);
    Remove(simulation.view, *pod);
    return true;
  });
  if (!blueprint.has_template() && pods.empty()) {
    return absl::NotFoundError(
        absl::StrCat(blueprint.kind_name(), " ", Quoted(blueprint.FullName()),
                     " has no pods, and its template could not be read"));
  }
  NoteManifest(blueprint, simulation.view.index().features(), caveats);
  Existing existing =
      FindExisting(simulation.view, blueprint, pods, edit != nullptr, caveats);
  // Any other kind is charged with the object that default spreading looks up.
  const Kind kind = blueprint.kind();
  if (!existing.stored && pods.empty() &&
      blueprint.workload().custom_kind().empty() &&
      (kind == Kind::kDeployment || kind == Kind::kDaemonSet ||
       kind == Kind::kJob)) {
    existing.failure =
        std::string(ChargeQuotas(simulation.view.index(),
                                 {.kind = kind, .ns = blueprint.ns()})
                        .message());
  }
  std::unique_ptr<Rollout> rollout(
      new Rollout(blueprint, existing, simulation, caveats, explain));
  // No edit reaches the pods of a paused Deployment.
  if (!blueprint.workload().deployment().spec().paused())
    rollout->maker_.set_edit(edit);
  std::vector<Replica>& all = rollout->replicas_.all;

  const bool daemons = kind == Kind::kDaemonSet && blueprint.has_template();
  const std::vector<Symbol> nodes =
      daemons ? DaemonNodes(blueprint, simulation.view) : std::vector<Symbol>();
  const int count =
      daemons ? static_cast<int>(nodes.size()) : existing.replicas;
  if (count > max_pods)
    return absl::ResourceExhaustedError(
        absl::StrCat("cannot simulate the ", Several(count, "pod"), " of ",
                     blueprint.FullName(), "; the limit leaves room for ",
                     Grouped(max_pods)));
  if (daemons && count == 0)
    rollout->replicas_.caveats.Note(
        "No node matches the DaemonSet's node affinity and tolerations.");
  for (int i = 0; i < count; ++i) {
    all.push_back(daemons ? Replica{i,
                                    absl::StrCat(blueprint.metadata().name(),
                                                 "#", nodes[i].view()),
                                    nodes[i]}
                          : Replica{i, blueprint.NameOf(i)});
  }
  rollout->strategy_ =
      blueprint.StrategyFor(count, simulation.view.index().features());
  if (rollout->strategy_.partition > 0 && existing.earlier) {
    Caveats ignored;
    rollout->replicas_.MakeFirstWith(
        rollout->strategy_.partition,
        rollout->earlier_maker_.emplace(
            rollout->earlier_.emplace(*existing.earlier),
            existing.earlier_revision, simulation.view.objects(), ignored));
  }
  if (existing.gained > 0 &&
      rollout->strategy_.type == Strategy::Type::kRollingUpdate)
    ScaleOldPods(existing, simulation, pods);
  if (blueprint.has_template() && (daemons || kind == Kind::kStatefulSet)) {
    rollout->AssignByName(existing, pods);
  } else {
    rollout->AssignInAnyOrder(existing, std::move(pods));
  }
  const Replicas& replicas = rollout->replicas_;
  if (std::ranges::any_of(all,
                          [](const Replica& replica) {
                            return replica.pod && replica.pod->unready;
                          }) &&
      (replicas.CountOld() > 0 || rollout->strategy_.ordered)) {
    rollout->replicas_.caveats.NotJudged(
        "readiness",
        "Whether the pods that are not ready become so, which the rollout "
        "waits for.");
  }
  return rollout;
}

bool Rollout::IsCurrent(const Existing& existing, const Pod& pod) const {
  if (existing.all_current || strategy_.type == Strategy::Type::kKeepOldPods)
    return true;
  const Symbol* revision = pod.labels.Find(Symbol(blueprint_.revision_label()));
  return revision && !existing.revision.empty() &&
         *revision == existing.revision;
}

void Rollout::AssignByName(const Existing& existing,
                           const std::vector<PodPtr>& pods) {
  absl::flat_hash_map<std::string, Replica*> places;
  for (Replica& replica : replicas_.all)
    places[replica.node.empty() ? replica.name : replica.node.str()] = &replica;
  for (const PodPtr& pod : pods) {
    const Symbol& node = pod->pending ? pod->spec->pinned_node : pod->node_name;
    const auto place = places.find(
        blueprint_.kind() == Kind::kDaemonSet ? node.str() : pod->name);
    Replica* replica = place == places.end() ? nullptr : place->second;
    const bool stays = IsCurrent(existing, *pod) ||
                       (replica && replica->index < strategy_.partition);
    if (replica && stays && !replica->pod) {
      replicas_.Adopt(*replica, pod);
    } else if (replica && !stays && !replica->old) {
      replica->old = pod;
    } else if (!stays || blueprint_.kind() == Kind::kStatefulSet) {
      replicas_.surplus.push_back(pod);
    }
  }
}

void Rollout::AssignInAnyOrder(const Existing& existing,
                               std::vector<PodPtr> pods) {
  std::erase_if(pods, [&](const PodPtr& pod) {
    if (IsCurrent(existing, *pod)) return false;
    replicas_.surplus.push_back(pod);
    return true;
  });
  if (!pods.empty() && !existing.all_current && existing.revision.empty()) {
    replicas_.caveats.Note(absl::StrCat(
        "The ", blueprint_.kind_name(),
        " keeps the pods that it has. Only new ones get this template."));
  }
  const size_t extra =
      pods.size() - std::min(pods.size(), replicas_.all.size());
  SortForDeletion(pods, extra, {});
  for (size_t i = 0; i < extra; ++i) replicas_.Delete(pods[i]);
  std::erase(pods, nullptr);
  std::ranges::sort(pods, {}, &Pod::name);
  for (size_t i = 0; i < pods.size(); ++i)
    replicas_.Adopt(replicas_.all[i], pods[i]);
}

bool Rollout::Run(const Strategy& strategy, Replicas& replicas,
                  Fallback fallback, const Replicas::Listener& listener) {
  bool progress = false;
  replicas.ForgetVictims();
  while (simulation_.view.CheckStopped().ok()) {
    const bool stepped = blueprint_.has_template() &&
                         StepController(blueprint_.kind(), strategy, replicas);
    if (!replicas.Schedule(fallback, listener) && !stepped) break;
    progress = true;
    replicas.ForgetVictims();
  }
  return progress;
}

void Rollout::EndPods() {
  for (Replica& replica : replicas_.all) {
    if (replica.pod) replicas_.Delete(replica.pod);
  }
}

bool Rollout::Advance(Fallback fallback) {
  return Run(strategy_, replicas_, fallback, [&](const Replica& replica) {
    if (!explain_ || first_) return;
    Replica shown = replica;
    // One daemon stands for all, on every node.
    if (!replica.node.empty() && replicas_.CountOld() == 0 &&
        explain_->node().empty())
      shown = {.pod = maker_.Sketch(0)};
    failure_.Update(Explain(shown, *explain_, first_.emplace()));
  });
}

}  // namespace lodestone
