#include "insight/advice/changes.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/interned.h"
#include "base/symbol.h"
#include "index/index.h"
#include "index/node_table.h"
#include "k8s/admission.pb.h"
#include "kube/stored.h"
#include "model/node.h"
#include "model/own_rules.h"
#include "model/resources.h"
#include "model/selector.h"
#include "model/spread.h"
#include "model/taint.h"
#include "rules/framework/counted.h"
#include "rules/framework/neighbours.h"
#include "rules/framework/rule.h"
#include "workloads/limit_range.h"

namespace lodestone {
namespace {

using Changes = std::vector<Change>;

constexpr int64_t kMebibyte = 1 << 20;
// More pods than this in the way, on other nodes, are no small change.
constexpr size_t kMaxRemoteMoves = 8;

void ProposeForTaints(const PodSpec& spec, const Node& node, Changes& out) {
  const auto tolerate = [](const Taint& taint) {
    return [taint](Pod&, PodSpec& edited) {
      edited.tolerations.push_back(
          {.key = taint.key, .value = taint.value, .effect = taint.effect});
    };
  };
  // Uncordoning takes this taint away too.
  const Taint cordon{.key = Symbol("node.kubernetes.io/unschedulable")};
  if (node.unschedulable) {
    out.push_back({.text = absl::StrCat("uncordon ", node.name),
                   .edit = tolerate(cordon),
                   .local = true});
  }
  if (!node.taints) return;
  for (const Taint& taint : *node.taints) {
    if (!spec.IsKeptOffBy(taint) || (node.unschedulable && taint == cordon)) {
      continue;
    }
    out.push_back({"tolerate " + taint.ToString(), tolerate(taint)});
  }
}

void ProposeForNodeAffinity(const CompiledPod& incoming, const Node& node,
                            Changes& out) {
  const PodSpec& spec = incoming.spec();
  // Admission would put back what the RuntimeClass selects.
  const auto* runtime = incoming.objects().Find<Stored<k8s::RuntimeClass>>(
      Kind::kRuntimeClass, Symbol(), spec.details.runtime_class.view());
  const auto unmet = [&](const Requirement& requirement) {
    return !requirement.Accepts(node.labels.Find(requirement.key));
  };
  for (const Requirement& requirement : spec.node_selector.requirements) {
    if (!unmet(requirement) ||
        (runtime && runtime->message.scheduling().nodeselector().contains(
                        requirement.key.str())))
      continue;
    out.push_back({absl::StrCat("drop ", requirement.ToString(),
                                " from the nodeSelector"),
                   [requirement](Pod&, PodSpec& edited) {
                     std::erase(edited.node_selector.requirements, requirement);
                   }});
  }
  if (!spec.required_nodes || spec.tied_to_node) return;
  out.push_back({"drop the required node affinity",
                 [](Pod&, PodSpec& edited) { edited.required_nodes.reset(); }});
  for (size_t i = 0; i < spec.required_nodes->size(); ++i) {
    const auto& requirements = (*spec.required_nodes)[i].labels.requirements;
    // An empty term would match nothing.
    if (std::ranges::all_of(requirements, unmet)) continue;
    for (const Requirement& requirement : requirements) {
      if (!unmet(requirement)) continue;
      out.push_back({absl::StrCat("drop ", requirement.ToString(),
                                  " from the node affinity"),
                     [requirement, i](Pod&, PodSpec& edited) {
                       if (!edited.required_nodes) return;
                       std::erase(
                           (*edited.required_nodes)[i].labels.requirements,
                           requirement);
                     }});
    }
  }
}

// How to bring the pod's request for `name` down to `total`, in terms of what
// its author wrote. Empty if that would take a request below `smallest`.
std::string DescribeLowering(const PodSpec& spec, const Symbol& name,
                             int64_t total, int64_t smallest) {
  const int64_t overhead = spec.details.overhead.Get(name);
  const int64_t target = total - overhead;
  const auto from_to = [&](absl::string_view whose, int64_t from, int64_t to) {
    return to < smallest
               ? ""
               : absl::StrCat("lower the ", name.view(), " request", whose,
                              " from ", FormatAmount(name, from), " to ",
                              FormatAmount(name, to));
  };
  const int64_t now = spec.demand.requests.Get(name) - overhead;
  const auto peak =
      std::ranges::find(spec.details.init_peaks, name, &InitPeak::resource);
  if (peak == spec.details.init_peaks.end() || peak->with_sidecars <= target)
    return from_to("", now, target);
  if (peak->otherwise > target)
    return from_to(", of the containers and of each init container,", now,
                   target);
  return from_to(" of the init container " + peak->container.str(),
                 peak->request, peak->request - (peak->with_sidecars - target));
}

void ProposeForResources(const CompiledPod& incoming, const NodeState& state,
                         Changes& out) {
  const PodSpec& spec = incoming.spec();
  for (const auto& request : spec.demand.requests.Items()) {
    const Symbol& name = request.first;
    int64_t free = state.allocatable.Get(name) - state.used.requests.Get(name);
    if (free >= request.second) continue;
    if (name != CpuName() && free > kMebibyte) free -= free % kMebibyte;
    std::string text = DescribeLowering(
        spec, name, free,
        SmallestRequest(incoming.objects(), incoming.pod().ns, name));
    if (text.empty()) continue;
    out.push_back({std::move(text), [name, free](Pod&, PodSpec& edited) {
                     Resources& lowered = edited.demand.requests;
                     lowered.Add(name, free - lowered.Get(name));
                   }});
  }
  for (const HostPort& port : spec.ports) {
    out.push_back(
        {absl::StrCat("give up host port ", port.port),
         [port](Pod&, PodSpec& edited) { std::erase(edited.ports, port); }});
  }
}

void ProposeForPodRules(const PodSpec& spec, Changes& out) {
  for (const AffinityTerm& term : spec.terms) {
    if (term.type == AffinityTerm::Type::kPreferred) continue;
    const bool anti = term.type == AffinityTerm::Type::kRequiredAntiAffinity;
    out.push_back(
        {absl::StrCat("make the ", anti ? "anti-" : "", "affinity to ",
                      term.selector->ToString(), " by ",
                      term.topology_key.view(), " preferred, not required"),
         [term, anti](Pod&, PodSpec& edited) {
           AffinityTerm preferred = term;
           preferred.type = AffinityTerm::Type::kPreferred;
           preferred.weight = (anti ? -1 : 1) * static_cast<int>(kMaxScore);
           std::ranges::replace(edited.terms, term, preferred);
         }});
  }
  for (size_t i = 0; i < spec.spread.size(); ++i) {
    const SpreadConstraint& constraint = spec.spread[i];
    if (!constraint.required) continue;
    const std::string what =
        absl::StrCat("the spread over ", constraint.topology_key.view());
    out.push_back(
        {absl::StrCat("make ", what, " ScheduleAnyway"),
         [i](Pod&, PodSpec& edited) { edited.spread[i].required = false; }});
    out.push_back({absl::StrCat("raise maxSkew of ", what, " to ",
                                int64_t{constraint.max_skew} + 1),
                   [i](Pod&, PodSpec& edited) {
                     int32_t& skew = edited.spread[i].max_skew;
                     if (skew < std::numeric_limits<int32_t>::max()) ++skew;
                   }});
    if (constraint.min_domains > 1)
      out.push_back(
          {absl::StrCat("drop minDomains from ", what),
           [i](Pod&, PodSpec& edited) { edited.spread[i].min_domains = 1; }});
    if (!constraint.honor_taints)
      out.push_back({absl::StrCat("set nodeTaintsPolicy: Honor in ", what),
                     [i](Pod&, PodSpec& edited) {
                       edited.spread[i].honor_taints = true;
                     }});
  }
}

void ProposeForOwnRules(const CompiledPod& incoming, Changes& out) {
  if (!incoming.spec().own_rules) return;
  incoming.spec().own_rules->ForEachClause([&](const Clause& clause) {
    if (!incoming.Requires(clause)) return;
    out.push_back({absl::StrCat("drop the rule ", clause.source),
                   [source = clause.source](Pod&, PodSpec& edited) {
                     OwnRules rules = *edited.own_rules;
                     std::erase_if(rules.clauses, [&](const AnyClause& any) {
                       return AsClause(any).source == source;
                     });
                     edited.own_rules =
                         Interned<OwnRules>::Of(std::move(rules));
                   }});
  });
}

// The pods on other nodes of `node`'s domains that may repel the pod, or be
// repelled by it.
std::vector<const Pod*> RemoteBlockers(const CompiledPod& incoming,
                                       NodeId node) {
  const Index& index = incoming.index();
  const NodeSet here = NodeSet::Of(node);
  const size_t enough = kMaxRemoteMoves + index.nodes()[node].pods.size() + 1;
  absl::flat_hash_set<const Pod*> found;
  const auto collect = [&](const Neighbours& neighbours) {
    if (found.size() > kMaxRemoteMoves) return;
    for (const Pod* pod : neighbours.Around(node, enough)) {
      if (pod->node_name != index.nodes()[node].name) found.insert(pod);
    }
  };
  incoming.ForEachCounted([&](const Counted& counted) {
    if (counted.aim == Counted::Aim::kFew && incoming.Requires(counted))
      collect({index, {{counted.selector}}, counted.topology_key, &here});
  });
  for (const auto* term : index.terms().Repelling(incoming.pod(), here))
    collect({index, *term});
  if (found.size() > kMaxRemoteMoves) return {};
  return {found.begin(), found.end()};
}

}  // namespace

std::vector<Change> EditsFor(const CompiledPod& incoming, NodeId node) {
  Changes out;
  if (!incoming.pod().node_name.empty()) {
    out.push_back({"remove spec.nodeName",
                   [](Pod& pod, PodSpec&) { pod.node_name = Symbol(); }});
  }
  ProposeForTaints(incoming.spec(), incoming.node(node), out);
  ProposeForNodeAffinity(incoming, incoming.node(node), out);
  ProposeForResources(incoming, incoming.nodes()[node], out);
  ProposeForPodRules(incoming.spec(), out);
  ProposeForOwnRules(incoming, out);
  return out;
}

std::vector<Change> MovesFor(const CompiledPod& incoming, NodeId node) {
  std::vector<const Pod*> pods = RemoteBlockers(incoming, node);
  const std::vector<const Pod*>& local = incoming.nodes()[node].pods;
  pods.insert(pods.end(), local.begin(), local.end());
  std::erase_if(pods, [&](const Pod* pod) {
    return pod->spec->tied_to_node ||
           incoming.index().FindPod(pod->ns, pod->name) != pod;
  });
  // Sparing the small ones first leaves the fewest to move.
  std::ranges::sort(pods, {}, [](const Pod* pod) {
    const Resources& requests = pod->spec->demand.requests;
    return std::tuple(pod->terminating, requests.cpu, requests.memory,
                      pod->ns.view(), absl::string_view(pod->name));
  });
  Changes out;
  out.reserve(pods.size());
  for (const Pod* pod : pods) {
    out.push_back(
        {.text = absl::StrCat(
             pod->terminating ? "wait for " : "move ", pod->FullName(),
             pod->terminating ? " to leave " : " from ", pod->node_name.view()),
         .move = pod});
  }
  return out;
}

}  // namespace lodestone
