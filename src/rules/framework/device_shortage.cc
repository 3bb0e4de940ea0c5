// The part of a DeviceSearch that says why it found nothing.

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/counts.h"
#include "base/text.h"
#include "rules/framework/device_search.h"

namespace lodestone {

// Empty if enough devices are open to it.
std::string DeviceSearch::WhyTooFew(const Choice& choice) const {
  constexpr size_t kMaxNamed = 3;
  const DeviceNeeds::Option& option = *choice.option;
  int64_t open = 0;
  bool is_barred = false;
  std::map<std::string, int64_t> causes;
  std::set<std::string> holders;
  for (const Candidate& each : choice.candidates) {
    const Device& device = DeviceAt(each.slot);
    if (!option.count && !slots_[each.slot].reachable.pool->is_complete)
      return absl::StrCat("needs all the devices that match, and the pool ",
                          device.id.pool.view(), " lacks some of its slices");
    is_barred |= each.bar == Bar::kTaint || each.bar == Bar::kHeld;
    if (each.bar == Bar::kNone) {
      ++open;
    } else if (each.bar == Bar::kHeld) {
      ++causes[""];
      holders.insert(slots_[each.slot].holders.front().claim->FullName());
    } else if (each.bar == Bar::kTaint) {
      ++causes["by the taint " + index_.devices()
                                     .FindTaint(device, option.tolerations)
                                     ->ToString()];
    } else {
      ++causes[each.bar == Bar::kCapacity ? "by the capacity that it asks for"
               : std::ranges::count(option.selectors, each.selector) > 0
                   ? absl::StrCat("by the selector `",
                                  Excerpt(each.selector.view()), "`")
                   : absl::StrCat("by the class ", option.device_class.view())];
    }
  }
  if (open >= option.count.value_or(1) && (option.count || !is_barred))
    return "";
  const std::string needs =
      absl::StrCat("needs ", option.count ? Several(*option.count, "device")
                                          : "all the devices that match");
  if (slots_.empty()) return needs + ", and the node reaches none";
  std::vector<std::string> named(holders.begin(), holders.end());
  named.resize(std::min(named.size(), kMaxNamed));
  std::vector<std::string> parts;
  parts.reserve(causes.size());
  for (const auto& [cause, count] : causes)
    parts.push_back(absl::StrCat(
        count, count == 1 ? " is " : " are ",
        cause.empty()
            ? absl::StrCat(
                  "held by ", absl::StrJoin(named, ", "),
                  holders.size() > named.size() ? " and other claims" : "")
            : "excluded " + cause));
  return absl::StrCat(needs, ", and the node reaches ", slots_.size(),
                      parts.empty() ? "" : ", of which ",
                      absl::StrJoin(parts, " and "));
}

std::string DeviceSearch::WhyNot(const std::vector<std::string>& names) {
  for (const Request& request : requests_) {
    std::vector<std::string> whys;
    for (const Choice& choice : request.choices) {
      const Symbol& name = choice.option->name;
      if (const std::string why = WhyTooFew(choice); !why.empty())
        whys.push_back(absl::StrCat(name.empty() ? "a request" : "the request ",
                                    name.view(), " of ", names[request.claim],
                                    " ", why));
    }
    if (whys.size() == request.choices.size()) return absl::StrJoin(whys, "; ");
  }
  for (size_t claim = 0; claim < claims_.size(); ++claim) {
    for (const DeviceNeeds::Constraint& constraint :
         claims_[claim]->constraints) {
      ignored_ = &constraint;
      if (Solve())
        return absl::StrCat(
            names[claim], " needs devices with ",
            constraint.is_distinct ? "distinct values of " : "the same ",
            constraint.attribute.domain.view(), "/",
            constraint.attribute.name.view(),
            ", and too few that are free have that");
    }
  }
  ignored_ = nullptr;
  ignores_stocks_ = true;
  return Solve()
             ? "the devices that suit have too little left of their shared "
               "counters or capacity"
             : "each request could be met alone, but not all of them together";
}

}  // namespace lodestone
