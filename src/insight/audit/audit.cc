#include <algorithm>
#include <array>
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
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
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
#include "insight/outcome.h"
#include "insight/scope.h"
#include "k8s/workloads.pb.h"
#include "kube/convert.h"
#include "kube/stored.h"
#include "model/kind.h"
#include "model/labels.h"
#include "model/object.h"
#include "model/other_objects.h"
#include "model/pod.h"
#include "rules/framework/clauses.h"

namespace lodestone {
namespace {

constexpr absl::string_view kInvalidRules = "InvalidRules";

void FindWarnings(View& view, const std::vector<PodPtr>& pods, Report& report) {
  absl::flat_hash_map<Interned<PodSpec>, std::vector<Warning>> by_spec;
  for (const PodPtr& pod : pods) {
    if (pod->terminating) continue;
    const auto [warnings, is_new] = by_spec.try_emplace(pod->spec);
    if (is_new) warnings->second = WarningsOf(view, *pod->spec);
    for (const auto& [check, message] : warnings->second)
      report.Add(*pod, {Severity::kWarning, check, message});
    if (!pod->spec->invalid.empty())
      report.Add(*pod, {Severity::kWarning, kInvalidRules, pod->spec->invalid});
    if (!pod->pending && !view.nodes().Find(pod->node_name.view())) {
      report.Add(*pod, {Severity::kWarning, "UnknownNode",
                        "the node does not exist, so no rule was checked"});
    }
  }
}

constexpr std::array kKindsWithTemplates = {Kind::kReplicationController,
                                            Kind::kReplicaSet,
                                            Kind::kStatefulSet,
                                            Kind::kDeployment,
                                            Kind::kDaemonSet,
                                            Kind::kJob,
                                            Kind::kCronJob};

k8s::PodTemplateSpec StoredTemplateOf(const Controller& controller) {
  switch (controller.kind) {
    case Kind::kReplicationController:
      return controller.Parse<k8s::ReplicationController>().spec().template_();
    case Kind::kStatefulSet:
      return controller.Parse<k8s::StatefulSet>().spec().template_();
    case Kind::kDaemonSet:
      return controller.Parse<k8s::DaemonSet>().spec().template_();
    case Kind::kJob:
      return controller.Parse<k8s::Job>().spec().template_();
    case Kind::kCronJob:
      return controller.Parse<k8s::CronJob>()
          .spec()
          .jobtemplate()
          .spec()
          .template_();
    default:
      return controller.Parse<k8s::ReplicaSet>().spec().template_();
  }
}

// A workload may have no pod now, and yet its next one would stay Pending.
void FindInvalidTemplates(const ObjectStore& objects, const Scope& scope,
                          Report& report, v1::AuditResponse& response) {
  std::vector<absl::string_view> unlisted;
  for (const Kind kind : kKindsWithTemplates) {
    if (objects.IsUnlisted(kind)) unlisted.push_back(InfoOf(kind).resource);
    objects.ForEach(kind, [&](const ObjectPtr& object) {
      const k8s::PodTemplateSpec stored =
          StoredTemplateOf(static_cast<const Controller&>(*object));
      k8s::Pod message;
      *message.mutable_metadata() = stored.metadata();
      message.mutable_metadata()->set_namespace_(object->ns.str());
      *message.mutable_spec() = stored.spec();
      const PodPtr pod = ToPod(message);
      if (pod->spec->invalid.empty() || !scope.Contains(*pod)) return;
      report.AddTemplate(
          {Severity::kWarning, kInvalidRules, pod->spec->invalid,
           absl::StrCat(InfoOf(kind).name, " ", object->FullName())});
    });
  }
  if (unlisted.empty()) return;
  response.add_notes(absl::StrCat("No pod template of ",
                                  absl::StrJoin(unlisted, ", "),
                                  " was checked, as they could not be read."));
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

  v1::AuditResponse response;
  response.set_version_note(view.index().features().VersionNote());
  Report report;
  std::vector<PodPtr> pods = view.Pods();
  const size_t total = pods.size();
  FindSingleDomains(view, pods, scope, keys, report);
  std::erase_if(pods, [&](const PodPtr& pod) { return !scope.Contains(*pod); });
  FindWarnings(view, pods, report);
  FindInvalidTemplates(view.objects(), scope, report, response);
  FindUnmetPreferences(view, pods, report);
  RETURN_IF_ERROR(FindViolations(
      view, pods, [&](const Violation& violation) { report.Add(violation); }));

  response.set_pod_count(static_cast<int>(pods.size()));
  std::move(report).Write(*response.mutable_findings());
  AddVerdict(Verdict::kPass, response);
  for (const v1::Finding& finding : response.findings())
    AddVerdict(
        finding.severity() == "violation" ? Verdict::kFail : Verdict::kWarn,
        response);
  if (pods.empty() && total > 0) {
    response.add_notes(absl::StrCat("The cluster has ",
                                    Several(static_cast<int64_t>(total), "pod"),
                                    " outside this scope."));
  }
  return response;
}

}  // namespace lodestone
