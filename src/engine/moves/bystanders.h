#ifndef LODESTONE_ENGINE_MOVES_BYSTANDERS_H_
#define LODESTONE_ENGINE_MOVES_BYSTANDERS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "base/interned.h"
#include "base/symbol.h"
#include "engine/view.h"
#include "index/node_set.h"
#include "index/selector_map.h"
#include "model/pod.h"
#include "model/spread.h"

namespace lodestone {

// The running pods whose rules count other pods, filed by what they select. It
// tells what one pod's move does to all the others.
class Bystanders {
 public:
  struct Effect {
    // A pod that would break a required rule which it keeps now. Null if there
    // is none.
    PodPtr harmed;
    // The change in the sum of their shortfalls.
    int64_t shortfall = 0;
  };

  // `pods` run on known nodes. `view` must outlive this.
  Bystanders(View& view, const std::vector<PodPtr>& pods);

  // Leaves the index as it was.
  Effect EffectOf(const Pod& mover, NodeId to);
  // `moved` has taken the place of the pod of its name in the index.
  void NoteMoved(const PodPtr& moved);

 private:
  struct Group;
  // One selector of a group's rules.
  struct Term {
    Group* group;
    SelectorRef selector;
    Symbol topology_key;
    // If not, the rule reads only the pod's own domain.
    bool compares_domains = false;
    std::optional<SpreadConstraint> spread;
  };
  struct Member {
    PodPtr pod;
    NodeId node;
  };
  // Pods of one spec that any move affects alike, unless it is near them. They
  // are in the same domains of each term that compares domains.
  struct Peers {
    // One node of those domains.
    NodeId node;
    // By namespace and name.
    std::vector<Member> members;
  };
  // The pods of one spec.
  struct Group {
    // Any one of them.
    PodPtr model;
    std::vector<Term> terms;
    std::vector<Peers> peers;
    // Positions in `peers`.
    absl::flat_hash_map<std::vector<int32_t>, size_t> by_likeness;
  };
  // A pod that stands for `count` which the move affects alike.
  struct Sample {
    PodPtr pod;
    int64_t count = 0;
  };

  Group& GroupFor(const PodPtr& pod);
  void Add(const PodPtr& pod);
  NodeSet Reach(const Term& term, NodeId from, NodeId to);
  void AddSamples(const std::vector<const Term*>& terms, const Pod& mover,
                  NodeId to, std::vector<Sample>& samples);

  View& view_;
  absl::node_hash_map<Interned<PodSpec>, Group> groups_;
  SelectorMap<const Term> terms_;
  // Each member's group and the position of its peers, by namespace and name.
  absl::flat_hash_map<std::pair<Symbol, std::string>, std::pair<Group*, size_t>>
      homes_;
};

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_MOVES_BYSTANDERS_H_
