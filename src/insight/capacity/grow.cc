#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "base/counts.h"
#include "base/status_macros.h"
#include "insight/capacity/bounds.h"
#include "insight/capacity/node_supply.h"
#include "insight/capacity/searches.h"
#include "insight/capacity/trials.h"
#include "insight/simulate/harm.h"

namespace lodestone {
namespace {

class Growth {
 public:
  explicit Growth(Simulator& simulator)
      : view_(simulator.view()),
        request_(simulator.request()),
        trials_(simulator),
        supply_(view_, request_, simulator.blueprints()) {
    view_.objects().ForEach(Kind::kPod, [&](const ObjectPtr& pod) {
      known_pods_.insert(pod.get());
    });
  }

  absl::StatusOr<v1::SimulateResponse> Run() && {
    RETURN_IF_ERROR(AddUntilEnough());
    supply_.Close();
    for (NodeShape& shape : supply_.shapes()) RETURN_IF_ERROR(TakeBack(shape));
    WriteAnswer();
    return std::move(best_);
  }

 private:
  // A run adds a node whenever a pod fits nowhere. With those nodes there from
  // the start the scheduler chooses differently, so only a run that adds none
  // is an answer.
  absl::Status AddUntilEnough() {
    for (int64_t before = -1; before != supply_.size();) {
      before = supply_.size();
      ASSIGN_OR_RETURN(best_,
                       trials_.Run({.supply = &supply_},
                                   [&](const v1::SimulateResponse& response) {
                                     if (before > 0 && before == supply_.size())
                                       FindBound(response);
                                     return absl::OkStatus();
                                   }));
      if (supply_.ran_out())
        return absl::ResourceExhaustedError(
            absl::StrCat("more than ", Several(kMaxNewNodes, "node"),
                         " would be needed, which is the limit"));
    }
    return absl::OkStatus();
  }

  void FindBound(const v1::SimulateResponse& response) {
    const bool survives = Harm::Of(response).OutagesLoseNothing();
    // The first run has shown that none is too few.
    at_least_ = std::clamp<int64_t>(
        FewestNodesToAdd(
            view_, supply_.shapes(),
            [&](const Pod& pod) { return !known_pods_.contains(&pod); },
            survives ? Symbol(request_.fail_each()) : Symbol()),
        1, supply_.size());
  }

  // Takes back copies of one shape, in growing steps, as long as no pod misses
  // them.
  absl::Status TakeBack(NodeShape& shape) {
    for (int64_t step = 1; trials_.MayRefine();) {
      step = std::min(
          {step, std::ssize(shape.copies), supply_.size() - at_least_});
      if (step <= 0) break;
      const std::vector<Symbol> had = shape.copies;
      shape.copies.resize(had.size() - step);
      ASSIGN_OR_RETURN(v1::SimulateResponse response,
                       trials_.Run({.supply = &supply_}));
      if (!Harm::Of(response).LeavesMorePodsThan(Harm::Of(best_)) &&
          response.not_judged_size() <= best_.not_judged_size()) {
        best_ = std::move(response);
        step *= 2;
        continue;
      }
      shape.copies = had;
      if (std::exchange(step, 1) == 1) break;
    }
    return absl::OkStatus();
  }

  void NoteLimits() {
    for (const Pool& pool : supply_.pools()) {
      for (const Pool::Limit& limit : pool.limits) {
        int64_t added = 0;
        for (const NodeShape& shape : supply_.shapes()) {
          if (!shape.copies.empty() &&
              supply_.PoolOf(Symbol(shape.like.node.name)) == &pool)
            added += std::ssize(shape.copies) *
                     limit.ShareOf(shape.like.node.capacity);
        }
        if (added > 0 && limit.used + added > limit.most)
          best_.add_notes(
              absl::StrCat("That passes the maximum of the ", pool.Title(),
                           ": its ", limit.resource.view(), " would come to ",
                           FormatLimit(limit.resource, limit.used + added),
                           ", and the most is ",
                           FormatLimit(limit.resource, limit.most), "."));
      }
    }
  }

  void WriteAnswer() {
    supply_.Describe(best_.topology_keys(), {}, *best_.mutable_new_nodes());
    NoteLimits();
    if (supply_.size() == 0 && Harm::Of(best_).PodsWithoutNode() > 0) return;
    best_.set_nodes_needed(static_cast<int>(supply_.size()));
    best_.set_nodes_needed_at_least(static_cast<int>(at_least_));
  }

  View& view_;
  const v1::SimulateRequest& request_;
  Trials trials_;
  NodeSupply supply_;
  absl::flat_hash_set<const Object*> known_pods_;
  v1::SimulateResponse best_;
  int64_t at_least_ = 0;
};

}  // namespace

absl::StatusOr<v1::SimulateResponse> FindNodesToAdd(Simulator& simulator) {
  return Growth(simulator).Run();
}

}  // namespace lodestone
