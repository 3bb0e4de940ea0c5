// Prefers the node whose resources the pod would leave most evenly used.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "base/symbol.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/resource_view.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

// The order of operations is kube-scheduler's, so that truncation agrees.
double Deviation(absl::Span<const double> fractions) {
  if (fractions.size() < 2) return 0;
  if (fractions.size() == 2) return std::abs((fractions[0] - fractions[1]) / 2);
  const auto count = static_cast<double>(fractions.size());
  double sum = 0;
  for (const double fraction : fractions) sum += fraction;
  const double mean = sum / count;
  double squares = 0;
  for (const double fraction : fractions)
    squares += (fraction - mean) * (fraction - mean);
  return std::sqrt(squares / count);
}

void Score(const CompiledPod& incoming, const FeasibleNodes& feasible,
           absl::Span<int64_t> scores) {
  absl::InlinedVector<std::pair<ResourceView, int64_t>, 4> requests;
  bool requests_any = false;
  for (const Symbol& name : incoming.profile().balanced_resources) {
    const ResourceView view(name);
    const int64_t request = view.Of(incoming.spec().demand.requests);
    if (request > 0 || !view.extended()) requests.emplace_back(view, request);
    requests_any |= request > 0;
  }
  if (!requests_any) return;

  std::vector<double> fractions(requests.size());
  const auto balance = [&](const NodeState& state, bool with_pod) {
    size_t count = 0;
    for (const auto& [view, request] : requests) {
      const int64_t capacity = view.Of(state.allocatable);
      if (capacity == 0) continue;
      const int64_t used =
          view.Of(state.used.requests) + (with_pod ? request : 0);
      fractions[count++] = std::min(
          1.0, static_cast<double>(used) / static_cast<double>(capacity));
    }
    return static_cast<int64_t>((1 - Deviation({fractions.data(), count})) *
                                kMaxScore);
  };
  // From 1.36, what counts is how the pod changes the balance.
  const bool by_change = incoming.features().IsAtLeast(36);
  constexpr int64_t kHalf = kMaxScore / 2;
  for (size_t i = 0; i < feasible.size(); ++i) {
    const NodeState& state = incoming.nodes()[feasible[i]];
    scores[i] = balance(state, /*with_pod=*/true);
    if (by_change)
      scores[i] =
          kHalf + (kHalf + scores[i] - balance(state, /*with_pod=*/false)) / 2;
  }
}

}  // namespace

extern const Rule kBalancedAllocation = {
    .name = "NodeResourcesBalancedAllocation",
    .score = Score,
    .reads_only_demand = true,
    .default_weight = 1,
    .yields_to_packing = true};

}  // namespace lodestone
