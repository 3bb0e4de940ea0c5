// Adds to an answer what other components say: those that come before the
// scheduler, beside it and after it.

#ifndef LODESTONE_INSIGHT_EXPLAIN_ROAD_H_
#define LODESTONE_INSIGHT_EXPLAIN_ROAD_H_

#include "absl/strings/string_view.h"
#include "engine/view.h"
#include "insight/outcome.h"
#include "lodestone/v1/insight.pb.h"
#include "model/pod.h"

namespace lodestone {

// Has the answer lead with `sentence`, and fail.
void Block(Stage stage, absl::string_view sentence,
           v1::ExplainResponse& response);

// `response` has the engine's verdict on `pod`, which is one of the cluster's.
// Of `how`, only the fields that omit things are read.
void FollowPod(const View& view, const Pod& pod, const v1::ExplainRequest& how,
               v1::ExplainResponse& response);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_EXPLAIN_ROAD_H_
