#ifndef LODESTONE_MODEL_CATTLE_LABEL_H_
#define LODESTONE_MODEL_CATTLE_LABEL_H_

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "base/symbol.h"
#include "model/labels.h"

namespace lodestone {

// The labels that Cattle implies on every pod.
inline constexpr absl::string_view kStackLabel = "io.rancher.stack.name";
inline constexpr absl::string_view kServiceLabel =
    "io.rancher.stack_service.name";

// An item of a Cattle rule: "key=value", or "key" for any value. Matching
// ignores letter case.
struct CattleLabel {
  // Trims spaces. Nothing if the key is empty or holds a space, or if there is
  // a second "=".
  static std::optional<CattleLabel> Parse(absl::string_view item);

  bool Matches(absl::string_view label_key,
               absl::string_view label_value) const;
  bool Matches(const Labels& labels) const;
  std::string ToString() const;

  bool operator==(const CattleLabel&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const CattleLabel& label) {
    return H::combine(std::move(hash), label.key, label.value, label.any_value);
  }

  // Both in lower case.
  Symbol key;
  Symbol value;
  bool any_value = false;
};

}  // namespace lodestone

#endif  // LODESTONE_MODEL_CATTLE_LABEL_H_
