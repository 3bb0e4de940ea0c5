// What holds a pod that has a node, and does not run.

#ifndef LODESTONE_INSIGHT_EXPLAIN_KUBELET_H_
#define LODESTONE_INSIGHT_EXPLAIN_KUBELET_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "engine/view.h"
#include "insight/explain/events.h"
#include "model/pod.h"

namespace lodestone {

struct StartVerdict {
  // False while the pod is merely starting.
  bool is_stuck = false;
  // A clause that is the same for pods which are held alike.
  absl::string_view hold;
  // A sentence, with the kubelet's own words.
  std::string text;
  std::vector<std::string> hints;
  // Whether the cause lies with the node.
  bool blames_node = false;
};

// Whether the pod has a node, and has either yet to start or been refused.
inline bool HasNotStarted(const Pod& pod) {
  return pod.start && (pod.starting || pod.WasRefused());
}

// For such a pod. `events` are its own, the latest first.
StartVerdict JudgeStart(const View& view, const Pod& pod,
                        const std::vector<EventPtr>& events);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_EXPLAIN_KUBELET_H_
