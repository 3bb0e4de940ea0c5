// Prefers nodes that have the pod's images, the more so the more widespread an
// image is, so that a rare one does not draw every pod to one node.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "base/symbol.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

constexpr int64_t kNegligibleBytes = int64_t{23} << 20;
constexpr int64_t kAmpleBytesPerContainer = int64_t{1000} << 20;

// Those of volumes count from Kubernetes 1.36.
absl::InlinedVector<const Symbol*, 4> ImagesOf(const CompiledPod& incoming) {
  absl::InlinedVector<const Symbol*, 4> images;
  for (const Symbol& name : incoming.spec().images) images.push_back(&name);
  if (!incoming.features().IsAtLeast(36)) return images;
  for (const Symbol& name : incoming.spec().volume_images)
    images.push_back(&name);
  return images;
}

void Split(const CompiledPod& incoming, NodeClasses& classes) {
  for (const Symbol* name : ImagesOf(incoming)) {
    if (const NodeTable::ImageState* image = incoming.nodes().FindImage(*name))
      classes.Split(NodeSet() |= image->nodes);
  }
}

void Score(const CompiledPod& incoming, const FeasibleNodes& feasible,
           absl::Span<int64_t> scores) {
  const auto images = ImagesOf(incoming);
  // In 1.36, a volume adds to the sum but not to its ceiling.
  const int64_t ample =
      kAmpleBytesPerContainer * (incoming.features().IsAtLeast(37)
                                     ? std::ssize(images)
                                     : std::ssize(incoming.spec().images));
  bool found_any = false;
  for (const Symbol* name : images) {
    const NodeTable::ImageState* image = incoming.nodes().FindImage(*name);
    if (!image) continue;
    found_any = true;
    NodeSet holders;
    holders |= image->nodes;
    const double share = static_cast<double>(holders.size()) /
                         static_cast<double>(incoming.nodes().size());
    const auto bytes =
        static_cast<int64_t>(static_cast<double>(image->size) * share);
    for (size_t i = 0; i < feasible.size(); ++i) {
      if (holders.Contains(feasible[i]))
        scores[i] = std::min(scores[i] + bytes, ample);
    }
  }
  if (!found_any || ample == 0) return;
  for (int64_t& score : scores) {
    score = kMaxScore * std::max<int64_t>(0, score - kNegligibleBytes) /
            (ample - kNegligibleBytes);
  }
}

}  // namespace

extern const Rule kImageLocality = {.name = "ImageLocality",
                                    .score = Score,
                                    .split = Split,
                                    .default_weight = 1,
                                    .yields_to_packing = true};

}  // namespace lodestone
