#ifndef LODESTONE_MODEL_LABELS_H_
#define LODESTONE_MODEL_LABELS_H_

#include <array>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/interned.h"
#include "base/symbol.h"

namespace lodestone {

using Label = std::pair<Symbol, Symbol>;

// An immutable set of labels, sorted by key and shared by all who have it.
class Labels {
 public:
  Labels() = default;
  explicit Labels(std::vector<Label> labels);

  // From any map of strings to strings.
  template <typename Map>
  static Labels From(const Map& map) {
    std::vector<Label> labels;
    labels.reserve(map.size());
    for (const auto& [key, value] : map) {
      labels.emplace_back(Symbol(key), Symbol(value));
    }
    return Labels(std::move(labels));
  }

  // Null if the key is missing.
  const Symbol* Find(const Symbol& key) const {
    for (const Label& label : *this) {
      if (label.first == key) return &label.second;
    }
    return nullptr;
  }

  const Label* begin() const { return labels_ ? labels_->data() : nullptr; }
  const Label* end() const {
    return labels_ ? begin() + labels_->size() : nullptr;
  }

  bool operator==(const Labels&) const = default;

 private:
  Interned<std::vector<Label>> labels_;
};

// Kubernetes' syntax for the names of namespaces, and of most other objects.
bool IsDnsLabel(absl::string_view name);
bool IsDnsSubdomain(absl::string_view name);

// Kubernetes' syntax for labels.
bool IsLabelKey(absl::string_view key);
bool IsLabelValue(absl::string_view value);
// The same, with an error that quotes whichever is at fault.
absl::Status CheckLabel(absl::string_view key, absl::string_view value = "");

// How the keys end that clouds, drivers and people give to groups of nodes.
inline constexpr auto kGroupKeyEndings = std::to_array<absl::string_view>(
    {"zone", "region", "location", "datacenter", "rack", "pool", "group"});

const Symbol& HostnameKey();
const Symbol& ZoneKey();

}  // namespace lodestone

#endif  // LODESTONE_MODEL_LABELS_H_
