// Reads what people type for kubectl. An error quotes the text at fault.

#ifndef LODESTONE_KUBE_SYNTAX_H_
#define LODESTONE_KUBE_SYNTAX_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/symbol.h"
#include "model/selector.h"
#include "model/taint.h"

namespace lodestone {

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

#endif  // LODESTONE_KUBE_SYNTAX_H_
