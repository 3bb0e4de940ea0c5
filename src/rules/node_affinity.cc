#include "rules/node_affinity.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "base/symbol.h"
#include "index/node_set.h"
#include "model/pod.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/evaluate.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

constexpr Cause kConflict = {.message = "pod affinity terms conflict",
                             .of_running_pod = "pod affinity terms conflict",
                             .of_whole_pod = true};
constexpr Cause kMismatch = {
    "node(s) didn't match Pod's node affinity/selector",
    "the node doesn't match Pod's node affinity/selector"};

// Empty if the node matches.
std::string DescribeMismatch(const NodeTerm& term, const Node& node) {
  if (term.labels.matches_nothing)
    return absl::StrCat("needs ", term.ToString());
  for (const Requirement& requirement : term.labels.requirements) {
    const Symbol* value = node.labels.Find(requirement.key);
    if (requirement.Accepts(value)) continue;
    return absl::StrCat(
        "needs ", requirement.ToString(), ", has ",
        value ? absl::StrCat(requirement.key.view(), "=", value->view())
              : absl::StrCat("no ", requirement.key.view(), " label"));
  }
  const Symbol name(node.name);
  for (const Requirement& requirement : term.names) {
    if (!requirement.Accepts(&name))
      return absl::StrCat("needs ", requirement.ToString());
  }
  return "";
}

// Whether every term asks for two different node names at once.
bool NamesConflict(const std::vector<NodeTerm>& terms) {
  return !terms.empty() && std::ranges::all_of(terms, [](const NodeTerm& term) {
    const Requirement* first = nullptr;
    for (const Requirement& name : term.names) {
      if (name.op != Requirement::Operator::kIn) continue;
      if (first && first->values != name.values) return true;
      first = &name;
    }
    return false;
  });
}

bool Applies(const CompiledPod& incoming) {
  return !incoming.spec().node_selector.requirements.empty() ||
         incoming.spec().required_nodes;
}

void Filter(const CompiledPod& incoming, Findings& findings) {
  const PodSpec& spec = incoming.spec();

  if (spec.required_nodes && NamesConflict(*spec.required_nodes)) {
    findings.Reject(findings.candidates(), {&kConflict}, Remedy::kNone,
                    [](NodeId) {
                      return "every node affinity term asks for two node names";
                    });
    return;
  }
  findings.Reject(
      findings.candidates() - incoming.AffineNodes(), {&kMismatch},
      Remedy::kNone, [&](NodeId id) {
        const Node& node = incoming.node(id);
        if (!spec.node_selector.Matches(node.labels)) {
          return "nodeSelector " +
                 DescribeMismatch(NodeTerm{.labels = spec.node_selector}, node);
        }
        return "node affinity " +
               lodestone::DescribeMismatch(*spec.required_nodes, node);
      });
}

void Split(const CompiledPod& incoming, NodeClasses& classes) {
  for (const auto& [weight, term] : incoming.spec().preferred_nodes)
    classes.Split(incoming.nodes().Matching(term));
}

void Score(const CompiledPod& incoming, const FeasibleNodes& feasible,
           absl::Span<int64_t> scores) {
  if (incoming.spec().preferred_nodes.empty()) return;
  for (const auto& [weight, term] : incoming.spec().preferred_nodes) {
    const NodeSet matching = incoming.nodes().Matching(term);
    for (size_t i = 0; i < feasible.size(); ++i) {
      if (matching.Contains(feasible[i])) scores[i] += weight;
    }
  }
  ScaleToHighest(scores);
}

}  // namespace

std::string DescribeMismatch(const std::vector<NodeTerm>& terms,
                             const Node& node) {
  if (terms.empty()) return "has no terms, so matches no node";
  return absl::StrJoin(terms, "; or ",
                       [&](std::string* out, const NodeTerm& term) {
                         out->append(DescribeMismatch(term, node));
                       });
}

const Rule kNodeAffinity = {.name = "NodeAffinity",
                            .applies = Applies,
                            .filter = Filter,
                            .picks_daemon_nodes = true,
                            .kubelet_checks = true,
                            .score = Score,
                            .split = Split,
                            .default_weight = 2};

}  // namespace lodestone
