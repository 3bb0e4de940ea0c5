#include "insight/advice/changes.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "base/interned.h"
#include "base/symbol.h"
#include "index/index.h"
#include "index/node_table.h"
#include "insight/advice/node_changes.h"
#include "insight/advice/requests.h"
#include "insight/advice/slips.h"
#include "insight/platform.h"
#include "k8s/admission.pb.h"
#include "kube/stored.h"
#include "model/node.h"
#include "model/own_rules.h"
#include "model/resources.h"
#include "model/selector.h"
#include "model/spread.h"
#include "rules/framework/counted.h"
#include "rules/framework/neighbours.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

using Changes = std::vector<Change>;

constexpr int64_t kMebibyte = 1 << 20;
// More pods than this in the way, on other nodes, are no small change.
constexpr size_t kMaxRemoteMoves = 8;

Change Loosen(std::string text, PodEdit edit) {
  return {.text = std::move(text), .edit = std::move(edit)};
}

// A pod's image needs its platform, and its data may need its one node.
bool MayDrop(const Requirement& requirement) {
  return !IsPlatformKey(requirement.key) &&
         (requirement.key != HostnameKey() ||
          requirement.op != Requirement::Operator::kIn ||
          requirement.values.size() > 1);
}

// `change` puts another requirement in the place of this one, or else none.
void ProposeForRequirement(
    const NodeTable& nodes, const Requirement& requirement,
    absl::string_view where, bool may_drop,
    std::function<void(PodSpec&, const std::optional<Requirement>&)> change,
    Changes& out) {
  const std::optional<Requirement> meant = FindMeant(requirement, nodes);
  const PodEdit edit = [change = std::move(change), meant](PodSpec& spec) {
    change(spec, meant);
  };
  if (meant) {
    out.push_back({Change::Sort::kCorrect,
                   absl::StrCat("change ", requirement.ToString(), " to ",
                                meant->ToString(), " in the ", where),
                   edit});
  } else if (may_drop && MayDrop(requirement)) {
    out.push_back(Loosen(
        absl::StrCat("drop ", requirement.ToString(), " from the ", where),
        edit));
  }
}

void ReplaceRequirement(const Requirement& old,
                        const std::optional<Requirement>& by,
                        LabelSelector& selector) {
  if (std::erase(selector.requirements, old) > 0 && by)
    selector.requirements.push_back(*by);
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
    ProposeForRequirement(
        incoming.nodes(), requirement, "nodeSelector", /*may_drop=*/true,
        [requirement](PodSpec& edited, const auto& by) {
          ReplaceRequirement(requirement, by, edited.node_selector);
        },
        out);
  }

  if (!spec.required_nodes || spec.tied_to_node) return;
  if (std::ranges::all_of(*spec.required_nodes, [](const NodeTerm& term) {
        return term.names.empty() &&
               std::ranges::all_of(term.labels.requirements, MayDrop);
      }))
    out.push_back(
        Loosen("drop the required node affinity",
               [](PodSpec& edited) { edited.required_nodes.reset(); }));
  for (size_t i = 0; i < spec.required_nodes->size(); ++i) {
    const auto& requirements = (*spec.required_nodes)[i].labels.requirements;
    // An empty term would match nothing.
    const bool may_drop = !std::ranges::all_of(requirements, unmet);
    for (const Requirement& requirement : requirements) {
      if (!unmet(requirement)) continue;
      ProposeForRequirement(
          incoming.nodes(), requirement, "node affinity", may_drop,
          [requirement, i](PodSpec& edited, const auto& by) {
            if (edited.required_nodes && i < edited.required_nodes->size())
              ReplaceRequirement(requirement, by,
                                 (*edited.required_nodes)[i].labels);
          },
          out);
    }
  }
}

void ProposeForResources(const CompiledPod& incoming, const NodeState& state,
                         Changes& out) {
  const PodSpec& spec = incoming.spec();
  for (const auto& [name, request] : spec.demand.requests.Items()) {
    int64_t free = state.allocatable.Get(name) - state.used.requests.Get(name);
    if (free >= request) continue;
    if (name != CpuName() && free > kMebibyte) free -= free % kMebibyte;
    if (std::optional<Change> change = LowerRequest(incoming, name, free))
      out.push_back(*std::move(change));
  }
  for (const HostPort& port : spec.ports)
    out.push_back(
        Loosen(absl::StrCat("give up host port ", port.port),
               [port](PodSpec& edited) { std::erase(edited.ports, port); }));
}

void ProposeForPodRules(const PodSpec& spec, Changes& out) {
  for (const AffinityTerm& term : spec.terms) {
    if (term.type == AffinityTerm::Type::kPreferred) continue;
    const bool anti = term.type == AffinityTerm::Type::kRequiredAntiAffinity;
    AffinityTerm preferred = term;
    preferred.type = AffinityTerm::Type::kPreferred;
    preferred.weight = (anti ? -1 : 1) * static_cast<int>(kMaxScore);
    out.push_back(Loosen(
        absl::StrCat("make the ", anti ? "anti-" : "", "affinity to ",
                     term.selector->ToString(), " by ",
                     term.topology_key.view(), " preferred, not required"),
        [term, preferred](PodSpec& edited) {
          std::ranges::replace(edited.terms, term, preferred);
        }));
  }
  for (const SpreadConstraint& constraint : spec.spread) {
    if (!constraint.required) continue;
    const auto loosen = [&](std::string text, void (*edit)(SpreadConstraint&)) {
      out.push_back(Loosen(std::move(text), [key = constraint.topology_key,
                                             edit](PodSpec& edited) {
        for (SpreadConstraint& each : edited.spread) {
          if (each.required && each.topology_key == key) edit(each);
        }
      }));
    };
    const std::string what =
        absl::StrCat("the spread over ", constraint.topology_key.view());
    loosen(absl::StrCat("make ", what, " ScheduleAnyway"),
           [](SpreadConstraint& each) { each.required = false; });
    if (constraint.max_skew < std::numeric_limits<int32_t>::max())
      loosen(absl::StrCat("raise maxSkew of ", what, " to ",
                          constraint.max_skew + 1),
             [](SpreadConstraint& each) {
               each.max_skew +=
                   each.max_skew < std::numeric_limits<int32_t>::max() ? 1 : 0;
             });
    if (constraint.min_domains > 1)
      loosen("drop minDomains from " + what,
             [](SpreadConstraint& each) { each.min_domains = 1; });
    if (!constraint.honor_taints)
      loosen("set nodeTaintsPolicy: Honor in " + what,
             [](SpreadConstraint& each) { each.honor_taints = true; });
  }
}

void ProposeForOwnRules(const CompiledPod& incoming, Changes& out) {
  if (!incoming.spec().own_rules) return;
  incoming.spec().own_rules->ForEachClause([&](const Clause& clause) {
    if (!incoming.Requires(clause)) return;
    out.push_back(
        Loosen(absl::StrCat("drop the rule ", clause.source),
               [source = clause.source](PodSpec& edited) {
                 if (!edited.own_rules) return;
                 OwnRules rules = *edited.own_rules;
                 std::erase_if(rules.clauses, [&](const AnyClause& any) {
                   return AsClause(any).source == source;
                 });
                 edited.own_rules = Interned<OwnRules>::Of(std::move(rules));
               }));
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

std::vector<Change> ChangesFor(const View& view, const CompiledPod& incoming,
                               NodeId node) {
  Changes out;
  ProposeForNode(view, incoming, node, out);
  ProposeForNodeAffinity(incoming, incoming.node(node), out);
  ProposeForResources(incoming, incoming.nodes()[node], out);
  ProposeForPodRules(incoming.spec(), out);
  ProposeForOwnRules(incoming, out);
  std::ranges::stable_sort(out, std::greater(), &Change::sort);
  return out;
}

std::vector<PodPtr> PodsInTheWay(const CompiledPod& incoming, NodeId node) {
  std::vector<const Pod*> near = RemoteBlockers(incoming, node);
  const std::vector<const Pod*>& local = incoming.nodes()[node].pods;
  near.insert(near.end(), local.begin(), local.end());
  std::vector<PodPtr> pods;
  for (const Pod* pod : near) {
    const ObjectPtr& stored =
        incoming.objects().Get(Kind::kPod, pod->ns, pod->name);
    if (stored.get() == pod)
      pods.push_back(std::static_pointer_cast<const Pod>(stored));
  }
  // Sparing the small ones first leaves the fewest to move.
  std::ranges::sort(pods, {}, [](const PodPtr& pod) {
    const Resources& requests = pod->spec->demand.requests;
    return std::tuple(pod->terminating, requests.cpu, requests.memory,
                      pod->ns.view(), absl::string_view(pod->name));
  });
  return pods;
}

}  // namespace lodestone
