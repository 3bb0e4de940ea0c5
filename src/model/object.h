#ifndef LODESTONE_MODEL_OBJECT_H_
#define LODESTONE_MODEL_OBJECT_H_

#include <memory>
#include <string>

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

using ObjectPtr = std::shared_ptr<const Object>;

struct Node;
struct Pod;
using NodePtr = std::shared_ptr<const Node>;
using PodPtr = std::shared_ptr<const Pod>;

}  // namespace lodestone

#endif  // LODESTONE_MODEL_OBJECT_H_
