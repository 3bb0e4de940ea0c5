#include "model/labels.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/errors.h"
#include "base/text.h"

namespace lodestone {
namespace {

bool IsDnsPart(absl::string_view part) {
  return !part.empty() && part.front() != '-' && part.back() != '-' &&
         std::ranges::all_of(part, [](char c) {
           return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '-';
         });
}

}  // namespace

Labels::Labels(std::vector<Label> labels) {
  if (labels.empty()) return;
  std::sort(labels.begin(), labels.end(),
            [](const Label& a, const Label& b) { return a.first < b.first; });
  labels_ = Interned<std::vector<Label>>::Of(std::move(labels));
}

bool IsDnsLabel(absl::string_view name) {
  return name.size() <= 63 && IsDnsPart(name);
}

bool IsDnsSubdomain(absl::string_view name) {
  const auto parts = absl::StrSplit(name, '.');
  return name.size() <= 253 &&
         std::all_of(parts.begin(), parts.end(), IsDnsPart);
}

bool IsLabelValue(absl::string_view value) {
  if (value.empty()) return true;
  return value.size() <= 63 && absl::ascii_isalnum(value.front()) &&
         absl::ascii_isalnum(value.back()) &&
         std::ranges::all_of(value, [](char c) {
           return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
         });
}

bool IsLabelKey(absl::string_view key) {
  if (const size_t slash = key.find('/'); slash != absl::string_view::npos) {
    if (!IsDnsSubdomain(key.substr(0, slash))) return false;
    key.remove_prefix(slash + 1);
  }
  return !key.empty() && IsLabelValue(key);
}

absl::Status CheckLabel(absl::string_view key, absl::string_view value) {
  if (!IsLabelKey(key)) {
    return Invalid(Quoted(key), " is not a valid label key");
  }
  if (!IsLabelValue(value)) {
    return Invalid(Quoted(value), " is not a valid label value");
  }
  return absl::OkStatus();
}

const Symbol& HostnameKey() {
  static const Symbol& key = *new Symbol("kubernetes.io/hostname");
  return key;
}

const Symbol& ZoneKey() {
  static const Symbol& key = *new Symbol("topology.kubernetes.io/zone");
  return key;
}

}  // namespace lodestone
