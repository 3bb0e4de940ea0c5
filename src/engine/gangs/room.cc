#include "engine/gangs/room.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "rules/framework/device_claims.h"
#include "rules/framework/evaluate.h"
#include "rules/framework/resource_view.h"

namespace lodestone {

extern const Rule kGang;

namespace {

constexpr size_t kMaxSpecs = 16;

struct Want {
  ResourceView view;
  int64_t amount;
};

// Devices may stand in for an extended resource, so it then bounds nothing.
std::vector<Want> WantsOf(const CompiledPod& member) {
  const Resources& requests = member.spec().demand.requests;
  std::vector<Want> wants;
  for (const Symbol* name :
       {&CpuName(), &MemoryName(), &EphemeralStorageName()}) {
    if (requests.Get(*name) > 0)
      wants.push_back({ResourceView(*name), requests.Get(*name)});
  }

  for (const auto& [name, amount] : requests.extended) {
    if (!DeviceClassBehind(member.objects(), name))
      wants.push_back({ResourceView(name), amount});
  }
  return wants;
}

Room::Places Measure(const std::vector<Want>& wants, const NodeState& node,
                     const std::vector<const Pod*>& removable) {
  const auto bounded = [](int64_t count) {
    return static_cast<int>(std::clamp<int64_t>(count, 0, 1 << 20));
  };
  const int64_t slots = node.max_pods - std::ssize(node.pods);
  Room::Places places{.now = bounded(slots),
                      .cleared = bounded(slots + std::ssize(removable))};
  for (const auto& [view, amount] : wants)
    places.now = std::min(places.now, bounded((view.Of(node.allocatable) -
                                               view.Of(node.used.requests)) /
                                              amount));
  if (removable.empty()) return {places.now, places.now};
  places.victims = 1;
  for (const auto& [view, amount] : wants) {
    const int64_t free =
        view.Of(node.allocatable) - view.Of(node.used.requests);
    int64_t freed = 0;
    int64_t largest = 1;
    for (const Pod* pod : removable) {
      const int64_t request = view.Of(pod->spec->demand.requests);
      freed += request;
      largest = std::max(largest, request);
    }
    places.cleared = std::min(places.cleared, bounded((free + freed) / amount));
    const auto lack = static_cast<float>(amount - (free - amount * places.now));
    places.lack = std::max(places.lack, lack / static_cast<float>(amount));
    places.victims =
        std::max(places.victims, std::ceil(lack / static_cast<float>(largest)));
  }
  return places;
}

}  // namespace

Room::Room(const Decider& decide, const Gang& gang, const Removable& removable)
    : nodes_(decide.index.nodes()), gang_(gang), removable_(removable) {
  // Placing pods can only narrow what these pass.
  static const auto& rules = *new auto(RulesWhere([](const Rule& rule) {
    return &rule == &kGang ||
           (!rule.counts && !rule.influence && rule.use != Rule::Use::kNever);
  }));
  for (const PodPtr& pod : gang.waiting) {
    auto group = std::ranges::find(specs_, pod->spec, [](const BySpec& each) {
      return each.sample->spec;
    });
    if (gang.MayLeaveDomain(*pod) ||
        (group == specs_.end() && specs_.size() == kMaxSpecs)) {
      ++unbounded_;
    } else {
      ++(group == specs_.end() ? specs_.emplace_back(BySpec{pod.get()})
                               : *group)
            .count;
    }
  }
  std::vector<const Pod*> gone;
  for (BySpec& group : specs_) {
    const Decision decision = decide(*group.sample);
    const std::vector<Want> wants = WantsOf(decision.incoming());
    group.by_node.resize(nodes_.all().limit());
    RunFilters(decision.incoming(), rules, nodes_.all())
        .passed()
        .ForEach([&](NodeId node) {
          gone.clear();
          if (removable)
            std::ranges::copy_if(
                nodes_[node].pods, std::back_inserter(gone),
                [&](const Pod* pod) { return removable(*pod); });
          group.by_node[node] = Measure(wants, nodes_[node], gone);
        });
  }
}

int64_t Room::FreePlacesIn(const std::vector<NodeId>& nodes) const {
  int64_t places = 0;
  for (const NodeId node : nodes) places += PlacesOn(node).now;
  return places;
}

int Room::MostIn(const std::vector<NodeId>& nodes) const {
  int most = unbounded_;
  for (const BySpec& group : specs_) {
    int64_t places = 0;
    for (const NodeId node : nodes) places += group.by_node[node].cleared;
    most += static_cast<int>(std::min<int64_t>(places, group.count));
  }
  return most;
}

std::optional<std::pair<Symbol, int64_t>> Room::ShortOfMinimum(
    const std::vector<NodeId>& nodes) const {
  for (auto [name, lacking] : gang_.min_resources.Items()) {
    for (auto node = nodes.begin(); node != nodes.end() && lacking > 0;
         ++node) {
      const NodeState& state = nodes_[*node];
      int64_t free =
          state.allocatable.Get(name) - state.used.requests.Get(name);
      for (const Pod* pod : state.pods) {
        if (removable_ && removable_(*pod))
          free += pod->spec->demand.requests.Get(name);
      }
      lacking -= std::max<int64_t>(free, 0);
    }
    if (lacking > 0) return {{name, lacking}};
  }
  return std::nullopt;
}

}  // namespace lodestone
