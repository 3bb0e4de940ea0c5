#include "insight/capacity/outages.h"

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/counts.h"
#include "base/status_macros.h"
#include "index/savepoint.h"
#include "insight/audit/violations.h"
#include "insight/outcome.h"
#include "insight/simulate/evictions.h"
#include "insight/simulate/node_edits.h"
#include "insight/simulate/replacer.h"

namespace lodestone {
namespace {

using Outage = v1::SimulateResponse::Outage;

void WriteLosses(const Replacer& replacer, Outage& outage) {
  // Pods that are left without a node come first.
  std::map<std::pair<bool, std::string>, Outage::Loss> losses;
  for (const auto& [pod, eviction] : replacer.evicted()) {
    if (!eviction->new_node_name().empty()) continue;
    Outage::Loss& loss = losses[{!eviction->replaced(), WorkloadOf(*pod)}];
    loss.set_pod_count(loss.pod_count() + 1);
    if (loss.pod_count() > 1) continue;
    loss.set_subject(WorkloadOf(*pod));
    loss.set_replaced(eviction->replaced());
    loss.set_why(eviction->why_not().empty() ? "the pod has no controller"
                                             : eviction->why_not());
  }
  outage.set_evicted_count(static_cast<int>(replacer.evicted().size()));
  outage.set_survivable(losses.empty() || !losses.begin()->second.replaced());
  for (auto& [key, loss] : losses) *outage.add_losses() = std::move(loss);
}

OutageOutcome OutcomeOfOutage(const Outage& outage, const Caveats& caveats) {
  if (!outage.survivable()) return OutageOutcome::kNotSurvived;
  if (!outage.losses().empty()) return OutageOutcome::kLosesPods;
  return caveats.all_judged() ? OutageOutcome::kSurvived
                              : OutageOutcome::kNotJudged;
}

absl::Status Fail(const NodeSet& nodes, View& view, const NodeAdder& add_nodes,
                  Caveats& caveats, Outage& outage) {
  const Savepoint down(view.index());
  EditNodes(view.index(), nodes, SetUnreachable);
  v1::SimulateResponse details;
  Replacer replacer(view, caveats, details, add_nodes);
  RETURN_IF_ERROR(Evict({.failed = nodes}, replacer));
  outage.set_node_count(static_cast<int>(nodes.size()));
  WriteLosses(replacer, outage);
  return absl::OkStatus();
}

}  // namespace

absl::Status FailEachDomain(const Symbol& key, View& view, NodeSupply* supply,
                            Caveats& caveats, v1::SimulateResponse& response) {
  std::set<Symbol> values;
  for (const Topology::Domain& domain : view.nodes().topology(key).domains()) {
    if (!domain.nodes.empty()) values.insert(domain.value);
  }
  const auto unlabelled = static_cast<int64_t>(
      (view.nodes().all() - view.nodes().topology(key).nodes()).size());
  if (unlabelled > 0)
    caveats.Note(absl::StrCat("No outage takes the ",
                              Several(unlabelled, "node"),
                              " without the label ", key.view(), "."));

  for (const Symbol& value : values) {
    const Topology& topology = view.nodes().topology(key);
    NodeSet nodes;
    nodes |= topology.domains()[topology.Find(value)].nodes;
    bool added = false;
    NodeAdder add_nodes;
    if (supply) {
      add_nodes = [&](const Pod& pod) {
        const bool helped = supply->AddFor(pod, &value);
        added |= helped;
        return helped;
      };
    }
    Outage& outage = *response.add_outages();
    outage.set_domain(value.str());
    RETURN_IF_ERROR(Fail(nodes, view, add_nodes, caveats, outage));
    if (added) supply->Restore();
  }
  for (Outage& outage : *response.mutable_outages())
    outage.set_outcome(NameOf(OutcomeOfOutage(outage, caveats)));
  return absl::OkStatus();
}

}  // namespace lodestone
