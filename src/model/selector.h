#ifndef LODESTONE_MODEL_SELECTOR_H_
#define LODESTONE_MODEL_SELECTOR_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/symbol.h"
#include "model/labels.h"

namespace lodestone {

// Base-10 with an optional sign, as Gt and Lt read a label.
std::optional<int64_t> ParseInteger(absl::string_view text);

struct Requirement {
  enum class Operator : uint8_t {
    kIn,
    kNotIn,
    kExists,
    kDoesNotExist,
    kGt,
    kLt
  };

  // `value` is null for a missing label.
  bool Accepts(const Symbol* value) const;
  // In kubectl's syntax: "app=redis", "env in (prod,qa)".
  std::string ToString() const;

  bool operator==(const Requirement&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Requirement& r) {
    return H::combine(std::move(hash), r.key, r.op, r.values);
  }

  Symbol key;
  Operator op = Operator::kIn;
  // Sorted and distinct. For Gt and Lt, one integer.
  std::vector<Symbol> values;
};

// All of its requirements; by default none, which matches everything.
struct LabelSelector {
  // What an absent selector means.
  static LabelSelector Nothing() { return {.matches_nothing = true}; }
  // Requires each of `labels`.
  static LabelSelector Of(const Labels& labels);

  bool Matches(const Labels& labels) const;
  std::string ToString() const;

  bool operator==(const LabelSelector&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const LabelSelector& s) {
    return H::combine(std::move(hash), s.matches_nothing, s.requirements);
  }

  bool matches_nothing = false;
  std::vector<Requirement> requirements;
};

// One alternative of a node affinity.
struct NodeTerm {
  // The term that matches the node of that name.
  static NodeTerm Named(const Symbol& node);

  std::string ToString() const;

  bool operator==(const NodeTerm&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const NodeTerm& t) {
    return H::combine(std::move(hash), t.labels, t.names);
  }

  // Matches nothing if the term is empty or invalid.
  LabelSelector labels;
  // On metadata.name: In or NotIn, with one value.
  std::vector<Requirement> names;
  // Why the term is invalid, if it is.
  std::string error;
};

}  // namespace lodestone

#endif  // LODESTONE_MODEL_SELECTOR_H_
