#ifndef LODESTONE_ENGINE_GANGS_TRIAL_H_
#define LODESTONE_ENGINE_GANGS_TRIAL_H_

#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "engine/decider.h"
#include "engine/gangs/gang.h"
#include "index/savepoint.h"

namespace lodestone {

// Nodes for some or all of a gang's waiting members, in an order in which each
// passes every rule.
struct GangPlan {
  struct Assignment {
    PodPtr pod;
    NodeId node;
    // What must leave the node first.
    std::vector<const Pod*> victims;
  };

  std::vector<const Pod*> Members() const;
  std::vector<const Pod*> Victims() const;

  std::vector<Assignment> assignments;
  std::vector<Reason> unjudged;
};

// What becomes of a node on which something cannot be judged.
enum class IfUnjudged : bool { kReject, kPass };

// A plan in the making. Its members count on their nodes until this ends.
class GangTrial {
 public:
  using Assignment = GangPlan::Assignment;

  // Both must outlive this.
  GangTrial(const Decider& decide, const Gang& gang, IfUnjudged if_unjudged)
      : decide_(decide),
        gang_(gang),
        if_unjudged_(if_unjudged),
        savepoint_(decide.index) {}

  // The member's best node among `nodes`, as things stand.
  std::optional<NodeId> BestFor(const Pod& member, const NodeSet& nodes) const;

  // Whether it passes every rule on a node that is to be its own.
  bool Fits(const Pod& member, NodeId node) const;
  // Lifts the victims, and gives the member its node, volumes and devices.
  void Assign(Assignment assignment);

  // Assigns whatever `find` gives, going over the members again while that
  // helps, since one may need another beside it.
  void AssignEach(
      absl::FunctionRef<std::optional<Assignment>(const PodPtr&)> find);

  // The best node for each member in turn, which may be outside `domain` only
  // for one that is free to leave it.
  std::optional<Assignment> FindIn(const NodeSet& domain,
                                   const PodPtr& member) const;
  void FillIn(const NodeSet& domain) {
    AssignEach([&](const PodPtr& member) { return FindIn(domain, member); });
  }

  const GangPlan& plan() const { return plan_; }
  int size() const { return static_cast<int>(plan_.assignments.size()); }
  bool is_enough() const { return gang_.IsEnough(plan_.Members()); }

 private:
  // For the first member of a PodSet that has a domain of its own: a node of a
  // domain that takes the whole PodSet, near `domain` if it can be.
  std::optional<NodeId> StartPodSet(const NodeSet& domain,
                                    const PodPtr& member) const;

  const Decider& decide_;
  const Gang& gang_;
  const IfUnjudged if_unjudged_;
  const Savepoint savepoint_;
  GangPlan plan_;
};

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_GANGS_TRIAL_H_
