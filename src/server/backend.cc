
#include "server/backend.h"

#include "extender/step.h"

namespace lodestone {

void Backend::Ask(std::stop_token abandoned,
                  std::function<void(View&)> question,
                  const Cluster::Done& fail,
                  std::shared_ptr<const Disagreement> past) {
  const absl::Status queued = questions_.Submit(
      [this, abandoned = std::move(abandoned), question = std::move(question),
       fail, past = std::move(past)] {
        std::stop_source stop;
        const std::stop_callback if_abandoned(abandoned,
                                              [&] { stop.request_stop(); });
        const std::stop_callback if_stopping(stopping_.get_token(),
                                             [&] { stop.request_stop(); });
        if (past) return past->Replay(stop.get_token(), question);
        const absl::Status asked = replica_.Ask(stop.get_token(), question);
        if (!asked.ok()) fail(Prefixed(asked));
      });
  if (!queued.ok()) fail(queued);
}

}  // namespace lodestone
