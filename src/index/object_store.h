#ifndef LODESTONE_INDEX_OBJECT_STORE_H_
#define LODESTONE_INDEX_OBJECT_STORE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/hash/hash.h"
#include "absl/strings/string_view.h"
#include "base/symbol.h"
#include "model/features.h"
#include "model/kind.h"
#include "model/labels.h"
#include "model/object.h"
#include "model/pod.h"
#include "model/pod_selector.h"

namespace lodestone {

// What else an object is looked up by: a volume by its claim's name or else
// by its class, a storage capacity by its class, an attachment by its node, a
// device class by its extended resource, and a policy, an autoscaler or a
// ReplicaSet by its namespace.
std::optional<Symbol> GroupOf(const Object& object);

// Every object of the snapshot, by kind, namespace and name.
class ObjectStore {
 public:
  // Returns the object that it replaces, if any.
  ObjectPtr Put(ObjectPtr object);
  // Returns the object that had the name of `object`, if any.
  ObjectPtr Take(const Object& object);

  // Null if absent. `ns` is empty for a cluster-wide kind.
  const ObjectPtr& Get(Kind kind, const Symbol& ns,
                       absl::string_view name) const;
  // T is the model's type for `kind`.
  template <typename T>
  const T* Find(Kind kind, const Symbol& ns, absl::string_view name) const {
    return static_cast<const T*>(Get(kind, ns, name).get());
  }
  // An unknown namespace has none.
  const Labels& NamespaceLabels(const Symbol& ns) const;
  // Whether `selector` matches `pod`, given the labels of its namespace.
  bool Selects(const PodSelector& selector, const Pod& pod) const;

  size_t Count(Kind kind) const { return entries_[kind].size(); }
  // By kind, and otherwise in no fixed order.
  std::vector<ObjectPtr> All() const;
  // In no fixed order.
  void ForEach(Kind kind,
               absl::FunctionRef<void(const ObjectPtr&)> visit) const;

  // The objects of a kind that GroupOf() files under `group`, by name.
  template <typename T>
  std::vector<const T*> InGroup(Kind kind, const Symbol& group) const {
    std::vector<const T*> members;
    ForEachInGroup(kind, group, [&](const Object& object) {
      members.push_back(static_cast<const T*>(&object));
    });
    std::ranges::sort(members, [](const Object* a, const Object* b) {
      return std::tie(a->name, a->ns) < std::tie(b->name, b->ns);
    });
    return members;
  }
  // The same in no fixed order.
  void ForEachInGroup(Kind kind, const Symbol& group,
                      absl::FunctionRef<void(const Object&)> visit) const;
  size_t CountInGroup(Kind kind, const Symbol& group) const;

  // Whether the kind could not be read, so that an absent object proves
  // nothing.
  bool IsUnlisted(Kind kind) const { return unlisted_[kind]; }
  const KindSet& unlisted() const { return unlisted_; }
  void set_unlisted(const KindSet& kinds) { unlisted_ = kinds; }

  const Features& features() const { return features_; }
  void set_features(const Features& features) { features_ = features; }

  // A relist goes into the live store, so it needs no second copy: it begins an
  // epoch, puts what exists, and then removes what it has not put.
  void BeginEpoch(Kind kind) { ++epochs_[kind]; }
  std::vector<ObjectPtr> NotPutThisEpoch(Kind kind) const;

 private:
  using Key = std::pair<const Symbol&, absl::string_view>;
  struct Entry {
    // Replaced only by an object of the same name, so the hash holds.
    mutable ObjectPtr object;
    mutable uint32_t epoch;
  };
  static Key KeyOf(const Key& key) { return key; }
  static Key KeyOf(const Entry& entry) {
    return {entry.object->ns, entry.object->name};
  }
  struct Hash {
    using is_transparent = void;
    size_t operator()(const auto& item) const {
      const Key key = KeyOf(item);
      return absl::HashOf(key.first, key.second);
    }
  };
  struct Equal {
    using is_transparent = void;
    bool operator()(const auto& a, const auto& b) const {
      return KeyOf(a) == KeyOf(b);
    }
  };

  // Either may be null.
  void Regroup(const Object* before, const Object* after);

  PerKind<absl::flat_hash_set<Entry, Hash, Equal>> entries_;
  PerKind<uint32_t> epochs_;
  PerKind<absl::flat_hash_map<Symbol, absl::flat_hash_set<const Object*>>>
      groups_;
  KindSet unlisted_;
  Features features_;
};

}  // namespace lodestone

#endif  // LODESTONE_INDEX_OBJECT_STORE_H_
