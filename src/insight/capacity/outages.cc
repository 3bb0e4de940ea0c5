#include "insight/capacity/outages.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/counts.h"
#include "base/status_macros.h"
#include "index/savepoint.h"
#include "insight/capacity/losses.h"
#include "insight/outcome.h"
#include "insight/simulate/evictions.h"
#include "insight/simulate/node_edits.h"
#include "insight/simulate/replacer.h"

namespace lodestone {
namespace {

using Outage = v1::SimulateResponse::Outage;

void WriteOutcome(Replacer& replacer, int& searches, Outage& outage) {
  WriteLosses(replacer, searches, *outage.mutable_losses());
  const auto& evictions = replacer.response().evictions();
  outage.set_preempted_count(static_cast<int>(std::ranges::count(
      evictions, Replacer::kPreemption, &Replacer::Eviction::cause)));
  outage.set_evicted_count(evictions.size() - outage.preempted_count());
  outage.set_survivable(std::ranges::none_of(evictions, IsStranded));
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
                  int& searches, Outage& outage) {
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
  WriteOutcome(replacer, searches, outage);
  return absl::OkStatus();
}

}  // namespace

absl::Status FailEachDomain(const Symbol& key, View& view, NodeSupply* supply,
                            int searches, Caveats& caveats,
                            v1::SimulateResponse& response) {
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
    RETURN_IF_ERROR(
        Fail(nodes, view, supply, response, caveats, searches, outage));
    if (supply) supply->set_failed_domain(std::nullopt);
    if (supply && supply->size() > supplied) supply->Restore();
  }
  for (Outage& outage : *response.mutable_outages())
    outage.set_outcome(NameOf(OutcomeOfOutage(outage, caveats)));
  return absl::OkStatus();
}

}  // namespace lodestone
