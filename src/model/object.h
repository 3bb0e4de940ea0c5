#ifndef LODESTONE_MODEL_OBJECT_H_
#define LODESTONE_MODEL_OBJECT_H_

#include <cstddef>
#include <memory>
#include <string>

#include "absl/strings/string_view.h"
#include "base/symbol.h"
#include "model/kind.h"

namespace lodestone {

// What every object of a snapshot has. Objects are immutable once shared.
struct Object {
  // "namespace/name", or the name alone for a cluster-wide kind.
  std::string FullName() const {
    return ns.empty() ? name : ns.str() + "/" + name;
  }

  bool operator==(const Object&) const = default;

  Kind kind = Kind::kPod;
  Symbol ns;
  std::string name;
  // Empty in a hand-written manifest.
  std::string uid;
};

// An absent UID, as in a hand-written snapshot, matches any.
inline bool SameUid(absl::string_view a, absl::string_view b) {
  return a == b || a.empty() || b.empty();
}

// The start of `name`, for making another. A name may have 253 characters, and
// no part of it may end in "-" or ".".
inline absl::string_view NameStem(absl::string_view name, size_t max_size) {
  name = name.substr(0, max_size);
  return name.substr(0, name.find_last_not_of("-.") + 1);
}

using ObjectPtr = std::shared_ptr<const Object>;

struct Node;
struct Pod;
using NodePtr = std::shared_ptr<const Node>;
using PodPtr = std::shared_ptr<const Pod>;

}  // namespace lodestone

#endif  // LODESTONE_MODEL_OBJECT_H_
