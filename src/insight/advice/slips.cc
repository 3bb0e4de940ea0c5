#include "insight/advice/slips.h"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/text.h"
#include "index/topology.h"

namespace lodestone {
namespace {

std::string LettersAndDigitsOf(absl::string_view text) {
  std::string kept = absl::AsciiStrToLower(text);
  std::erase_if(kept, [](char c) { return !absl::ascii_isalnum(c); });
  return kept;
}

absl::string_view WithoutDomain(const Symbol& key) {
  return key.view().substr(key.view().rfind('/') + 1);
}

// The value of the key that one of `written` stands for. Empty if there is
// none, or more than one.
Symbol FindValue(const std::vector<Symbol>& written, const Topology& topology) {
  Symbol found;
  for (const auto& domain : topology.domains()) {
    if (domain.nodes.empty() ||
        std::ranges::none_of(written, [&](const Symbol& value) {
          return IsSlipFor(value.view(), domain.value.view());
        }))
      continue;
    if (!found.empty()) return {};
    found = domain.value;
  }
  return found;
}

}  // namespace

bool IsSlipFor(absl::string_view written, absl::string_view meant) {
  const std::string a = LettersAndDigitsOf(written);
  const std::string b = LettersAndDigitsOf(meant);
  if (a == b) return !a.empty();
  if (std::ranges::any_of(a + b, absl::ascii_isdigit) ||
      std::max(a.size(), b.size()) < 4 || !IsNear(a, b, 1))
    return false;
  // Another letter makes another short word, and a last letter often counts.
  return a.size() != b.size() || std::ranges::is_permutation(a, b) ||
         (a.size() >= 6 && a.back() == b.back());
}

std::optional<Requirement> FindMeant(const Requirement& written,
                                     const NodeTable& nodes) {
  if (written.op != Requirement::Operator::kIn ||
      !nodes.Matching(LabelSelector{.requirements = {written}}).empty())
    return std::nullopt;
  std::vector<Symbol> keys = {written.key};
  if (nodes.topology(written.key).nodes().empty()) {
    for (const auto& [key, topology] : nodes.topologies()) {
      if (IsSlipFor(written.key.view(), key.view()) ||
          WithoutDomain(written.key) == WithoutDomain(key))
        keys.push_back(key);
    }
    std::ranges::sort(keys, std::less());
  }
  for (const Symbol& key : keys) {
    const Symbol value = FindValue(written.values, nodes.topology(key));
    if (!value.empty()) return Requirement{.key = key, .values = {value}};
  }
  return std::nullopt;
}

}  // namespace lodestone
