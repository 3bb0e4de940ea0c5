#include "shadow/disagreement.h"

#include <memory>
#include <utility>

#include "base/clock.h"
#include "engine/decision.h"
#include "index/index.h"
#include "model/evidence.h"
#include "rules/framework/evaluate.h"
#include "rules/framework/rule.h"

namespace lodestone {

Disagreement::Disagreement(const Decider& decide, const Pod& pod, Symbol node,
                           std::string text)
    : node_(std::move(node)),
      text_(std::move(text)),
      options_(decide.options),
      features_(decide.index.features()),
      unlisted_(decide.index.objects().unlisted()),
      has_every_pod_(decide.index.objects().Count(Kind::kPod) <=
                     kMaxPodsKeptWhole),
      objects_(decide.index.objects().All()) {
  options_.evidence = std::make_shared<SavedEvidence>();
  options_.clock = [wall = decide.now] { return Instant{wall, UptimeNow()}; };

  const PodPtr placed = pod.On(node_);
  const Decision decision = decide(*placed);
  std::erase_if(objects_, [&](const ObjectPtr& object) {
    if (has_every_pod_) return false;
    if (object->kind != Kind::kPod) return !IsReadByRules(object->kind);
    const auto& other = static_cast<const Pod&>(*object);
    if (other.pending) return other.pending->nominated_node != node_;
    const auto [helps, hinders] =
        InfluenceOf(decision.incoming(), AllRules(), other);
    return !helps && !hinders;
  });
  // The answer is to be about the rules, and not about who has yet to look.
  auto asked = std::make_shared<Pod>(pod);
  auto status = std::make_shared<PendingStatus>(*pod.pending);
  status->stored = false;
  asked->pending = std::move(status);
  objects_.push_back(pod_ = std::move(asked));
  objects_.shrink_to_fit();
}

void Disagreement::Replay(const std::stop_token& stop,
                          absl::FunctionRef<void(View&)> question) const {
  Index index;
  index.SetFeatures(features_);
  index.SetUnlisted(unlisted_);
  for (const ObjectPtr& object : objects_) index.Upsert(object);
  View view(index, options_, stop);
  question(view);
}

}  // namespace lodestone
