#ifndef LODESTONE_EXTENDER_OPTIONS_H_
#define LODESTONE_EXTENDER_OPTIONS_H_

namespace lodestone {

enum class PlacementMode {
  // Filter returns every node that passes, and prioritize ranks them.
  kRank,
  // Filter returns the best node alone, and reserves it.
  kChoose,
};

struct ExtenderOptions {
  PlacementMode placement = PlacementMode::kRank;
  // Nominate a node when the scheduler's sample misses the good ones.
  bool steer = false;
  // Evict lower-priority pods when the scheduler cannot see that it would help.
  bool preempt = false;
  // Refuse every verb, as nothing may be written.
  bool shadow = false;
};

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_OPTIONS_H_
