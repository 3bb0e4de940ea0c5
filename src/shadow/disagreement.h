#ifndef LODESTONE_SHADOW_DISAGREEMENT_H_
#define LODESTONE_SHADOW_DISAGREEMENT_H_

#include <cstddef>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/symbol.h"
#include "engine/decider.h"
#include "engine/options.h"
#include "engine/view.h"
#include "model/features.h"
#include "model/kind.h"
#include "model/object.h"
#include "model/pod.h"

namespace lodestone {

// A decision that Lodestone disagrees with, and the cluster as it was just
// before. Immutable.
class Disagreement {
 public:
  // Of a cluster with more pods, it keeps only those that bear on the verdict.
  static constexpr size_t kMaxPodsKeptWhole = 2000;

  // `pod` is pending. `text` is the rest of a sentence about it.
  Disagreement(const Decider& decide, const Pod& pod, Symbol node,
               std::string text);

  const Pod& pod() const { return *pod_; }
  const Symbol& node() const { return node_; }
  const std::string& text() const { return text_; }
  size_t object_count() const { return objects_.size(); }
  // If not, the verdicts of other nodes are not to be trusted.
  bool has_every_pod() const { return has_every_pod_; }

  // Puts a question to that cluster, at that time.
  void Replay(const std::stop_token& stop,
              absl::FunctionRef<void(View&)> question) const;

 private:
  PodPtr pod_;
  Symbol node_;
  std::string text_;
  EngineOptions options_;
  Features features_;
  KindSet unlisted_;
  bool has_every_pod_;
  std::vector<ObjectPtr> objects_;
};

}  // namespace lodestone

#endif  // LODESTONE_SHADOW_DISAGREEMENT_H_
