#include "insight/concessions.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"

namespace lodestone {
namespace {

using Concessions = std::vector<Concession>;

constexpr int64_t kMebibyte = 1 << 20;
// More pods than this in the way, on other nodes, are no small change.
constexpr size_t kMaxRemoteMoves = 8;

void ConcedeTaints(const PodSpec& spec, const Node& node, Concessions& out) {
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
    if (!taint.KeepsPodsOff() || Tolerates(spec.tolerations, taint) ||
        (node.unschedulable && taint == cordon)) {
      continue;
    }
    out.push_back({"tolerate " + taint.ToString(), tolerate(taint)});
  }
}

void ConcedeNodeAffinity(const PodSpec& spec, const Node& node,
                         Concessions& out) {
  const auto unmet = [&](const Requirement& requirement) {
    return !requirement.Accepts(node.labels.Find(requirement.key));
  };
  for (const Requirement& requirement : spec.node_selector.requirements) {
    if (!unmet(requirement)) continue;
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

void ConcedeResources(const PodSpec& spec, const NodeState& state,
                      Concessions& out) {
  const Resources& requests = spec.demand.requests;
  std::vector<Symbol> names = {CpuName(), MemoryName(), EphemeralStorageName()};
  for (const auto& [name, amount] : requests.extended) names.push_back(name);
  for (const Symbol& name : names) {
    int64_t free = state.allocatable.Get(name) - state.used.requests.Get(name);
    if (free <= 0 || free >= requests.Get(name)) continue;
    if (name != CpuName() && free > kMebibyte) free -= free % kMebibyte;
    out.push_back({absl::StrCat("lower the ", name.view(), " request from ",
                                FormatAmount(name, requests.Get(name)), " to ",
                                FormatAmount(name, free)),
                   [name, free](Pod&, PodSpec& edited) {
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

void ConcedePodRules(const PodSpec& spec, Concessions& out) {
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
  }
}

void ConcedeOwnRules(const Subject& subject, Concessions& out) {
  if (!subject.spec().own_rules) return;
  subject.spec().own_rules->ForEachClause([&](const Clause& clause) {
    if (!clause.RequiredAt(subject.age())) return;
    out.push_back(
        {absl::StrCat("drop the rule ", clause.source),
         [source = clause.source](Pod&, PodSpec& edited) {
           OwnRules rules = *edited.own_rules;
           const auto drop = [&](auto&... lists) {
             (std::erase_if(
                  lists, [&](const Clause& c) { return c.source == source; }),
              ...);
           };
           drop(rules.host_labels, rules.containers, rules.max_per_domain,
                rules.affinity, rules.versions, rules.spread);
           edited.own_rules = Interned<OwnRules>::Of(std::move(rules));
         }});
  });
}

// The pods on other nodes of `node`'s domains that may repel the subject, or be
// repelled by it.
std::vector<const Pod*> RemoteBlockers(const Subject& subject, NodeId node) {
  std::vector<const Pod*> found;
  const auto collect = [&](const NodeTally& tally, const Symbol& key,
                           absl::FunctionRef<bool(const Pod&)> blocks) {
    const Topology& topology = subject.nodes().topology(key);
    const DomainId domain = topology.DomainOf(node);
    if (domain == kNoDomain) return;
    for (const auto& [host, count] : tally) {
      if (found.size() > kMaxRemoteMoves) return;
      if (host == node || topology.DomainOf(host) != domain) continue;
      for (const Pod* pod : subject.nodes()[host].pods) {
        if (blocks(*pod) && std::ranges::count(found, pod) == 0) {
          found.push_back(pod);
        }
      }
    }
  };
  const auto collect_matching = [&](const SelectorRef& selector,
                                    const Symbol& key) {
    collect(subject.index.Count({{selector}}), key,
            [&](const Pod& pod) { return subject.Selects(selector, pod); });
  };
  constexpr auto kAnti = AffinityTerm::Type::kRequiredAntiAffinity;
  for (const AffinityTerm& term : subject.spec().terms) {
    if (term.type == kAnti) collect_matching(term.selector, term.topology_key);
  }
  if (const auto& own = subject.spec().own_rules) {
    for (const CountRule& rule : own->max_per_domain) {
      collect_matching(rule.selector, rule.topology_key);
    }
  }
  for (const auto* entry : subject.index.TermsMatching(subject.pod)) {
    if (entry->first.type != kAnti) continue;
    collect(entry->second, entry->first.topology_key, [&](const Pod& pod) {
      return std::ranges::count(pod.spec->terms, entry->first) > 0;
    });
  }
  if (found.size() > kMaxRemoteMoves) found.clear();
  return found;
}

}  // namespace

std::vector<Concession> EditsFor(const Subject& subject, NodeId node) {
  Concessions out;
  if (!subject.pod.node_name.empty()) {
    out.push_back({"remove spec.nodeName",
                   [](Pod& pod, PodSpec&) { pod.node_name = Symbol(); }});
  }
  ConcedeTaints(subject.spec(), subject.node(node), out);
  ConcedeNodeAffinity(subject.spec(), subject.node(node), out);
  ConcedeResources(subject.spec(), subject.nodes()[node], out);
  ConcedePodRules(subject.spec(), out);
  ConcedeOwnRules(subject, out);
  return out;
}

std::vector<Concession> MovesFor(const Subject& subject, NodeId node) {
  std::vector<const Pod*> pods = RemoteBlockers(subject, node);
  const std::vector<const Pod*>& local = subject.nodes()[node].pods;
  pods.insert(pods.end(), local.begin(), local.end());
  std::erase_if(pods, [&](const Pod* pod) {
    return pod->spec->tied_to_node ||
           subject.index.FindPod(pod->ns, pod->name) != pod;
  });
  // Sparing the small ones first leaves the fewest to move.
  std::ranges::sort(pods, {}, [](const Pod* pod) {
    const Resources& requests = pod->spec->demand.requests;
    return std::tuple(pod->terminating, requests.cpu, requests.memory,
                      pod->ns.view(), absl::string_view(pod->name));
  });
  Concessions out;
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
