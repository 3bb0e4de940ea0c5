#ifndef LODESTONE_INSIGHT_CAPACITY_NODE_SUPPLY_H_
#define LODESTONE_INSIGHT_CAPACITY_NODE_SUPPLY_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "base/symbol.h"
#include "engine/view.h"
#include "insight/pools/daemons.h"
#include "insight/pools/pool.h"
#include "insight/simulate/node_edits.h"
#include "lodestone/v1/insight.pb.h"
#include "model/pod.h"
#include "workloads/blueprint.h"

namespace lodestone {

// Nodes with the same labels, taints and resources, and the copies made of
// them.
struct NodeShape {
  NodeTemplate like;
  const Pool* pool = nullptr;
  // Its value of the key that additions are spread over.
  Symbol domain;
  std::vector<Symbol> copies;
  int next_serial = 1;
  bool has_daemons = false;
};

// False if the labels or taints of the node plainly keep the pod off.
bool MaySuit(const PodSpec& spec, const Node& node);

// What one pool can do for a pod, from the nearest to helping to the furthest.
struct PoolVerdict {
  enum class Outcome : uint8_t { kHelps, kNotJudged, kHeldBack, kUnsuited };

  const Pool* pool;
  Outcome outcome;
  // A clause.
  std::string why;
  // If only the pool's limits hold it back: what the pod's new node would take
  // of them, and what is taken already.
  Resources lacking;
  Resources used;
};

// The pools that a simulation may add nodes from, and the nodes that it has
// added.
//
// With `grow`, there is one pool with no limits, of the nodes that it selects.
// Its copies outlast the savepoint of any one run. Otherwise the pools are the
// autoscalers', and a copy counts for as long as the view has it.
class NodeSupply {
 public:
  // All must outlive this.
  NodeSupply(View& view, const v1::SimulateRequest& request,
             const std::vector<Blueprint>& applied)
      : view_(view), request_(request), applied_(applied) {}

  // For each run, before any node fails: reads the pools the first time, and
  // adds the copies that are to last.
  absl::Status Begin();
  // The part of that which a question about one pod needs.
  void ReadPoolsOnce();
  // After a rollback: brings the view and the copies into line.
  void Restore();

  // Adds the nodes that let the pod fit, if any do: one, or several for a gang.
  bool AddFor(const Pod& pod);
  // Says why each pool would or would not, and adds nothing.
  std::vector<PoolVerdict> Judge(const Pod& pod);
  // Why no autoscaler adds a node for the pod, though one might help. A clause,
  // or empty.
  std::string WhyIgnored(const Pod& pod);

  // From now on no node is in this domain of `fail_each`.
  void set_failed_domain(std::optional<Symbol> domain) {
    failed_domain_ = std::move(domain);
  }
  // Until the next Begin(), the pool of that title has that much more room.
  void Raise(const Symbol& title, const Resources& by) {
    raised_[title.str()] = by;
  }
  // Until the next Begin(), the pools' limits count `successor` and not `old`.
  // `successor` has the name of its NodeGroup, or of the node that it copies.
  void CountSwap(const Node& old, const Node& successor);
  // From now on AddFor() adds nothing.
  void Close() { closed_ = true; }

  bool grows() const { return !request_.grow().empty(); }
  const std::vector<Pool>& pools() const { return pools_; }
  // The autoscaler's pool that has the node, or null.
  const Pool* PoolOf(const Symbol& node) const;
  std::deque<NodeShape>& shapes() { return shapes_; }
  int64_t size() const;
  bool HasAdded(const Symbol& node) const { return added_.contains(node); }
  // Whether a pod was refused a node because of kMaxNewNodes.
  bool ran_out() const { return ran_out_; }

  // How many copies each shape has, for Describe().
  std::vector<size_t> Counts() const;
  // The copies that were made after `since`. `keys` are the topology keys.
  void Describe(
      const google::protobuf::RepeatedPtrField<std::string>& keys,
      const std::vector<size_t>& since,
      google::protobuf::RepeatedPtrField<v1::SimulateResponse::NewNodes>& to)
      const;

 private:
  absl::Status ReadGrownPool();
  bool HasFailed(const Node& node) const;

  std::vector<NodeShape*> OfferedBy(const Pool& pool, const Pod& pod);
  // The shapes of the pool that are worth trying for the pod, the best first.
  std::vector<NodeShape*> ShapesFor(const Pool& pool, const Pod& pod);
  // Of the pool's limits, with the copies.
  Resources UsedOf(const Pool& pool) const;
  // The first limit that so much more would pass, with what is used of it now.
  std::optional<Pool::Limit> LimitPassed(const Pool& pool,
                                         const Resources& each,
                                         int64_t count) const;
  // How many of the pods that wait with this one Kubernetes' own rules leave
  // without a node.
  int64_t CountLeftOver(const Pod& pod);
  std::vector<int64_t> CountsToTry(const NodeShape& shape, const Pod& pod);
  bool TryCopies(NodeShape& shape, int64_t count, const Pod& pod, bool keep);
  NodeShape& WithDaemons(NodeShape& shape);
  // Why the pool's autoscaler passes the pod over. A clause, or empty.
  static std::string WhyRefuses(const Pool& pool, const Pod& pod);

  // These serve Judge().
  PoolVerdict JudgePool(const Pool& pool, const Pod& pod);
  std::optional<PoolVerdict> JudgeKnownSizes(const Pool& pool, const Pod& pod);
  PoolVerdict JudgeOtherSizes(const Pool& pool, const Pod& pod);
  // Empty if one of the offers suits the pod.
  std::string WhyUnsuited(std::vector<NodeTemplate> offers, const Pod& pod,
                          bool with_daemons);

  View& view_;
  const v1::SimulateRequest& request_;
  const std::vector<Blueprint>& applied_;
  std::vector<Pool> pools_;
  std::optional<Pool> grown_;
  std::optional<Daemons> daemons_;
  std::vector<LabelSelector> failures_;
  std::optional<Symbol> failed_domain_;
  absl::flat_hash_map<std::string, Resources> raised_;
  absl::flat_hash_map<const Pool*, Resources> swapped_;
  std::deque<NodeShape> shapes_;
  // Labels are shared by all who have them, so their address stands for them.
  absl::flat_hash_map<
      std::tuple<const Pool*, const Label*, TaintSet, Resources, int64_t>,
      NodeShape*>
      known_shapes_;
  // The shapes that each pool offers a pod with no claims, by its spec.
  absl::flat_hash_map<std::pair<const Pool*, Interned<PodSpec>>,
                      std::vector<NodeShape*>>
      offered_;
  // The names of all the copies.
  absl::flat_hash_set<Symbol> added_;
  bool has_begun_ = false;
  bool has_pools_ = false;
  bool closed_ = false;
  bool ran_out_ = false;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_CAPACITY_NODE_SUPPLY_H_
