#include "insight/simulate/simulator.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/counts.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "insight/audit/violations.h"
#include "insight/capacity/losses.h"
#include "insight/capacity/outages.h"
#include "insight/placement.h"
#include "insight/scope.h"
#include "insight/simulate/drain_budgets.h"
#include "insight/simulate/evictions.h"
#include "insight/simulate/existing.h"
#include "insight/simulate/node_edits.h"
#include "insight/simulate/node_swaps.h"
#include "insight/simulate/release.h"
#include "insight/simulate/rolling_replacement.h"
#include "insight/simulate/rollout.h"
#include "insight/simulate/scaling.h"
#include "insight/simulate/what_ifs.h"
#include "kube/convert.h"
#include "kube/manifest.h"
#include "kube/read_workload.h"
#include "kube/redact.h"
#include "kube/snapshot_file.h"
#include "workloads/admit.h"
#include "workloads/caveats.h"
#include "workloads/quotas.h"

namespace lodestone {
namespace {

constexpr int64_t kMaxWorkloads = 1000;
constexpr int64_t kMaxPods = 50'000;
// For all the outages of one run.
constexpr int kMaxFixSearches = 20;

absl::Status CheckLimit(int64_t count, int64_t limit, absl::string_view noun) {
  if (count <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("cannot simulate ", Several(count, noun), "; the limit is ",
                   Grouped(limit)));
}

void CountReservationsAsBound(Index& index) {
  for (const auto& [pod, standing] : index.AssumedPods()) {
    if (standing == Index::Standing::kHeld) continue;
    index.Forget(*pod);
    const Pod* known = index.FindPod(pod->ns, pod->name);
    if (!known || known->pending) index.Upsert(pod->On(pod->node_name));
  }
}

// With `assume_claims`, each takes a claim that does not exist to suit any
// node.
absl::StatusOr<std::vector<Blueprint>> ReadBlueprints(
    View& view, const v1::SimulateRequest& request, bool assume_claims) {
  RETURN_IF_ERROR(
      CheckLimit(request.workloads_size(), kMaxWorkloads, "workload"));
  std::vector<Blueprint> blueprints;
  std::set<std::string> names;
  std::set<Symbol> namespaces;
  int64_t pods = 0;
  for (const v1::Workload& given : request.workloads()) {
    ASSIGN_OR_RETURN(
        v1::Workload workload,
        Resolve(view.objects(), given, request.default_namespace()));
    if (assume_claims) workload.set_assume_claims(true);
    ASSIGN_OR_RETURN(
        Blueprint blueprint,
        Blueprint::Of(std::move(workload), request.default_namespace()));
    const std::string name =
        absl::StrCat(blueprint.kind_name(), " ", blueprint.FullName());
    if (!names.insert(name).second) return Invalid(name, " is given twice");
    if (namespaces.insert(blueprint.ns()).second &&
        view.objects().Count(Kind::kNamespace) > 0)
      RETURN_IF_ERROR(CheckNamespace(view.objects(), blueprint.ns()));
    RETURN_IF_ERROR(view.CheckStopped());
    RETURN_IF_ERROR(MeetStoredWorkload(view, blueprint));
    pods += blueprint.replicas().value_or(1);
    blueprints.push_back(std::move(blueprint));
  }
  RETURN_IF_ERROR(CheckLimit(pods, kMaxPods, "pod"));

  return blueprints;
}

// The more important workloads go first. A pod that found no node may have been
// waiting for a later one. Time passes only when nothing else can happen, and
// nodes are added only after that.
void RunAll(const View& view,
            const std::vector<std::unique_ptr<Rollout>>& given,
            const NodeAdder& add_nodes) {
  std::vector<Rollout*> rollouts(given.size());
  for (size_t i = 0; i < given.size(); ++i) rollouts[i] = given[i].get();
  std::ranges::stable_sort(rollouts, std::greater(), &Rollout::priority);
  const auto advance = [&](Fallback fallback) {
    bool progress = false;
    for (Rollout* rollout : rollouts) progress |= rollout->Advance(fallback);
    return progress;
  };
  for (bool added = true; std::exchange(added, false);) {
    while (advance(Fallback::kPreemption) ||
           advance(Fallback::kPreemptionOrWaiting)) {
    }
    if (!add_nodes) return;
    for (Rollout* rollout : rollouts) {
      while (rollout->replicas().backlog().Any(view, add_nodes) &&
             rollout->Advance(Fallback::kPreemption))
        added = true;
    }
  }
}

// The last results of the response are those of `blueprints`.
void CountStranded(std::span<const Blueprint> blueprints, Replacer& replacer) {
  const auto results =
      replacer.response().mutable_results()->end() - std::ssize(blueprints);
  for (const auto& [pod, eviction] : replacer.evicted()) {
    if (!IsStranded(*eviction)) continue;
    for (int i = 0; i < std::ssize(blueprints); ++i) {
      if (blueprints[i].Owns(*pod))
        results[i].set_stranded_count(results[i].stranded_count() + 1);
    }
  }
}

bool AddsNodes(const v1::SimulateRequest& request) {
  return !request.add_nodes().empty() || !request.copy_nodes().empty() ||
         !request.replace().empty();
}

bool Searches(const v1::SimulateRequest& request) {
  return !request.grow().empty() || !request.shrink().empty();
}

}  // namespace

absl::StatusOr<Simulator> Simulator::Prepare(
    View& view, const v1::SimulateRequest& request) {
  Simulator simulator(view, request);
  ASSIGN_OR_RETURN(simulator.applied_, ApplyObjects(view, request));
  std::vector<k8s::PersistentVolumeClaim>& claims = simulator.applied_.claims;
  const bool assume_claims = !claims.empty() && LacksStorage(view.objects());
  if (assume_claims) claims.clear();
  std::vector<Blueprint>& blueprints = simulator.blueprints_;
  ASSIGN_OR_RETURN(blueprints, ReadBlueprints(view, request, assume_claims));
  simulator.is_upgrade_ = IsUpgrade(view.objects(), blueprints);
  OrderHooks(simulator.is_upgrade_, blueprints);
  RETURN_IF_ERROR(ScaleWorkloads(view, request, blueprints,
                                 simulator.about_scaling_,
                                 simulator.scalings_));
  CountReservationsAsBound(view.index());
  CountQuotas(view.index());
  return simulator;
}

absl::StatusOr<v1::SimulateResponse> Simulator::Run(
    const Variation& variation) {
  v1::SimulateResponse response;
  Caveats caveats = about_scaling_;
  caveats.AddFrom(request_);
  Replacer replacer(view_, caveats, response, variation.supply);

  RETURN_IF_ERROR(Disrupt(variation, replacer));
  response.mutable_changes()->Add(scalings_.begin(), scalings_.end());
  const bool searches = Searches(request_);
  int fix_searches = variation.advises && !variation.fix ? kMaxFixSearches : 0;
  if (!request_.failures().empty())
    WriteLosses(replacer, fix_searches, *response.mutable_losses());
  if (blueprints_.empty() && response.changes().empty() && !searches &&
      request_.fail_each().empty() && request_.replace().empty())
    return Invalid("there is nothing to simulate: no workload or what-if");
  const std::vector<Symbol> keys(response.topology_keys().begin(),
                                 response.topology_keys().end());

  if (variation.fix && !variation.fix->ApplyToCluster(view_)) return response;
  RETURN_IF_ERROR(RollOut(variation, keys, replacer));
  if (variation.fix) return response;
  caveats.Lacks(view_.objects(), Kind::kPod);
  if (variation.supply && !searches)
    variation.supply->Describe(response.topology_keys(), {},
                               *response.mutable_new_nodes());
  if (!request_.fail_each().empty())
    RETURN_IF_ERROR(FailEachDomain(Symbol(request_.fail_each()), view_,
                                   variation.supply, fix_searches, caveats,
                                   response));
  caveats.WriteTo(response);
  RETURN_IF_ERROR(view_.CheckStopped());
  return response;
}

absl::Status Simulator::Disrupt(const Variation& variation,
                                Replacer& replacer) {
  // An outage alone is judged by its lost pods. Those that stay have not been
  // put anywhere new.
  const bool may_break_rules =
      AddsNodes(request_) || !request_.labels().empty() ||
      !request_.taints().empty() || !request_.drains().empty() ||
      !variation.removals.empty();
  if (may_break_rules) RETURN_IF_ERROR(NoteViolationsBefore());
  v1::SimulateResponse& response = replacer.response();
  // The new nodes are as the old ones were before any what-if.
  std::vector<NodeSwap> swaps;
  if (!request_.replace().empty()) {
    ASSIGN_OR_RETURN(swaps, PlanSwaps(view_, request_.replace(),
                                      applied_.node_groups, blueprints_));
  }
  ASSIGN_OR_RETURN(Disruption disruption,
                   ApplyWhatIfs(request_, view_, response));
  // Keys are checked now, as a search may remove every node that has one.
  ASSIGN_OR_RETURN(const std::vector<Symbol> keys,
                   TopologyKeys(request_.topology_keys(), view_.nodes()));
  for (const Symbol& key : keys) response.add_topology_keys(key.str());
  if (!request_.fail_each().empty())
    RETURN_IF_ERROR(CheckTopologyKey(request_.fail_each(), view_.nodes()));
  if (variation.supply) RETURN_IF_ERROR(variation.supply->Begin());
  for (const Change& change : variation.fix&& variation.supply
                                  ? variation.fix->changes
                                  : std::vector<Change>())
    variation.supply->Raise(change.node, change.raises);
  ASSIGN_OR_RETURN(disruption.failed, ApplyFailures(request_, view_, response));
  if (variation.before_evictions) RETURN_IF_ERROR(variation.before_evictions());

  NodeSet removed;
  for (const std::string& name : variation.removals) {
    disruption.drains.push_back(NodeSet::Of(view_.nodes().Find(name).value()));
    removed |= disruption.drains.back();
  }
  EditNodes(view_.index(), removed, Cordon);
  // A pending pod takes a new node as soon as there is one.
  if (Searches(request_) || AddsNodes(request_) || variation.pending_first)
    PlacePending(replacer);
  RETURN_IF_ERROR(BeginEvictions(disruption, replacer));
  RollingReplacement rolling(replacer);
  // No node comes up where an outage is.
  if (const size_t failed = std::erase_if(swaps, [&](const NodeSwap& swap) {
        return disruption.failed.Contains(swap.old);
      }))
    replacer.caveats().Note(absl::StrCat("The replacement leaves out ",
                                         Several(failed, "failed node"), "."));
  if (!swaps.empty())
    RETURN_IF_ERROR(rolling.Run(swaps, std::max(request_.surge(), 1)));
  RETURN_IF_ERROR(replacer.Run());
  JudgeBudgets(replacer);
  if (!swaps.empty()) rolling.Report();
  if (may_break_rules) RETURN_IF_ERROR(ReportNewViolations(response));
  for (const NodeId node : removed)
    view_.index().Erase(*NodePtr(view_.nodes()[node].node));
  return absl::OkStatus();
}

absl::Status Simulator::NoteViolationsBefore() {
  if (pods_before_) return absl::OkStatus();
  return FindViolations(view_, pods_before_.emplace(view_.Pods()),
                        [&](const Violation& violation) {
                          broken_before_.emplace(&violation.pod,
                                                 violation.reason);
                        });
}

absl::Status Simulator::ReportNewViolations(v1::SimulateResponse& response) {
  std::vector<PodPtr> staying = pods_before_.value();
  std::erase_if(staying, [&](const PodPtr& pod) {
    return view_.index().FindPod(pod->ns, pod->name) != pod.get();
  });
  Report report;
  RETURN_IF_ERROR(
      FindViolations(view_, staying, [&](const Violation& violation) {
        if (violation.severity == Severity::kViolation &&
            !broken_before_.contains(
                std::pair(&violation.pod, violation.reason)))
          report.Add(violation);
      }));
  std::move(report).Write(*response.mutable_findings());
  return absl::OkStatus();
}

void Simulator::PlacePending(Replacer& replacer) {
  // A gated pod asks for no node yet, and a rollout sees to its own.
  std::vector<PodPtr> pods = view_.Pods([&](const Pod& pod) {
    return pod.pending && !pod.terminating && pod.spec->details.gates.empty() &&

           std::ranges::none_of(blueprints_, [&](const Blueprint& blueprint) {
             return blueprint.Owns(pod);
           });
  });
  std::ranges::stable_sort(pods, {}, [](const PodPtr& pod) {
    return std::pair(-int64_t{pod->spec->priority}, pod->created);
  });
  for (const PodPtr& pod : pods) replacer.AddPending(pod);
  replacer.Settle();
}

std::vector<std::string> Simulator::EnterPhase(HelmPhase phase,
                                               Caveats& about_claims) {
  std::vector<std::string> missing;
  const auto exists = [&](Kind kind, const k8s::ObjectMeta& metadata) {
    if (phase != HelmPhase::kBefore || IsAppliedBefore(metadata, is_upgrade_))
      return true;
    missing.push_back(
        absl::StrCat("the ", InfoOf(kind).name, " ", metadata.name()));
    return false;
  };
  for (const auto& [metadata, object] : applied_.prerequisites)
    exists(object->kind, metadata) ? view_.index().Upsert(object)
                                   : view_.index().Erase(*object);
  for (const k8s::PersistentVolumeClaim& claim : applied_.claims) {
    const k8s::ObjectMeta& metadata = claim.metadata();
    if (view_.objects().Get(Kind::kPersistentVolumeClaim,
                            Symbol(metadata.namespace_()), metadata.name()) ||
        !exists(Kind::kPersistentVolumeClaim, metadata))
      continue;
    const absl::Status created =
        CreateClaim(view_.index(), claim, about_claims);
    if (!created.ok()) about_claims.Note(AsSentence(created.message()));
  }
  return missing;
}

absl::Status Simulator::RollOut(const Variation& variation,
                                const std::vector<Symbol>& keys,
                                Replacer& replacer) {
  if (blueprints_.empty()) return absl::OkStatus();
  NodeSupply* const supply = variation.supply;
  Simulation simulation{view_, supply && !supply->grows() ? supply : nullptr};

  for (auto first = blueprints_.begin(); first != blueprints_.end();) {
    const auto last = RunsAlone(*first)
                          ? first + 1
                          : std::find_if(first, blueprints_.end(), RunsAlone);
    Caveats about_claims;
    const std::vector<std::string> missing = EnterPhase(
        RunsAlone(*first) ? HelmPhaseOf(first->metadata(), is_upgrade_)
                                .value_or(HelmPhase::kRelease)
                          : HelmPhase::kRelease,
        about_claims);
    RETURN_IF_ERROR(RollOutTogether({first, last}, variation, keys,
                                    about_claims, simulation, replacer));
    v1::SimulateResponse::Result& result =
        *replacer.response().mutable_results()->rbegin();
    if (!missing.empty() && result.placed_count() < result.placements_size())
      result.add_notes(absl::StrCat("Helm creates these only after the hook: ",
                                    absl::StrJoin(missing, ", "), "."));
    first = last;
  }
  if (!variation.fix) fixes_ = std::move(simulation.fixes);
  return absl::OkStatus();
}

absl::Status Simulator::RollOutTogether(std::span<const Blueprint> blueprints,
                                        const Variation& variation,
                                        const std::vector<Symbol>& keys,
                                        const Caveats& about_claims,
                                        Simulation& simulation,
                                        Replacer& replacer) {
  NodeAdder add_nodes;
  if (variation.supply)
    add_nodes = [&](const Pod& pod) { return variation.supply->AddFor(pod); };
  simulation.victims.clear();
  std::vector<std::vector<PodPtr>> pods = PodsOf(view_, blueprints);
  std::vector<std::unique_ptr<Rollout>> rollouts;
  int64_t total = 0;
  for (size_t i = 0; i < blueprints.size(); ++i) {
    RETURN_IF_ERROR(view_.CheckStopped());
    Caveats caveats = i == 0 ? about_claims : Caveats();
    caveats.AddFrom(request_);
    const int64_t running = std::ssize(pods[i]);
    ASSIGN_OR_RETURN(
        rollouts.emplace_back(),
        Rollout::Begin(
            blueprints[i], std::move(pods[i]), simulation, std::move(caveats),
            request_.has_explain() && !variation.fix ? &request_.explain()
                                                     : nullptr,
            variation.fix &&
                    &blueprints[i] == &blueprints_[variation.fixed_workload]
                ? variation.fix->Edit()
                : nullptr,
            kMaxPods - total + running));
    total += std::max<int64_t>(rollouts.back()->size() - running, 0);
  }
  RunAll(view_, rollouts, add_nodes);

  // A rollout has seen to the victims that were its own.
  std::vector<PodPtr> victims = simulation.victims;
  std::erase_if(victims, [&](const PodPtr& victim) {
    return std::ranges::any_of(blueprints, [&](const Blueprint& blueprint) {
      return blueprint.Owns(*victim);
    });
  });
  for (const PodPtr& victim : victims)
    replacer.Add(victim, Replacer::kPreemption);
  RETURN_IF_ERROR(replacer.Run());
  // A replacement may be the neighbour that a pod was waiting for.
  if (!victims.empty()) RunAll(view_, rollouts, add_nodes);
  for (const auto& rollout : rollouts) {
    if (variation.fix) {
      replacer.response().add_results()->set_placed_count(
          rollout->replicas().placed());
    } else {
      RETURN_IF_ERROR(
          rollout->Finish(keys, request_.headroom(), replacer.response()));
    }
  }
  CountStranded(blueprints, replacer);
  if (RunsAlone(blueprints.front())) rollouts.front()->EndPods();
  return absl::OkStatus();
}

}  // namespace lodestone
