#ifndef LODESTONE_INDEX_TIME_BUDGET_H_
#define LODESTONE_INDEX_TIME_BUDGET_H_

#include <functional>
#include <utility>

#include "index/index.h"

namespace lodestone {

// A limit on the work that is done on an index. Once `is_spent` holds, counts
// that would take work come out empty, searches end, and no node passes a
// Decision. The innermost budget applies.
class TimeBudget {
 public:
  // Once `is_spent` holds, it must go on holding.
  TimeBudget(Index& index, std::function<bool()> is_spent)
      : index_(index),
        outer_(std::exchange(index.is_spent_, std::move(is_spent))) {}
  TimeBudget(const TimeBudget&) = delete;
  TimeBudget& operator=(const TimeBudget&) = delete;
  ~TimeBudget() { index_.is_spent_ = std::move(outer_); }

 private:
  Index& index_;
  std::function<bool()> outer_;
};

}  // namespace lodestone

#endif  // LODESTONE_INDEX_TIME_BUDGET_H_
