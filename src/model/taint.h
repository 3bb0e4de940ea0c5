#ifndef LODESTONE_MODEL_TAINT_H_
#define LODESTONE_MODEL_TAINT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/types/span.h"
#include "base/interned.h"
#include "base/symbol.h"

namespace lodestone {

// kAny is an empty effect, which in a toleration stands for all of them.
enum class Effect : uint8_t {
  kAny,
  kNoSchedule,
  kPreferNoSchedule,
  kNoExecute,
  kUnknown
};

Effect ParseEffect(absl::string_view name);

inline constexpr absl::string_view kUnreachableTaint =
    "node.kubernetes.io/unreachable";

struct Taint {
  // Kubernetes' own taints tell of a node's condition, which comes and goes.
  bool IsOfCondition() const {
    return absl::StartsWith(key.view(), "node.kubernetes.io/");
  }
  bool KeepsPodsOff() const {
    return effect == Effect::kNoSchedule || effect == Effect::kNoExecute;
  }
  // In kubectl's syntax: "gpu=yes:NoSchedule".
  std::string ToString() const;

  bool operator==(const Taint&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Taint& t) {
    return H::combine(std::move(hash), t.key, t.value, t.effect);
  }

  Symbol key;
  Symbol value;
  Effect effect = Effect::kNoSchedule;
};

// Null for a node without taints.
using TaintSet = Interned<std::vector<Taint>>;

struct Toleration {
  enum class Operator : uint8_t { kEqual, kExists, kGt, kLt, kUnknown };

  bool Tolerates(const Taint& taint) const;

  bool operator==(const Toleration&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Toleration& t) {
    return H::combine(std::move(hash), t.key, t.value, t.op, t.effect,
                      t.seconds.value_or(0));
  }

  // Empty for every key.
  Symbol key;
  Symbol value;
  Operator op = Operator::kEqual;
  Effect effect = Effect::kAny;
  // How long a NoExecute taint is borne; for ever if absent.
  std::optional<int64_t> seconds;
};

bool Tolerates(absl::Span<const Toleration> tolerations, const Taint& taint);

}  // namespace lodestone

#endif  // LODESTONE_MODEL_TAINT_H_
