// Reads what people type for kubectl. An error quotes the text at fault.

#ifndef LODESTONE_PLACEMENT_INSIGHT_SYNTAX_H_
#define LODESTONE_PLACEMENT_INSIGHT_SYNTAX_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/symbol.h"
#include "model/selector.h"
#include "model/taint.h"

namespace lodestone {

template <typename... Parts>
absl::Status BadRequest(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// Puts "place: " before an error's message. OK stays OK.
absl::Status At(absl::string_view place, const absl::Status& status);

template <typename T>
absl::StatusOr<T> At(absl::string_view place, absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return At(place, result.status());
}

absl::Status CheckLabel(absl::string_view key, absl::string_view value = "");

// "app=web,env in (prod,qa),!canary". Empty text selects everything.
absl::StatusOr<LabelSelector> ParseSelector(absl::string_view text);

struct LabelChange {
  Symbol key;
  Symbol value;
  bool remove = false;
};
// "disk=ssd" or "disk-".
absl::StatusOr<LabelChange> ParseLabelChange(absl::string_view text);

struct TaintChange {
  // A removal that names no effect has Effect::kAny.
  Taint taint;
  bool remove = false;
};
// "gpu=yes:NoExecute", "gpu:NoExecute-" or "gpu-".
absl::StatusOr<TaintChange> ParseTaintChange(absl::string_view text);

}  // namespace lodestone

#endif  // LODESTONE_PLACEMENT_INSIGHT_SYNTAX_H_
