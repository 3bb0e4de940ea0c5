#include "insight/simulate/rolling_replacement.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "engine/moves/budgets.h"
#include "insight/audit/violations.h"
#include "insight/placement.h"
#include "insight/simulate/evictions.h"

namespace lodestone {
namespace {

std::string FateOf(const Replacer::Eviction& eviction) {
  if (!eviction.replaced())
    return absl::StrCat(eviction.pod(), " is not replaced.");
  return AsSentence(absl::StrCat("The replacement of ", eviction.pod(),
                                 " gets no node: ", eviction.why_not()));
}

}  // namespace

void RollingReplacement::UpdateAccounts() {
  for (; entered_ < replacer_.evicted().size(); ++entered_) {
    const auto& [pod, eviction] = replacer_.evicted()[entered_];
    const bool was_healthy =
        !moved_.insert(eviction->pod()).second || pod->IsReady();
    for (const auto* budget :
         view_.index().Selecting(Kind::kPodDisruptionBudget, *pod))
      accounts_[static_cast<const DisruptionBudget*>(budget)].open.emplace_back(
          eviction, was_healthy);
  }
}

bool RollingReplacement::MayEvict(const Pod& pod) {
  Pod as_now = pod;
  if (moved_.contains(pod.FullName())) as_now.starting = as_now.unready = false;
  const BudgetCharge charge = BudgetCharge::Of(view_.index(), as_now);
  if (charge.other) return false;
  if (!charge.budget || charge.free) return true;
  Account& account = accounts_[charge.budget];
  int missing = 0;
  std::erase_if(account.open, [&](const auto& entry) {
    const auto& [eviction, was_healthy] = entry;
    const bool is_back = !eviction->new_node_name().empty();
    if (is_back && !was_healthy) ++account.gained;
    if (!is_back && was_healthy) ++missing;
    return is_back;
  });
  return SpareOf(*charge.budget) + account.gained > missing;
}

std::vector<PodPtr> RollingReplacement::Drain(const NodeSet& nodes) {
  std::vector<PodPtr> pods = PodsOn(view_, nodes);
  std::erase_if(pods,
                [](const PodPtr& pod) { return pod->spec->tied_to_node; });
  const auto is_gone = [&](const PodPtr& pod) {
    // Another's replacement may have preempted it.
    if (view_.index().FindPod(pod->ns, pod->name) != pod.get()) return true;
    UpdateAccounts();
    if (!MayEvict(*pod)) return false;
    Remove(view_, *pod);
    replacer_.Add(pod, Replacer::kReplace);
    return true;
  };
  while (std::erase_if(pods, is_gone) > 0 && !pods.empty()) replacer_.Settle();
  return pods;
}

void RollingReplacement::NoteOptOuts(const NodeSet& nodes) {
  const auto note = [&](std::string subject, const Symbol& annotation) {
    replacer_.caveats().NoteAbout(
        std::move(subject),
        absl::StrCat("kubectl drain ignores the annotation ", annotation.view(),
                     ", but the tool that it is meant for would wait"));
  };
  for (const NodeId id : nodes) {
    const NodeState& state = view_.nodes()[id];
    if (!state.node->opt_out.empty())
      note("Node " + state.node->name, state.node->opt_out);
    for (const Pod* pod : state.pods) {
      if (!pod->spec->eviction.opt_out.empty())
        note(WorkloadOf(*pod), pod->spec->eviction.opt_out);
    }
  }
}

bool RollingReplacement::Step(std::span<const NodeSwap> swaps) {
  Index& index = view_.index();
  NodeSet old;
  for (const auto& [id, successor] : swaps) {
    int serial = 1;
    successor.AddCopy(index, successor.FreeName(view_.nodes(), serial));
    if (NodeSupply* supply = replacer_.supply())
      supply->CountSwap(*view_.nodes()[id].node, successor.node);
    old.Insert(id);
  }
  EditNodes(index, old, Cordon);
  replacer_.Settle();
  NoteOptOuts(old);
  if (const std::vector<PodPtr> refused = Drain(old); !refused.empty()) {
    refused_ = std::ranges::min(
        refused, {}, [](const PodPtr& pod) { return pod->node_name.view(); });
    return false;
  }
  replacer_.Settle();
  // What is left goes with the nodes: daemons, and pods that tolerate a cordon.
  const std::vector<PodPtr> left = PodsOn(view_, old);
  for (const PodPtr& pod : left) Remove(view_, *pod);
  for (const NodeId id : old) index.Erase(*NodePtr(view_.nodes()[id].node));
  for (const PodPtr& pod : left) {
    if (!pod->spec->tied_to_node) replacer_.Add(pod, Replacer::kReplace);
  }
  replacer_.Settle();
  return true;
}

absl::Status RollingReplacement::Run(std::span<const NodeSwap> swaps,
                                     int surge) {
  v1::SimulateResponse::NodeReplacement& report =
      *replacer_.response().mutable_replacement();
  report.set_node_count(static_cast<int>(swaps.size()));
  while (!swaps.empty()) {
    RETURN_IF_ERROR(view_.CheckStopped());
    const size_t count = std::min<size_t>(surge, swaps.size());
    if (!Step(swaps.first(count))) break;
    report.set_replaced_count(report.replaced_count() +
                              static_cast<int>(count));
    swaps = swaps.subspan(count);
  }
  return absl::OkStatus();
}

std::string RollingReplacement::WhyRefused(
    const Pod& pod, v1::SimulateResponse::NodeReplacement& report) {
  const auto budgets = view_.index().Selecting(Kind::kPodDisruptionBudget, pod);
  const auto* budget = static_cast<const DisruptionBudget*>(budgets.front());
  report.set_budget(budget->FullName());
  const std::string start =
      absl::StrCat(pod.FullName(), " cannot be evicted: ");
  if (budgets.size() > 1)
    return absl::StrCat(
        start,
        BudgetCharge{budget, static_cast<const DisruptionBudget*>(budgets[1])}
            .Refusal(),
        ".");
  const auto& open = accounts_[budget].open;
  return absl::StrCat(start, "the PodDisruptionBudget ", budget->FullName(),
                      open.empty() ? " allows no disruption."
                                   : " allows no more disruptions. " +
                                         FateOf(*open.front().first));
}

void RollingReplacement::Report() {
  v1::SimulateResponse::NodeReplacement& report =
      *replacer_.response().mutable_replacement();
  if (refused_) {
    report.set_stuck_node(refused_->node_name.str());
    report.set_pod(refused_->FullName());
    report.set_why(WhyRefused(*refused_, report));
    return;
  }
  for (const auto& [pod, eviction] : replacer_.evicted()) {
    if (eviction->cause() != Replacer::kReplace || !IsStranded(*eviction))
      continue;
    report.set_stuck_node(eviction->node_name());
    report.set_pod(eviction->pod());
    report.set_why(FateOf(*eviction));
    return;
  }
}

}  // namespace lodestone
