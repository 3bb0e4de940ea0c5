#ifndef LODESTONE_RULES_FRAMEWORK_REASON_H_
#define LODESTONE_RULES_FRAMEWORK_REASON_H_

#include <string>
#include <utility>

#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "base/symbol.h"

namespace lodestone {

// Whether evicting pods could get a node past a rejection.
enum class Remedy : bool { kNone, kEviction };

// One way in which a node can fail a rule. Each is a constant in its rule's
// file, and is known by its address.
struct Cause {
  // kube-scheduler's text, where it has one. It names no node and no other pod,
  // as it goes into the pod's events. "$0" stands for the operand.
  absl::string_view message;
  // The same, said of the one node that a pod runs on. Empty for a cause that
  // is no fault of a running pod.
  absl::string_view of_running_pod;
  // kube-scheduler finds it before it looks at any node, and reports it alone.
  bool of_whole_pod = false;
  // Another cause that tells of the same conflict from the other pod's side.
  // Where a node has both, a summary gives only this one.
  const Cause* mirror = nullptr;
  // If it leaves a node not judged: the name by which a user waives that.
  absl::string_view check = "volumes";
};

// Why a node fails. Logic compares these; only what faces a user makes text.
struct Reason {
  std::string Message() const {
    return absl::StrReplaceAll(cause->message, {{"$0", operand.view()}});
  }

  bool operator==(const Reason&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Reason& reason) {
    return H::combine(std::move(hash), reason.cause, reason.operand);
  }

  const Cause* cause;
  // Such as the resource that is short.
  Symbol operand;
};

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_REASON_H_
