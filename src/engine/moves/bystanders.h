#ifndef LODESTONE_ENGINE_MOVES_BYSTANDERS_H_
#define LODESTONE_ENGINE_MOVES_BYSTANDERS_H_

#include <cstdint>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "base/interned.h"
#include "base/symbol.h"
#include "engine/view.h"
#include "index/node_set.h"
#include "index/selector_map.h"
#include "model/pod.h"
#include "model/spread.h"

namespace lodestone {

// The required spread constraints of a pod, Lodestone's own included.
std::vector<const SpreadConstraint*> SpreadRulesOf(const CompiledPod& pod);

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
    // A move anywhere can change a spread constraint's minimum. Other rules
    // read only the pod's own domain.
    bool is_spread = false;
  };
  struct Member {
    PodPtr pod;
    NodeId node;
  };
  // The pods of one spec.
  struct Group {
    std::vector<Term> terms;
    std::vector<Member> members;
  };
  // A pod that stands for `count` which the move affects alike.
  struct Sample {
    PodPtr pod;
    int64_t count = 0;
  };

  void ReadTerms(const Pod& pod, Group& group);
  void AddSamples(const std::vector<const Term*>& terms, const Pod& mover,
                  NodeId to, std::vector<Sample>& samples);

  View& view_;
  absl::node_hash_map<Interned<PodSpec>, Group> groups_;
  SelectorMap<const Term> terms_;
};

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_MOVES_BYSTANDERS_H_
