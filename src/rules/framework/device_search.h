#ifndef LODESTONE_RULES_FRAMEWORK_DEVICE_SEARCH_H_
#define LODESTONE_RULES_FRAMEWORK_DEVICE_SEARCH_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "index/index.h"
#include "model/devices.h"

namespace lodestone {

// Finds devices on one node for all the unallocated claims of a pod.
//
// As in kube-scheduler, it goes depth first through the claims, their requests
// and their subrequests, and the first solution wins. Unlike it, it tries no
// order twice, and only one of the devices that nothing tells apart.
class DeviceSearch {
 public:
  enum class Outcome : uint8_t {
    kFits,
    kFails,
    // A selector is not understood, or the search would take too long.
    kUnjudged,
    // A selector has an error on a device that kube-scheduler would examine.
    kError,
  };
  struct Pick {
    // A place in the list of claims.
    size_t claim;
    const DeviceNeeds::Option* option;
    const Device* device;
    // As in ResourceClaim::Result.
    std::optional<NamedAmounts> share;
  };
  // The selector behind kError or kUnjudged. It is empty if there is none.
  struct Trouble {
    size_t claim = 0;
    const DeviceNeeds::Option* option = nullptr;
    Symbol selector;
    const Device* device = nullptr;
  };

  // `claims` must outlive this, and the index must not change meanwhile.
  DeviceSearch(const Index& index, const DeviceTable::Needs& claims,
               NodeId node);

  Outcome Run();
  // After kFits. After kUnjudged they are a guess, and may be too few.
  std::vector<Pick> Picks() const;
  const Trouble& trouble() const { return trouble_; }
  // Whether other claims leave too little for what this one holds on the node.
  bool IsOverdrawn(const ResourceClaim& claim) const;
  // After kFails: the request and what it lacks, or the constraint. `names` are
  // the claims'.
  std::string WhyNot(const std::vector<std::string>& names);

 private:
  using Match = DeviceSelectors::Match;
  // A counter of a pool, or a capacity of a shareable device.
  using Stock = std::pair<const void*, size_t>;
  using Draws = std::vector<std::pair<Stock, Nanos>>;

  // Why a request cannot have a device, in the order of the checks.
  enum class Bar : uint8_t { kSelector, kCapacity, kTaint, kHeld, kNone };

  // One device of the node, and what the picks so far have made of it.
  struct Slot {
    DeviceTable::Reachable reachable;
    absl::Span<const DeviceTable::Holder> holders;
    // Its counters, which its first use draws on. Nothing if its pool lacks
    // one.
    std::optional<Draws> counters;
    // The first slot that nothing tells from this one.
    size_t like = 0;
    int uses = 0;
  };
  struct Candidate {
    size_t slot;
    Match match;
    Bar bar;
    // The selector that gave `match`, unless that is kYes.
    Symbol selector;
    Draws share;
  };
  struct Choice {
    const DeviceNeeds::Option* option;
    // One for each slot.
    std::vector<Candidate> candidates;
    std::vector<const DeviceNeeds::Constraint*> constraints;
  };
  struct Request {
    size_t claim;
    std::vector<Choice> choices;
  };
  struct Step {
    const Request* request;
    const Choice* choice;
    const Candidate* candidate;
  };

  const Device& DeviceAt(size_t slot) const {
    return *slots_[slot].reachable.device;
  }
  static Stock StockOf(const Slot& slot, size_t capacity) {
    return {slot.reachable.device, capacity};
  }
  std::optional<Draws> CountersOf(const Device& device,
                                  const ResourceSlice& slice,
                                  const DeviceTable::Pool& pool);
  void CountWhatIsHeld();
  Candidate Examine(const DeviceNeeds::Option& option, size_t slot);
  void FindLikeSlots();

  bool Solve();
  bool MeetRequest(size_t request);
  bool PickFrom(size_t request, const Choice& choice, size_t first,
                int64_t wanted);
  bool IsOpen(const Candidate& candidate) const;
  bool HasEnoughLeft(size_t request) const;
  bool KeepsConstraints(const Step& step) const;
  // False, with nothing changed, if the device cannot be had after the steps so
  // far.
  bool Take(const Step& step);
  void GiveBack();
  // `sign` is 1 to take and -1 to give back. False if a stock is overdrawn.
  bool Draw(const Step& step, int sign);
  bool FindTrouble(Match match, bool is_solved);
  std::string WhyTooFew(const Choice& choice) const;

  const Index& index_;
  const DeviceTable::Needs& claims_;
  std::vector<Slot> slots_;
  std::vector<Request> requests_;
  absl::flat_hash_map<Stock, Nanos> left_;
  std::vector<Step> steps_;
  int64_t work_left_ = 0;
  // Whether a selector that is not understood is taken to match.
  bool is_lenient_ = false;
  // WhyNot() tries without one of these.
  const DeviceNeeds::Constraint* ignored_ = nullptr;
  bool ignores_stocks_ = false;
  Trouble trouble_;
};

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_DEVICE_SEARCH_H_
