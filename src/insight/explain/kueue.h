// What Kueue says of a Job or a pod that it holds back.

#ifndef LODESTONE_INSIGHT_EXPLAIN_KUEUE_H_
#define LODESTONE_INSIGHT_EXPLAIN_KUEUE_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "engine/view.h"
#include "k8s/meta.pb.h"
#include "model/pod.h"

namespace lodestone {

// The name of the LocalQueue, or empty.
std::string QueueOf(const k8s::ObjectMeta& metadata);

struct QueueVerdict {
  // A sentence. It is empty if nothing shows that Kueue is involved.
  std::string text;
  std::vector<std::string> hints;
};

// For a Job that is suspended.
QueueVerdict JudgeQueue(const View& view, const k8s::ObjectMeta& job);
// For any pod.
QueueVerdict JudgeQueue(const View& view, const Pod& pod);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_EXPLAIN_KUEUE_H_
