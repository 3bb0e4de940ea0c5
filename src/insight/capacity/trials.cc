#include "insight/capacity/trials.h"

#include "base/status_macros.h"
#include "index/savepoint.h"

namespace lodestone {

absl::StatusOr<v1::SimulateResponse> Trials::Run(
    const Variation& variation,
    const std::function<absl::Status(const v1::SimulateResponse&)>& then) {
  View& view = simulator_.view();
  const int64_t before = view.ticks();
  const Savepoint tried(view.index());
  ASSIGN_OR_RETURN(v1::SimulateResponse response, simulator_.Run(variation));
  if (then) RETURN_IF_ERROR(then(response));
  work_ += 1 + view.ticks() - before +
           static_cast<int64_t>(view.nodes().size() +
                                view.index().counted_pods() / 10);
  return response;
}

}  // namespace lodestone
