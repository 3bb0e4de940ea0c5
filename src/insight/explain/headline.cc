#include "insight/explain/headline.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/counts.h"
#include "insight/explain/near_misses.h"
#include "insight/explain/node_state.h"
#include "model/resources.h"
#include "rules/node_affinity.h"
#include "rules/node_resources_fit.h"
#include "rules/node_unschedulable.h"
#include "rules/taint_toleration.h"
#include "workloads/caveats.h"

namespace lodestone {
namespace {

using Failure = Explanation::Failure;

constexpr int kMaxHints = 6;

bool IsOfTaints(const Failure& failure) {
  return failure.rule == &kTaintToleration ||
         failure.rule == &kNodeUnschedulable;
}

class Headline {
 public:
  Headline(Decision& decision, Rules rules, const Explanation& explanation)
      : decision_(decision),
        spec_(decision.incoming().spec()),
        nodes_(decision.incoming().nodes()),
        rules_(rules),
        failures_(explanation.failures()),
        left_(explanation.findings().candidates()) {}

  std::string Find() {
    if (nodes_.size() == 0) return "The cluster has no node.";
    if (std::string text = OfMissingNode(); !text.empty()) return text;
    // A DaemonSet's pod may have no candidate.
    if (left_.empty()) return "";
    for (const Failure& failure : failures_) {
      if (failure.reason.cause->of_whole_pod) return OfWholePod(failure);
    }
    for (const bool by_affinity : {true, false}) {
      for (const Failure& failure : failures_) {
        if (failure.resolvable || IsOfTaints(failure) ||
            failure.rule == &kNodeResourcesFit ||
            (failure.rule == &kNodeAffinity) != by_affinity)
          continue;
        if (Covers(failure))
          return by_affinity ? OfAffinity(failure) : OfRule(failure);
        left_ -= failure.nodes;
      }
    }
    for (const Failure& failure : failures_) {
      if (IsOfTaints(failure)) closed_ |= failure.nodes & left_;
    }
    if ((left_ - closed_).empty()) return OfClosedNodes();
    left_ -= closed_;
    return OfRoom();
  }

  // After Find(): about the nodes that it would use, if they were open.
  void AddStates(v1::Summary& summary) const {
    // By taint: the first of its nodes, and how many there are.
    std::map<std::pair<KnownTaint::Meaning, Symbol>, std::pair<NodeId, int64_t>>
        groups;
    for (const NodeId node : nodes_.ByName(closed_)) {
      const Closure closure = Closure::Of(spec_, *nodes_[node].node);
      if (closure.known)
        ++groups
              .try_emplace({closure.known->meaning, closure.taint.key}, node, 0)
              .first->second.second;
    }
    for (const auto& [taint, group] : groups) {
      const auto [id, count] = group;
      const Node& node = *nodes_[id].node;
      const Closure closure = Closure::Of(spec_, node);
      const std::string background = closure.Background(node);
      // Every cluster has a control plane, which matters only if that is all.
      if (background.empty() ||
          (taint.first >= KnownTaint::Meaning::kControlPlane &&
           (left_ != closed_ || groups.size() > 1)))
        continue;
      summary.add_hints(
          closed_.size() == 1 && left_ == closed_
              ? background
              : absl::StrCat(
                    node.name, " ", closure.State(),
                    count > 1
                        ? absl::StrCat(", like ", Several(count - 1, "other"))
                        : "",
                    ". ", background));
    }
  }

 private:
  bool Covers(const Failure& failure) const {
    return (left_ - failure.nodes).empty();
  }
  const std::string& NameOf(NodeId node) const {
    return nodes_[node].node->name;
  }
  std::string AllLeft() const {
    return left_.size() == 2
               ? "both nodes"
               : "all " + Several(static_cast<int64_t>(left_.size()), "node");
  }
  NodeId First() const { return nodes_.ByName(left_, 1).front(); }

  std::string DetailOf(const Failure& failure, NodeId node) const {
    const std::string detail =
        decision_.Explain(rules_, NodeSet::Of(node), Details::kKeep)
            .DetailOf(failure.reason, node);
    return detail.empty() ? std::string(absl::StripPrefix(
                                failure.reason.Message(), "node(s) "))
                          : detail;
  }

  std::string OfMissingNode() const {
    const Symbol& named = decision_.incoming().pod().node_name;
    const Symbol& node = named.empty() ? spec_.pinned_node : named;
    if (node.empty() || nodes_.Find(node.view()) ||
        (named.empty() &&
         !nodes_
              .Matching(LabelSelector{
                  .requirements = {{.key = HostnameKey(), .values = {node}}}})
              .empty()))
      return "";
    return absl::StrCat("It is pinned to the node ", node.view(),
                        ", which does not exist.");
  }

  std::string OfWholePod(const Failure& failure) const {
    return AsSentence(DetailOf(failure, First()));
  }

  std::string OfAffinity(const Failure& failure) const {
    std::vector<Requirement> all = spec_.node_selector.requirements;
    if (spec_.required_nodes && spec_.required_nodes->size() == 1) {
      const auto& more = spec_.required_nodes->front().labels.requirements;
      all.insert(all.end(), more.begin(), more.end());
    }
    for (const Requirement& requirement : all) {
      if (nodes_.Matching(LabelSelector{.requirements = {requirement}}).empty())
        return absl::StrCat("It needs ", requirement.ToString(),
                            ", and no node meets that.");
    }
    return left_.size() == 1
               ? OfRule(failure)
               : "No node meets all of its nodeSelector and node affinity.";
  }

  std::string OfRule(const Failure& failure) const {
    const NodeId node = First();
    const std::string where =
        left_.size() == 1
            ? absl::StrCat(NameOf(node), ", the only node that it may use:")
            : absl::StrCat(AllLeft(), " that it may use. On ", NameOf(node),
                           ":");
    return AsSentence(absl::StrCat(failure.rule->name, " keeps it off ", where,
                                   " ", DetailOf(failure, node)));
  }

  // The node that is nearest to being of use stands for all.
  std::string OfClosedNodes() const {
    const NodeId closest =
        std::ranges::min(nodes_.ByName(left_), {}, [&](NodeId id) {
          const Node& node = *nodes_[id].node;
          return std::pair(
              NodeIs(KnownTaint::Meaning::kControlPlane, node),
              std::ranges::count_if(failures_, [&](const Failure& failure) {
                return failure.nodes.Contains(id);
              }));
        });
    const std::string state = Closure::Of(spec_, *nodes_[closest].node).State();
    if (left_.size() == 1)
      return absl::StrCat("The only node that it could use, ", NameOf(closest),
                          ", ", state, ".");
    return AsSentence(absl::StrCat(
        AllLeft(), " that it could use are closed to it: ", NameOf(closest),
        ", for one, ", state));
  }

  std::string OfResource(const Symbol& resource) const {
    const std::vector<NodeId> nodes = nodes_.ByName(left_);
    const auto size = [&](NodeId node) {
      return nodes_[node].allocatable.Get(resource);
    };
    const auto free = [&](NodeId node) {
      return std::max<int64_t>(
          size(node) - nodes_[node].used.requests.Get(resource), 0);
    };
    const int64_t request = spec_.demand.requests.Get(resource);
    const std::string amount =
        absl::StrCat(resource.view(), " ", FormatAmount(resource, request));
    const NodeId largest = std::ranges::max(nodes, {}, size);
    if (size(largest) == 0)
      return absl::StrCat("No node that it may use has any ", resource.view(),
                          " to give.");
    if (size(largest) < request)
      return absl::StrCat("No node that it may use is this large: it needs ",
                          amount, ", and the largest, ", NameOf(largest),
                          ", has ", FormatAmount(resource, size(largest)), ".");
    const NodeId roomiest = std::ranges::max(nodes, {}, free);
    return absl::StrCat(
        "No node that it may use has ", amount, " free",
        free(roomiest) == 0
            ? ""
            : absl::StrCat("; the most is ",
                           FormatAmount(resource, free(roomiest)), ", on ",
                           NameOf(roomiest)),
        ".");
  }

  std::string OfRoom() const {
    const Failure& widest = *std::ranges::max_element(
        failures_, {},
        [&](const Failure& failure) { return (failure.nodes & left_).size(); });
    if (!Covers(widest))
      return AsSentence(absl::StrCat(
          "The ", Several(static_cast<int64_t>(left_.size()), "node"),
          " that it may use fail for more than one reason, most of all: ",
          absl::StripPrefix(widest.reason.Message(), "node(s) ")));
    return widest.rule == &kNodeResourcesFit && !widest.reason.operand.empty()
               ? OfResource(widest.reason.operand)
               : OfRule(widest);
  }

  Decision& decision_;
  const PodSpec& spec_;
  const NodeTable& nodes_;
  const Rules rules_;
  const std::vector<Failure>& failures_;
  // The nodes that have not been ruled out, and those that taints have.
  NodeSet left_;
  NodeSet closed_;
};

void AddUnavailableDevices(const CompiledPod& incoming, v1::Summary& summary) {
  for (const auto& [resource, amount] :
       incoming.spec().demand.requests.extended) {
    NodeSet nodes;
    for (const NodeId node : incoming.AffineNodes())
      nodes.Set(node, std::ranges::count(incoming.node(node).unavailable,
                                         resource) > 0);
    if (nodes.empty()) continue;
    summary.add_hints(absl::StrCat(
        incoming.node(incoming.nodes().ByName(nodes, 1).front()).name,
        " lists ", resource.view(), ", but none is allocatable",
        nodes.size() > 1
            ? ", like " +
                  Several(static_cast<int64_t>(nodes.size() - 1), "other")
            : "",
        ". Its device plugin is down there, or finds the devices unhealthy."));
  }
}

}  // namespace

void WriteHeadline(Decision& decision, Rules rules,
                   const Explanation& explanation, bool hints,
                   v1::Summary& summary) {
  Headline headline(decision, rules, explanation);
  summary.set_headline(headline.Find());
  if (!hints) return;
  for (std::string& sentence : FindNearMisses(decision.incoming()))
    summary.add_hints(std::move(sentence));
  AddUnavailableDevices(decision.incoming(), summary);
  headline.AddStates(summary);
  while (summary.hints_size() > kMaxHints)
    summary.mutable_hints()->RemoveLast();
}

}  // namespace lodestone
