#include "scheduler/failure.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "rules/dynamic_resources.h"
#include "rules/framework/claims.h"
#include "rules/framework/counted.h"
#include "rules/framework/first_reasons.h"

namespace lodestone {
namespace {

// For how many nodes it is worked out what would still be in the way with every
// lesser pod gone. The others keep the reason that they have now.
constexpr int kMaxEmptiedNodes = 200;

// Blaming them takes lifting them all, for each node.
constexpr size_t kMaxHoldsBlamed = 16;

// Nodes by kube-scheduler's text.
class Tally {
 public:
  void Add(const std::string& text, size_t nodes) {
    if (nodes > 0) counts_[text] += nodes;
  }

  void Add(const FirstReason& group, size_t nodes) {
    for (const Reason& reason : group.reasons) Add(reason.Message(), nodes);
  }

  std::string ToString() const {
    std::vector<std::string> entries;
    for (const auto& [text, count] : counts_)
      entries.push_back(absl::StrCat(count, " ", text));
    std::ranges::sort(entries);
    return absl::StrJoin(entries, ", ");
  }

 private:
  absl::flat_hash_map<std::string, size_t> counts_;
};

// kube-scheduler runs no filter on the nodes that the pod's affinity rules out
// by name, as a DaemonSet's does.
NodeSet NamedNodes(const CompiledPod& incoming) {
  const auto& terms = incoming.spec().required_nodes;
  if (!terms || terms->empty()) return incoming.nodes().all();
  NodeSet named;
  for (const NodeTerm& term : *terms) {
    NodeTerm names{.names = term.names};
    std::erase_if(names.names, [](const Requirement& name) {
      return name.op != Requirement::Operator::kIn;
    });
    if (names.names.empty()) return incoming.nodes().all();
    named |= incoming.nodes().Matching(names);
  }
  return named;
}

// Why evicting pods helps on none of the nodes.
Tally TallyOfPreemption(Decision& decision,
                        const std::vector<FirstReason>& groups) {
  Index& index = decision.index();
  const auto is_lesser = [&](const Pod* pod) {
    return pod->spec->priority < decision.incoming().spec().priority;
  };
  const bool any_lesser =
      index.HasPodBelow(decision.incoming().spec().priority);
  Tally tally;
  size_t hopeless = index.nodes().size();
  size_t without_victims = 0;
  int emptied = 0;
  for (const FirstReason& group : groups) {
    if (group.remedy == Remedy::kNone) continue;
    hopeless -= group.nodes.size();
    size_t unchanged = 0;
    for (const NodeId node : group.nodes) {
      if (!any_lesser ||
          std::ranges::none_of(index.nodes()[node].pods, is_lesser)) {
        ++without_victims;
      } else if (++emptied > kMaxEmptiedNodes || index.OutOfTime()) {
        ++unchanged;
      } else {
        const Savepoint without(index);
        for (const Pod* pod : std::vector(index.nodes()[node].pods)) {
          if (is_lesser(pod)) index.Lift(*pod);
        }
        for (const FirstReason& left : FirstReasons(
                 index.held().size() > kMaxHoldsBlamed
                     ? decision.Check(AllRules(), NodeSet::Of(node))
                     : decision.Explain(AllRules(), NodeSet::Of(node))))
          tally.Add(left, 1);
      }
    }
    tally.Add(group, unchanged);
  }
  tally.Add("Preemption is not helpful for scheduling", hopeless);
  tally.Add("No preemption victims found for incoming pod", without_victims);
  return tally;
}

// False only where it is certain that no number of nodes makes the gang whole.
bool MayNodesHelp(const Index& index, const Gang& gang,
                  const GangShortfall& shortfall) {
  const Pod& member = *shortfall.member;
  if (!member.spec->pinned_node.empty() ||
      std::ranges::any_of(shortfall.reasons, [](const Reason& reason) {
        return reason.cause->of_whole_pod;
      }))
    return false;
  // The members must share one domain, and their own rule lets fewer into it.
  bool is_too_many = false;
  ForEachCounted(*member.spec, [&](const Counted& counted) {
    if (counted.aim != Counted::Aim::kFew ||
        !counted.RequiredAt(absl::InfiniteDuration()) ||
        gang.required_key().empty() ||
        counted.topology_key != gang.required_key() ||
        gang.MayLeaveDomain(member))
      return;
    const auto counted_members =
        std::ranges::count_if(gang.waiting, [&](const PodPtr& pod) {
          return pod->spec == member.spec &&
                 index.objects().Selects(*counted.selector, *pod);
        });
    is_too_many |= counted_members - (std::ssize(gang.waiting) - gang.needed) >
                   std::max(counted.most, 1);
  });
  return !is_too_many;
}

Failure NotJudged(const std::vector<Reason>& reasons) {
  const bool unlisted = std::ranges::all_of(reasons, IsAboutUnlistedKind);
  const std::string what =
      absl::StrJoin(reasons, "; ", [](std::string* out, const Reason& reason) {
        out->append(reason.Message());
      });
  return {.reason = "SchedulerError",
          .message =
              unlisted ? absl::StrCat("Lodestone cannot place the pod, as ",
                                      what, ". Let it list and watch them.")
                       : absl::StrCat(
                             "Lodestone cannot judge ", what,
                             ". Recreate the pod with the schedulerName "
                             "default-scheduler, and with the label "
                             "lodestone.scheduling/scheduler=default-scheduler "
                             "if its namespace has opted in.")};
}

}  // namespace

bool Failure::Outdates(const Failure& earlier, const Index& index) const {
  if (earlier.holder && message != earlier.message &&
      !index.FindPod(earlier.holder->ns, earlier.holder->name))
    return true;
  if (reason != earlier.reason || count > earlier.count) return true;
  if (causes.empty() || earlier.causes.empty())
    return message != earlier.message;
  return std::ranges::any_of(earlier.causes,
                             [&](const Reason& cause) {
                               return std::ranges::count(causes, cause) == 0;
                             }) ||
         std::ranges::any_of(causes, [&](const Reason& cause) {
           return cause.cause == &kRoomIsHeld &&
                  std::ranges::count(earlier.causes, cause) == 0;
         });
}

Failure DescribeFailure(const Decider& decide, const Gang& gang,
                        const Plan& plan) {
  if (gang.obstacle == Gang::Obstacle::kNotJudged)
    return {"SchedulerError", gang.why};
  if (!plan.shortfall) return {"WaitingForGang", gang.why, {"Gang"}};
  const GangShortfall& shortfall = *plan.shortfall;
  if (shortfall.is_unjudged)
    return DescribeFailure(decide, *shortfall.member, {}, /*in_full=*/true);
  return {MayNodesHelp(decide.index, gang, shortfall) ? "Unschedulable"
                                                      : "GangCannotFit",
          shortfall.ToString(/*discreet=*/true),
          {"Gang"},
          shortfall.reasons,
          shortfall.taken,
          shortfall.holder};
}

Failure DescribeFailure(const Decider& decide, const Pod& pod, const Plan& plan,
                        bool in_full) {
  Decision decision = decide(pod);
  const CompiledPod& incoming = decision.incoming();
  const NodeSet& all = incoming.nodes().all();
  if (WaitsForDeviceClaim(incoming.objects(), incoming.pod())) return {};
  if (all.empty())
    return {"Unschedulable", "no nodes available to schedule pods"};
  const NodeSet named = NamedNodes(incoming);
  // A pod that has a node coming need not be told for whom others are held.
  const Findings findings =
      plan.action == Plan::Action::kNothing
          ? decision.Explain(AllRules(), named.empty() ? all : named)
          : decision.Check(AllRules(), named.empty() ? all : named);
  const auto of_pod = std::ranges::find_if(
      findings.rejections(), [](const Findings::Rejection& rejection) {
        return rejection.reason.cause->of_whole_pod;
      });
  const bool refused_whole = of_pod != findings.rejections().end();
  if (!findings.passed().empty())
    return NotJudged(findings.UnjudgedOn(findings.passed()));
  if (!refused_whole && (findings.candidates() - findings.Unjudged()).empty())
    return NotJudged(findings.UnjudgedOn(all));

  Failure failure{.reason = "Unschedulable",
                  .causes = findings.Reasons(),
                  .count = std::ssize(all)};
  const std::vector<FirstReason> groups = refused_whole || named.empty()
                                              ? std::vector<FirstReason>()
                                              : FirstReasons(findings);
  Tally tally;
  tally.Add("node(s) didn't satisfy plugin(s) [NodeAffinity]",
            (all - named).size());
  for (const FirstReason& group : groups) {
    tally.Add(group, group.nodes.size());
    if (std::ranges::count(failure.rules, group.rule->name) == 0)
      failure.rules.push_back(group.rule->name);
  }
  if (refused_whole) failure.rules = {of_pod->rule->name};
  const std::string none =
      absl::StrCat("0/", all.size(), " nodes are available: ");
  failure.message = absl::StrCat(
      none, refused_whole ? of_pod->reason.Message() : tally.ToString(), ".");
  if (!incoming.spec().may_preempt) {
    failure.message +=
        " preemption: not eligible due to preemptionPolicy=Never.";
  } else if (plan.action == Plan::Action::kAwaitVictims) {
    failure.message +=
        " preemption: not eligible due to a terminating pod on the nominated "
        "node.";
  } else if (plan.action == Plan::Action::kEvict &&
             incoming.features().IsAtLeast(37)) {
    absl::StrAppend(&failure.message,
                    " preemption: found a potential placement for pod on node ",
                    plan.assignments.front().node.view(), ", preempting ",
                    plan.Victims().size(), " victims");
  } else if (plan.action == Plan::Action::kNothing && in_full) {
    absl::StrAppend(&failure.message, " preemption: ", none,
                    TallyOfPreemption(decision, groups).ToString(), ".");
  }
  return failure;
}

}  // namespace lodestone
