#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/counts.h"
#include "base/interned.h"
#include "base/status_macros.h"
#include "base/symbol.h"
#include "engine/moves/running_pod.h"
#include "engine/view.h"
#include "index/index.h"
#include "index/node_table.h"
#include "index/topology.h"
#include "insight/audit/violations.h"
#include "insight/explain/notes.h"
#include "insight/insight.h"
#include "insight/scope.h"
#include "model/kind.h"
#include "model/labels.h"
#include "model/object.h"
#include "model/other_objects.h"
#include "model/pod.h"
#include "rules/framework/clauses.h"

namespace lodestone {
namespace {

void FindTraps(View& view, const std::vector<PodPtr>& pods, Report& report) {
  absl::flat_hash_map<Interned<PodSpec>, std::vector<Trap>> traps_by_spec;
  for (const PodPtr& pod : pods) {
    if (pod->terminating) continue;
    const auto [traps, is_new] = traps_by_spec.try_emplace(pod->spec);
    if (is_new) {
      traps->second = TrapsOf(view, *pod->spec);
      if (!pod->spec->invalid.empty()) {
        traps->second.push_back({"InvalidRules", pod->spec->invalid});
      }
    }
    for (const Trap& trap : traps->second) {
      report.Add(*pod, {Severity::kWarning, trap.check, trap.message});
    }
    if (!pod->pending && !view.nodes().Find(pod->node_name.view())) {
      report.Add(*pod, {Severity::kWarning, "UnknownNode",
                        "the node does not exist, so no rule was checked"});
    }
  }
}

// Pods that were placed against a preference or a relaxed rule, and need not be
// any longer.
void FindUnmetPreferences(View& view, const std::vector<PodPtr>& pods,
                          Report& report) {
  for (const PodPtr& pod : pods) {
    const std::optional<NodeId> node = view.nodes().Find(pod->node_name.view());
    if (!node || pod->terminating || !HasStrictPreferences(*pod->spec) ||
        !view.CheckStopped().ok())
      continue;
    const Misfit misfit = Misfit::Of(view, *pod);
    if (misfit.shortfall == 0 || !misfit.broken.empty()) continue;
    const PodPtr replacement = view.replacements().For(*pod).pod;
    Decision decision = view.Decide(*replacement);
    const Findings better = FindBetterNodes(decision, *node, misfit);
    if (better.passed().empty()) continue;
    report.Add(*pod,
               {Severity::kWarning, "CouldBeMet",
                "another node now meets more of the pod's relaxed rules or "
                "strict preferences"},
               [&] {
                 return absl::StrCat(
                     "it could run on ",
                     view.nodes()[decision.Choose(better).value()].name.view());
               });
  }
}

// The running pods of each Service, and of each controller that has none and
// keeps replicas for availability's sake.
std::map<std::string, std::vector<const Pod*>> ReplicasByService(
    View& view, const std::vector<PodPtr>& pods) {
  std::map<std::string, std::vector<const Pod*>> replicas;
  for (const PodPtr& pod : pods) {
    if (pod->terminating || !view.nodes().Find(pod->node_name.view())) {
      continue;
    }
    const auto services = view.index().Selecting(Kind::kService, *pod);
    for (const SelectorObject* service : services) {
      replicas["Service " + service->FullName()].push_back(pod.get());
    }
    if (services.empty() && pod->spec->owner_kind) {
      replicas[WorkloadOf(*pod)].push_back(pod.get());
    }
  }
  return replicas;
}

void FindSingleDomains(View& view, const std::vector<PodPtr>& pods,
                       const Scope& scope, const std::vector<Symbol>& given,
                       Report& report) {
  const NodeTable& nodes = view.nodes();
  absl::flat_hash_map<Symbol, size_t> domains;
  std::vector<Symbol> keys;
  for (const Symbol& key : given) {
    domains[key] = nodes.topology(key).CountDomains(nodes.all());
    // Nobody can do better than the only domain.
    if (domains[key] > 1) keys.push_back(key);
  }
  // The smallest domain is the one to name: it implies the others.
  std::ranges::stable_sort(keys, std::greater(),
                           [&](const Symbol& key) { return domains[key]; });

  for (const auto& [service, replicas] : ReplicasByService(view, pods)) {
    if (replicas.size() < 2 ||
        std::ranges::none_of(
            replicas, [&](const Pod* pod) { return scope.Contains(*pod); })) {
      continue;
    }
    for (const Symbol& key : keys) {
      const Topology& topology = nodes.topology(key);
      const auto domain_of = [&](const Pod* pod) {
        return topology.DomainOf(*nodes.Find(pod->node_name.view()));
      };
      const DomainId domain = domain_of(replicas.front());
      if (domain == kNoDomain || std::ranges::any_of(replicas, [&](auto* pod) {
            return domain_of(pod) != domain;
          })) {
        continue;
      }
      const std::string message =
          absl::StrCat("every pod runs in ", key.view(), "=",
                       topology.domains()[domain].value.view());
      for (const Pod* pod : replicas) {
        report.Add(*pod,
                   {Severity::kWarning, "SingleDomain", message, service});
      }
      break;
    }
  }
}

}  // namespace

absl::StatusOr<v1::AuditResponse> Audit(View& view,
                                        const v1::AuditRequest& request) {
  ASSIGN_OR_RETURN(const Scope scope,
                   Scope::Of(request.scope(), view.objects()));
  // An audit is about the pods that run.
  for (const Index::Assumed& assumed : view.index().AssumedPods())
    view.index().Forget(*assumed.pod);
  ASSIGN_OR_RETURN(std::vector<Symbol> keys,
                   TopologyKeys(request.topology_keys(), view.nodes()));
  if (request.topology_keys().empty()) keys.insert(keys.begin(), HostnameKey());

  Report report;
  std::vector<PodPtr> pods = view.Pods();
  const size_t total = pods.size();
  FindSingleDomains(view, pods, scope, keys, report);
  std::erase_if(pods, [&](const PodPtr& pod) { return !scope.Contains(*pod); });
  FindTraps(view, pods, report);
  FindUnmetPreferences(view, pods, report);
  RETURN_IF_ERROR(FindViolations(
      view, pods, [&](const Violation& violation) { report.Add(violation); }));

  v1::AuditResponse response;
  response.set_pod_count(static_cast<int>(pods.size()));
  std::move(report).Write(*response.mutable_findings());
  if (pods.empty() && total > 0) {
    response.add_notes(absl::StrCat("The cluster has ",
                                    Several(static_cast<int64_t>(total), "pod"),
                                    " outside this scope."));
  }
  return response;
}

}  // namespace lodestone
