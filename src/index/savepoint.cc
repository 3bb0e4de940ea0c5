
#include "index/savepoint.h"

#include <glog/logging.h>

#include <utility>

namespace lodestone {

Savepoint::~Savepoint() {
  auto& log = index_.undo_log_;
  // With none open, the steps that undo are not themselves recorded.
  const int open = std::exchange(index_.savepoints_, 0);
  for (; log.size() > mark_; log.pop_back()) log.back()();
  index_.savepoints_ = open - 1;
  if (open > 1) return;
  CHECK(index_.lifted_.empty()) << "a lifted pod was committed";
  log.clear();
}

}  // namespace lodestone
