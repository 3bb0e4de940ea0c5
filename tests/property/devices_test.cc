// Holds the allocator to an exhaustive search, on one node with random devices.

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "rules/framework/device_search.h"
#include "tests/support/objects.h"

namespace lodestone {
namespace {

constexpr int kDevices = 5;
constexpr int kCounter = 4;

struct ModelDevice {
  enum class Policy { kNone, kValues, kRange };

  // What a request takes of it. `asked` is zero if it names no amount.
  std::optional<int> Consumed(int asked) const {
    if (!shareable) return asked <= capacity ? std::optional(0) : std::nullopt;
    if (asked == 0) return policy == Policy::kNone ? capacity : 2;
    for (int amount = asked; amount <= capacity; ++amount) {
      if (policy == Policy::kNone ||
          (policy == Policy::kValues && (amount == 2 || amount == 5)) ||
          (policy == Policy::kRange && amount % 2 == 0 && amount <= 6))
        return amount;
    }
    return std::nullopt;
  }

  int model;
  // Negative if it has none.
  int root;
  int capacity;
  bool shareable;
  Policy policy;
  bool tainted;
  int counter;
  // How much another claim has of it. Any amount stands for an unshared one.
  int held;
};

struct ModelOption {
  // Negative for any.
  int model;
  // Zero for all.
  int count;
  int asked;
  bool tolerates;
  bool admin;
};

struct ModelRequest {
  int claim;
  std::vector<ModelOption> options;
};

enum class Root { kAny, kSame, kDistinct };

// What one request gets. `devices` has a bit for each.
struct Grant {
  size_t option = 0;
  unsigned devices = 0;
};

class DevicePuzzle {
 public:
  explicit DevicePuzzle(int seed) : random_(seed) {
    for (int i = 0; i < kDevices; ++i) {
      const bool shareable = Below(3) == 0;
      devices_.push_back(
          {Below(2), Below(8) == 0 ? -1 : Below(3), 6 + Below(4), shareable,
           static_cast<ModelDevice::Policy>(shareable ? Below(3) : 0),
           Below(8) == 0, Below(3) == 0 ? 1 + Below(3) : 0,
           Below(5) == 0 ? 1 + Below(4) : 0});
    }
    for (int left = 1 + Below(3), claim = 0; left > 0; --left) {
      ModelRequest& request = requests_.emplace_back(ModelRequest{claim});
      const int options = Below(3) == 0 ? 2 : 1;
      for (int i = 0; i < options; ++i)
        request.options.push_back(
            {Below(3) - 1, Below(10) == 0 ? 0 : 1 + Below(2),
             Below(2) == 0 ? 0 : 1 + Below(7), Below(3) == 0,
             options == 1 && Below(12) == 0});
      roots_.try_emplace(
          claim, Below(2) == 0 ? Root::kAny : static_cast<Root>(1 + Below(2)));
      claim += Below(2);
    }
  }

  bool HasSolution(std::vector<Grant> grants = {}) const {
    if (!IsValid(grants)) return false;
    if (grants.size() == requests_.size()) return true;
    const size_t options = requests_[grants.size()].options.size();
    for (Grant& last = grants.emplace_back(); last.option < options;
         ++last.option) {
      for (last.devices = 1; last.devices < 1U << kDevices; ++last.devices) {
        if (HasSolution(grants)) return true;
      }
    }
    return false;
  }

  // For the first few requests.
  bool IsValid(const std::vector<Grant>& grants) const {
    for (size_t r = 0; r < grants.size(); ++r) {
      if (!Meets(requests_[r].options[grants[r].option], grants[r].devices))
        return false;
    }
    return HasRoomFor(grants) && KeepsConstraints(grants);
  }

  // Nothing if the allocator finds none.
  std::optional<std::vector<Grant>> Allocate() const {
    Index index;
    index.Upsert(MakeNode({.name = "n"}));
    index.Upsert(MakeObject(Kind::kDeviceClass, "metadata: {name: any}"));
    index.Upsert(MakeObject(Kind::kResourceSlice, Slice()));
    index.Upsert(MakeObject(Kind::kResourceClaim, Holder()));
    DeviceTable::Needs needs;
    for (const auto& [claim, root] : roots_)
      needs.push_back(static_cast<const ResourceClaim&>(
                          *MakeObject(Kind::kResourceClaim, Claim(claim)))
                          .needs);
    DeviceSearch search(index, needs, *index.nodes().Find("n"));
    const DeviceSearch::Outcome outcome = search.Run();
    if (outcome == DeviceSearch::Outcome::kFails) return std::nullopt;
    EXPECT_EQ(outcome, DeviceSearch::Outcome::kFits);
    std::vector<Grant> grants(requests_.size());
    for (const DeviceSearch::Pick& pick : search.Picks()) {
      // It is like "r1" or "r1/o0".
      const std::string name = pick.option->name.str();
      const int request = name[1] - '0';
      const int device = pick.device->id.name.view()[1] - '0';
      Grant& grant = grants[request];
      grant.option = name.ends_with("o1") ? 1 : 0;
      grant.devices += 1U << device;
      const ModelOption& option = requests_[request].options[grant.option];
      const Nanos share = pick.share ? pick.share->front().second : 0;
      EXPECT_EQ(static_cast<int>(share / 1'000'000'000),
                option.admin ? 0 : devices_[device].Consumed(option.asked));
    }
    return grants;
  }

 private:
  int Below(int bound) { return static_cast<int>(random_() % bound); }

  bool Meets(const ModelOption& option, unsigned granted) const {
    unsigned matching = 0;
    unsigned barred = 0;
    for (int d = 0; d < kDevices; ++d) {
      const ModelDevice& device = devices_[d];
      if ((option.model < 0 || option.model == device.model) &&
          device.Consumed(option.asked))
        matching |= 1U << d;
      if (device.tainted && !option.tolerates) barred |= 1U << d;
    }
    return (granted & (barred | ~matching)) == 0 &&
           (option.count == 0 ? granted == matching && granted != 0
                              : std::popcount(granted) == option.count);
  }

  bool HasRoomFor(const std::vector<Grant>& grants) const {
    int counter = 0;
    bool draws = false;
    for (int d = 0; d < kDevices; ++d) {
      const ModelDevice& device = devices_[d];
      int users = device.held > 0 ? 1 : 0;
      int taken = device.held;
      std::set<int> claims;
      for (size_t r = 0; r < grants.size(); ++r) {
        if ((grants[r].devices >> d & 1) == 0) continue;
        if (!claims.insert(requests_[r].claim).second && !device.shareable)
          return false;
        const ModelOption& option = requests_[r].options[grants[r].option];
        if (option.admin) continue;
        ++users;
        taken += device.Consumed(option.asked).value_or(0);
      }
      if (device.shareable ? taken > device.capacity : users > 1) return false;
      if (users > 0) counter += device.counter;
      draws |= users > 0 && device.held == 0 && device.counter > 0;
    }
    return counter <= kCounter || !draws;
  }

  bool KeepsConstraints(const std::vector<Grant>& grants) const {
    std::map<int, std::vector<int>> values;
    for (size_t r = 0; r < grants.size(); ++r) {
      for (int d = 0; d < kDevices; ++d) {
        if ((grants[r].devices >> d & 1) != 0)
          values[requests_[r].claim].push_back(devices_[d].root);
      }
    }
    return std::ranges::all_of(values, [&](const auto& each) {
      const Root wanted = roots_.at(each.first);
      const std::set<int> distinct(each.second.begin(), each.second.end());
      return wanted == Root::kAny ||
             (!distinct.contains(-1) &&
              distinct.size() ==
                  (wanted == Root::kSame ? 1 : each.second.size()));
    });
  }

  std::string Slice() const {
    const std::vector<std::string> policies = {
        "", "requestPolicy: {default: 2, validValues: [2, 5]}",
        "requestPolicy: {default: 2, validRange: {min: 2, max: 6, step: 2}}"};
    std::string text = absl::StrCat(
        "metadata: {name: s}, spec: {driver: d, nodeName: n, pool: {name: p, "
        "resourceSliceCount: 1}, "
        "sharedCounters: [{name: set, counters: {c: {value: ",
        kCounter, "}}}], devices: [");
    for (int d = 0; d < kDevices; ++d) {
      const ModelDevice& device = devices_[d];
      absl::StrAppend(
          &text, "{name: d", d, ", attributes: {model: {int: ", device.model,
          "}",
          device.root < 0 ? ""
                          : absl::StrCat(", root: {int: ", device.root, "}"),
          "}, capacity: {memory: {value: ", device.capacity, ", ",
          policies[static_cast<size_t>(device.policy)], "}}",
          device.shareable ? ", allowMultipleAllocations: true" : "",
          device.tainted ? ", taints: [{key: t, effect: NoSchedule}]" : "");
      if (device.counter > 0)
        absl::StrAppend(
            &text,
            ", consumesCounters: [{counterSet: set, counters: {c: {value: ",
            device.counter, "}}}]");
      text += "}, ";
    }
    return text + "]}";
  }

  std::string Holder() const {
    std::string text =
        "metadata: {name: other}, status: {allocation: {devices: {results: [";
    for (int d = 0; d < kDevices; ++d) {
      if (devices_[d].held == 0) continue;
      absl::StrAppend(&text, "{driver: d, pool: p, device: d", d);
      if (devices_[d].shareable)
        absl::StrAppend(&text, ", shareID: s, consumedCapacity: {memory: ",
                        devices_[d].held, "}");
      text += "}, ";
    }
    return text + "]}}}";
  }

  static std::string Fields(const ModelOption& option) {
    std::string text = absl::StrCat(
        "deviceClassName: any, ",
        option.count == 0 ? "allocationMode: All"
                          : absl::StrCat("count: ", option.count),
        option.tolerates ? ", tolerations: [{operator: Exists}]" : "",
        option.admin ? ", adminAccess: true" : "");
    if (option.model >= 0)
      absl::StrAppend(
          &text,
          ", selectors: [{cel: {expression: 'device.attributes.d.model == ",
          option.model, "'}}]");
    if (option.asked > 0)
      absl::StrAppend(&text, ", capacity: {requests: {memory: ", option.asked,
                      "}}");
    return text;
  }

  std::string Claim(int claim) const {
    std::string text = "metadata: {name: c}, spec: {devices: {requests: [";
    for (size_t r = 0; r < requests_.size(); ++r) {
      if (requests_[r].claim != claim) continue;
      const std::vector<ModelOption>& options = requests_[r].options;
      absl::StrAppend(
          &text, "{name: r", r,
          options.size() == 1
              ? absl::StrCat(", exactly: {", Fields(options[0]), "}}, ")
              : absl::StrCat(", firstAvailable: [{name: o0, ",
                             Fields(options[0]), "}, {name: o1, ",
                             Fields(options[1]), "}]}, "));
    }
    const Root root = roots_.at(claim);
    return absl::StrCat(text, "], constraints: [",
                        root == Root::kAny    ? ""
                        : root == Root::kSame ? "{matchAttribute: d/root}"
                                              : "{distinctAttribute: d/root}",
                        "]}}");
  }

  std::mt19937 random_;
  std::vector<ModelDevice> devices_;
  std::vector<ModelRequest> requests_;
  // By claim.
  std::map<int, Root> roots_;
};

TEST(DevicesPropertyTest, TheAllocatorFindsAValidSolutionIfThereIsAny) {
  constexpr int kSeeds = 3'000;
  int solved = 0;
  for (int seed = 1; seed <= kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    const DevicePuzzle puzzle(seed);
    const std::optional<std::vector<Grant>> grants = puzzle.Allocate();
    ASSERT_TRUE(grants ? puzzle.IsValid(*grants) : !puzzle.HasSolution())
        << (grants ? "invalid" : "missed");
    solved += grants ? 1 : 0;
  }
  EXPECT_GT(solved, kSeeds / 4);
  EXPECT_LT(solved, kSeeds * 3 / 4);
}

}  // namespace
}  // namespace lodestone
