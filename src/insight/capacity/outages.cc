#include "insight/capacity/outages.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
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
  std::map<std::tuple<bool, bool, std::string>, Outage::Loss> losses;
  for (const auto& [pod, eviction] : replacer.evicted()) {
    if (!eviction->new_node_name().empty()) continue;
    Outage::Loss& loss = losses[{!eviction->replaced(), eviction->not_judged(),
                                 WorkloadOf(*pod)}];
    loss.set_pod_count(loss.pod_count() + 1);
    if (loss.pod_count() > 1) continue;
    loss.set_subject(WorkloadOf(*pod));
    loss.set_replaced(eviction->replaced());
    loss.set_not_judged(eviction->not_judged());
    loss.set_why(eviction->why_not().empty() ? "the pod has no controller"
                                             : eviction->why_not());
  }
  outage.set_evicted_count(static_cast<int>(replacer.evicted().size()));
  outage.set_survivable(losses.empty() || !losses.begin()->second.replaced() ||
                        losses.begin()->second.not_judged());
  for (auto& [key, loss] : losses) *outage.add_losses() = std::move(loss);
}

OutageOutcome OutcomeOfOutage(const Outage& outage, const Caveats& caveats) {
  if (!outage.survivable()) return OutageOutcome::kNotSurvived;
  if (!std::ranges::all_of(outage.losses(), &Outage::Loss::not_judged))
    return OutageOutcome::kLosesPods;
  return caveats.all_judged() ? OutageOutcome::kSurvived
                              : OutageOutcome::kNotJudged;
}

absl::Status Fail(const NodeSet& nodes, View& view, NodeSupply* supply,
                  const v1::SimulateResponse& whole, Caveats& caveats,
                  Outage& outage) {
  const Savepoint down(view.index());
  EditNodes(view.index(), nodes, SetUnreachable);
  v1::SimulateResponse details;
  Replacer replacer(view, caveats, details, supply);
  const std::vector<size_t> before =
      supply ? supply->Counts() : std::vector<size_t>();
  RETURN_IF_ERROR(Evict({.failed = nodes}, replacer));
  if (supply && !supply->grows())
    supply->Describe(whole.topology_keys(), before,
                     *outage.mutable_new_nodes());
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
    Outage& outage = *response.add_outages();
    outage.set_domain(value.str());
    const int64_t supplied = supply ? supply->size() : 0;
    if (supply) supply->set_failed_domain(value);
    RETURN_IF_ERROR(Fail(nodes, view, supply, response, caveats, outage));
    if (supply) supply->set_failed_domain(std::nullopt);
    if (supply && supply->size() > supplied) supply->Restore();
  }
  for (Outage& outage : *response.mutable_outages())
    outage.set_outcome(NameOf(OutcomeOfOutage(outage, caveats)));
  return absl::OkStatus();
}

}  // namespace lodestone
