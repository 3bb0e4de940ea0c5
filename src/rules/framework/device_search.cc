#include "rules/framework/device_search.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"

namespace lodestone {
namespace {

using Attribute = DeviceTraits::Attribute;
using Capacity = DeviceTraits::Capacity;
using Option = DeviceNeeds::Option;

// The API server's limit for one claim.
constexpr int64_t kMaxResults = 32;
// In devices tried, for one node.
constexpr int64_t kMaxWork = 20'000;

const Attribute* AttributeOf(const Device& device, const QualifiedName& name) {
  const auto found =
      std::ranges::find(device.traits->attributes, name, &Attribute::name);
  return found == device.traits->attributes.end() ? nullptr : &*found;
}

bool HaveSame(const Device& a, const Device& b, const QualifiedName& name) {
  const Attribute* left = AttributeOf(a, name);
  const Attribute* right = AttributeOf(b, name);
  return left && right ? *left == *right : left == right;
}

// What a request takes of a shareable device. Nothing if its policy refuses.
std::optional<Nanos> Consumed(const Capacity& capacity,
                              std::optional<Nanos> asked) {
  if (!asked) return capacity.by_default.value_or(capacity.value);
  if (!capacity.valid.empty()) {
    const auto next = std::ranges::find_if(
        capacity.valid, [&](Nanos each) { return each >= *asked; });
    return next == capacity.valid.end() ? std::nullopt : std::optional(*next);
  }
  const Nanos least = capacity.min.value_or(0);
  Nanos amount = std::max(*asked, least);
  if (capacity.step)
    amount = least + (amount - least + *capacity.step - 1) / *capacity.step *
                         *capacity.step;
  return capacity.max && amount > *capacity.max ? std::nullopt
                                                : std::optional(amount);
}

bool AppliesTo(const DeviceNeeds::Constraint& constraint,
               const DeviceNeeds::Request& request, const Option& option) {
  return constraint.requests.empty() ||
         std::ranges::any_of(constraint.requests, [&](const Symbol& name) {
           return name == request.name || name == option.name;
         });
}

}  // namespace

DeviceSearch::DeviceSearch(const Index& index, const DeviceTable::Needs& claims,
                           NodeId node)
    : index_(index), claims_(claims) {
  for (const DeviceTable::Reachable& each : index.devices().ReachableFrom(node))
    slots_.push_back({each, index.devices().HoldersOf(each.device->id),
                      CountersOf(*each.device, *each.slice, *each.pool),
                      slots_.size()});
  CountWhatIsHeld();
  for (size_t claim = 0; claim < claims.size(); ++claim) {
    for (const DeviceNeeds::Request& given : claims[claim]->requests) {
      Request& request = requests_.emplace_back(Request{claim});
      for (const Option& option : given.options) {
        Choice& choice = request.choices.emplace_back(Choice{&option});
        choice.candidates.reserve(slots_.size());
        for (size_t slot = 0; slot < slots_.size(); ++slot)
          choice.candidates.push_back(Examine(option, slot));
        for (const DeviceNeeds::Constraint& constraint :
             claims[claim]->constraints) {
          if (AppliesTo(constraint, given, option))
            choice.constraints.push_back(&constraint);
        }
      }
    }
  }
  FindLikeSlots();
}

std::optional<DeviceSearch::Draws> DeviceSearch::CountersOf(
    const Device& device, const ResourceSlice& slice,
    const DeviceTable::Pool& pool) {
  Draws draws;
  for (const auto& consumed : device.consumes) {
    // Before Kubernetes 1.35 a set is in the device's own slice.
    const NamedAmounts* set = nullptr;
    for (const ResourceSlice* other : pool.current) {
      for (const auto& [name, counters] : other->counter_sets) {
        if (name == consumed.first && (!set || other == &slice))
          set = &counters;
      }
    }
    if (!set) return std::nullopt;
    for (const auto& [name, amount] : consumed.second) {
      const auto counter =
          std::ranges::find(*set, name, &NamedAmounts::value_type::first);
      if (counter == set->end()) return std::nullopt;
      const Stock stock(set, counter - set->begin());
      left_.try_emplace(stock, counter->second);
      draws.emplace_back(stock, amount);
    }
  }
  return draws;
}

void DeviceSearch::CountWhatIsHeld() {
  absl::flat_hash_set<const DeviceTable::Pool*> counted;
  for (const Slot& slot : slots_) {
    const DeviceTraits& traits = *slot.reachable.device->traits;
    for (size_t i = 0; traits.shareable && i < traits.capacity.size(); ++i) {
      Nanos& left = left_[StockOf(slot, i)] = traits.capacity[i].value;
      for (const DeviceTable::Holder& holder : slot.holders) {
        for (const auto& [name, amount] :
             holder.result->share.value_or(NamedAmounts())) {
          if (name == traits.capacity[i].written) left -= amount;
        }
      }
    }
    // A device that this node does not reach may draw on the same counters.
    const DeviceTable::Pool& pool = *slot.reachable.pool;
    if (!pool.has_counters || !counted.insert(&pool).second) continue;
    for (const ResourceSlice* slice : pool.current) {
      for (const Device& device : slice->devices) {
        if (index_.devices().HoldersOf(device.id).empty()) continue;
        for (const auto& [stock, amount] :
             CountersOf(device, *slice, pool).value_or(Draws()))
          left_[stock] -= amount;
      }
    }
  }
}

DeviceSearch::Candidate DeviceSearch::Examine(const Option& option,
                                              size_t slot) {
  const Device& device = DeviceAt(slot);
  const DeviceTraits& traits = *device.traits;
  const auto* device_class = index_.objects().Find<DeviceClass>(
      Kind::kDeviceClass, Symbol(), option.device_class.view());
  const bool is_known = device_class && traits.is_known && !option.name.empty();
  Candidate candidate{slot, is_known ? Match::kYes : Match::kUnknown,
                      Bar::kSelector};
  for (const auto* selectors :
       {device_class ? &device_class->selectors : nullptr, &option.selectors}) {
    for (size_t i = 0;
         is_known && i < selectors->size() && candidate.match != Match::kError;
         ++i) {
      const Match match =
          index_.devices().selectors().Test((*selectors)[i], device.traits);
      if (match == Match::kNo)
        return {slot, match, Bar::kSelector, (*selectors)[i]};
      if (match != Match::kYes && candidate.match == Match::kYes)
        candidate = {slot, match, Bar::kSelector, (*selectors)[i]};
    }
  }

  candidate.bar = Bar::kCapacity;
  size_t named = 0;
  for (size_t i = 0; i < traits.capacity.size() &&
                     (traits.shareable || !option.capacity.empty());
       ++i) {
    const Capacity& capacity = traits.capacity[i];
    std::optional<Nanos> amount;
    for (const auto& [name, asked] : option.capacity) {
      if (QualifiedName::Of(name.view(), traits.driver) == capacity.name)
        amount = asked;
    }
    if (amount) ++named;
    if (traits.shareable && !(amount = Consumed(capacity, amount)))
      return candidate;
    if (amount > capacity.value) return candidate;
    if (traits.shareable)
      candidate.share.emplace_back(StockOf(slots_[slot], i), *amount);
  }
  if (named < option.capacity.size() && traits.is_known) return candidate;

  const bool is_tainted =
      index_.devices().FindTaint(device, option.tolerations) != nullptr;
  const bool is_held =
      !option.admin_access &&
      std::ranges::any_of(slots_[slot].holders,
                          [&](const DeviceTable::Holder& holder) {
                            return !traits.shareable ||
                                   (traits.is_known && !holder.result->share);
                          });
  candidate.bar = is_held ? Bar::kHeld : is_tainted ? Bar::kTaint : Bar::kNone;
  return candidate;
}

void DeviceSearch::FindLikeSlots() {
  const auto are_alike = [&](size_t a, size_t b) {
    if (slots_[a].counters != slots_[b].counters ||
        DeviceAt(a).traits->shareable || DeviceAt(b).traits->shareable)
      return false;
    for (const Request& request : requests_) {
      for (const Choice& choice : request.choices) {
        const Candidate& left = choice.candidates[a];
        const Candidate& right = choice.candidates[b];
        if (left.bar != right.bar || left.match != right.match ||
            !std::ranges::all_of(
                choice.constraints, [&](const DeviceNeeds::Constraint* each) {
                  return HaveSame(DeviceAt(a), DeviceAt(b), each->attribute);
                }))
          return false;
      }
    }
    return true;
  };
  // Admin access leaves a device to other claims, but not to its own.
  for (const Request& request : requests_) {
    if (request.choices.front().option->admin_access) return;
  }
  // Missing a likeness costs only time, so only the latest sorts are compared.
  constexpr size_t kSortsCompared = 16;
  std::vector<size_t> sorts;
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    const auto latest = sorts.end() - static_cast<ptrdiff_t>(std::min(
                                          sorts.size(), kSortsCompared));
    const auto like = std::find_if(latest, sorts.end(), [&](size_t other) {
      return are_alike(slot, other);
    });
    like == sorts.end() ? sorts.push_back(slot)
                        : void(slots_[slot].like = *like);
  }
}

bool DeviceSearch::IsOpen(const Candidate& candidate) const {
  return candidate.bar == Bar::kNone &&
         (candidate.match == Match::kYes ||
          (is_lenient_ && candidate.match == Match::kUnknown));
}

bool DeviceSearch::KeepsConstraints(const Step& step) const {
  const Device& device = DeviceAt(step.candidate->slot);
  for (const DeviceNeeds::Constraint* constraint : step.choice->constraints) {
    if (constraint == ignored_ || !device.traits->is_known) continue;
    const Attribute* own = AttributeOf(device, constraint->attribute);
    if (!own || (own->type == Attribute::Type::kOther && !is_lenient_))
      return false;
    for (const Step& earlier : steps_) {
      if (earlier.request->claim == step.request->claim &&
          std::ranges::count(earlier.choice->constraints, constraint) > 0 &&
          HaveSame(device, DeviceAt(earlier.candidate->slot),
                   constraint->attribute) == constraint->is_distinct)
        return false;
    }
  }
  return true;
}

bool DeviceSearch::Draw(const Step& step, int sign) {
  if (step.choice->option->admin_access) return true;
  Slot& slot = slots_[step.candidate->slot];
  bool suffices = slot.counters.has_value();
  const auto draw = [&](const Draws& draws) {
    for (const auto& [stock, amount] : draws)
      suffices &= (left_[stock] -= sign * amount) >= 0;
  };
  draw(step.candidate->share);
  slot.uses += sign;
  if (slot.counters && slot.holders.empty() && slot.uses == (sign > 0 ? 1 : 0))
    draw(*slot.counters);
  return suffices || ignores_stocks_;
}

bool DeviceSearch::Take(const Step& step) {
  const size_t slot = step.candidate->slot;
  const bool is_exclusive = !DeviceAt(slot).traits->shareable;
  int64_t results = 0;
  for (const Step& earlier : steps_) {
    if (earlier.request->claim != step.request->claim) continue;
    if (++results == kMaxResults ||
        (is_exclusive && earlier.candidate->slot == slot))
      return false;
  }
  if ((is_exclusive && slots_[slot].uses > 0 &&
       !step.choice->option->admin_access) ||
      !KeepsConstraints(step))
    return false;
  steps_.push_back(step);
  if (Draw(step, 1)) return true;
  GiveBack();
  return false;
}

void DeviceSearch::GiveBack() {
  Draw(steps_.back(), -1);
  steps_.pop_back();
}

// Whether the requests from this one on could be met, were all that is open to
// one of them open to each.
bool DeviceSearch::HasEnoughLeft(size_t request) const {
  int64_t wanted = 0;
  Bitset open;
  for (; request < requests_.size(); ++request) {
    int64_t least = kMaxResults + 1;
    bool is_possible = false;
    for (const Choice& choice : requests_[request].choices) {
      const int64_t count = choice.option->count.value_or(1);
      int64_t own = 0;
      least = std::min(least, count);
      for (const Candidate& each : choice.candidates) {
        const bool is_exclusive = !DeviceAt(each.slot).traits->shareable &&
                                  !choice.option->admin_access;
        if (!IsOpen(each) || (is_exclusive && slots_[each.slot].uses > 0))
          continue;
        ++own;
        is_exclusive ? open.Insert(each.slot) : void(least = 0);
      }
      is_possible |= own >= count;
    }
    if (!is_possible) return false;
    wanted += least;
  }
  return static_cast<int64_t>(open.size()) >= wanted;
}

bool DeviceSearch::PickFrom(size_t request, const Choice& choice, size_t first,
                            int64_t wanted) {
  if (wanted == 0) return MeetRequest(request + 1);
  const std::vector<Candidate>& candidates = choice.candidates;
  Bitset tried;
  for (size_t i = first;
       std::ssize(candidates) - static_cast<int64_t>(i) >= wanted; ++i) {
    if (!IsOpen(candidates[i]) || tried.Contains(slots_[i].like)) continue;
    if (--work_left_ < 0) return false;
    if (!Take({&requests_[request], &choice, &candidates[i]})) continue;
    if (PickFrom(request, choice, i + 1, wanted - 1)) return true;
    GiveBack();
    tried.Insert(slots_[i].like);
  }
  return false;
}

bool DeviceSearch::MeetRequest(size_t request) {
  if (request == requests_.size()) return true;
  if (--work_left_ < 0 || !HasEnoughLeft(request)) return false;
  for (const Choice& choice : requests_[request].choices) {
    if (choice.option->count) {
      if (PickFrom(request, choice, 0, *choice.option->count)) return true;
      continue;
    }
    // A device that may match must be had too, or else be taken not to match.
    const size_t before = steps_.size();
    const bool has_all =
        std::ranges::all_of(choice.candidates, [&](const Candidate& each) {
          if (!slots_[each.slot].reachable.pool->is_complete) return false;
          if (each.bar <= Bar::kCapacity) return true;
          return (IsOpen(each) &&
                  Take({&requests_[request], &choice, &each})) ||
                 (is_lenient_ && each.match == Match::kUnknown);
        });
    if (has_all && steps_.size() > before && MeetRequest(request + 1))
      return true;
    while (steps_.size() > before) GiveBack();
  }
  return false;
}

bool DeviceSearch::Solve() {
  while (!steps_.empty()) GiveBack();
  work_left_ = kMaxWork;
  return MeetRequest(0);
}

// kube-scheduler stops examining a request's devices once it has enough.
bool DeviceSearch::FindTrouble(Match match, bool is_solved) {
  for (const Request& request : requests_) {
    const auto last = std::find_if(
        steps_.rbegin(), steps_.rend(),
        [&](const Step& step) { return step.request == &request; });
    for (const Choice& choice : request.choices) {
      const bool is_chosen = is_solved && last->choice == &choice;
      for (const Candidate& each : choice.candidates) {
        if (is_chosen && choice.option->count &&
            each.slot > last->candidate->slot)
          break;
        if (each.match != match ||
            (each.bar == Bar::kHeld && choice.option->count))
          continue;
        trouble_ = {request.claim, choice.option, each.selector,
                    &DeviceAt(each.slot)};
        return true;
      }
      if (is_chosen) break;
    }
  }
  return false;
}

DeviceSearch::Outcome DeviceSearch::Run() {
  const bool is_solved = Solve();
  if (FindTrouble(Match::kError, is_solved)) return Outcome::kError;
  const bool is_unsure = FindTrouble(Match::kUnknown, is_solved);
  if (is_solved) return is_unsure ? Outcome::kUnjudged : Outcome::kFits;
  // An old snapshot does not say how often a shareable device can be had.
  if (work_left_ < 0 || std::ranges::any_of(slots_, [](const Slot& slot) {
        const DeviceTraits& traits = *slot.reachable.device->traits;
        return traits.shareable && !traits.is_known;
      }))
    return Outcome::kUnjudged;
  const bool may_match_lists =
      std::ranges::any_of(slots_, [](const Slot& slot) {
        return std::ranges::count(slot.reachable.device->traits->attributes,
                                  Attribute::Type::kOther,
                                  &Attribute::type) > 0;
      });
  is_lenient_ = is_unsure || may_match_lists;
  return is_lenient_ && (Solve() || work_left_ < 0) ? Outcome::kUnjudged
                                                    : Outcome::kFails;
}

bool DeviceSearch::IsOverdrawn(const ResourceClaim& claim) const {
  return std::ranges::any_of(slots_, [&](const Slot& slot) {
    const auto own =
        std::ranges::count(slot.holders, &claim, &DeviceTable::Holder::claim);
    if (own == 0) return false;
    const DeviceTraits& traits = *slot.reachable.device->traits;
    Draws stocks = slot.counters.value_or(Draws());
    for (size_t i = 0; traits.shareable && i < traits.capacity.size(); ++i)
      stocks.emplace_back(StockOf(slot, i), 0);
    return (!traits.shareable && own < std::ssize(slot.holders)) ||
           std::ranges::any_of(stocks, [&](const auto& each) {
             return left_.at(each.first) < 0;
           });
  });
}

std::vector<DeviceSearch::Pick> DeviceSearch::Picks() const {
  std::vector<Pick> picks;
  for (const auto& [request, choice, candidate] : steps_) {
    Pick& pick = picks.emplace_back(
        Pick{request->claim, choice->option, &DeviceAt(candidate->slot)});
    const DeviceTraits& traits = *pick.device->traits;
    if (!traits.shareable || choice->option->admin_access) continue;
    pick.share.emplace();
    for (size_t i = 0; i < candidate->share.size(); ++i)
      pick.share->emplace_back(traits.capacity[i].written,
                               candidate->share[i].second);
  }
  return picks;
}

}  // namespace lodestone
