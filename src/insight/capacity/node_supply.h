#ifndef LODESTONE_INSIGHT_CAPACITY_NODE_SUPPLY_H_
#define LODESTONE_INSIGHT_CAPACITY_NODE_SUPPLY_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "base/symbol.h"
#include "engine/view.h"
#include "insight/simulate/node_edits.h"
#include "lodestone/v1/insight.pb.h"
#include "model/pod.h"

namespace lodestone {

// Nodes with the same labels, taints and resources, and the copies made of
// them.
struct NodeShape {
  NodeTemplate like;
  // Its value of the key that additions are spread over.
  Symbol domain;
  std::vector<Symbol> copies;
  int next_serial = 1;
};

// The shapes of node that `grow` may add, and how many of each it has so far.
// Those counts outlast the savepoint of any one simulation.
class NodeSupply {
 public:
  // Both must outlive this.
  NodeSupply(View& view, const v1::SimulateRequest& request)
      : view_(view), request_(request) {}

  // For each run: reads the shapes the first time, and adds the copies.
  absl::Status Begin();
  // Adds those copies that the view lacks.
  void Restore();

  // Adds the copies that let the pod fit, if any do: one, or several for a
  // gang. None is in `failed_domain`, a value of `fail_each`, unless that is
  // null.
  bool AddFor(const Pod& pod, const Symbol* failed_domain = nullptr);
  // From now on AddFor() adds nothing.
  void Close() { closed_ = true; }

  std::vector<NodeShape>& shapes() { return shapes_; }
  int64_t size() const;
  // Whether a pod was refused a node because of kMaxNewNodes.
  bool ran_out() const { return ran_out_; }

 private:
  absl::Status ReadShapes();
  bool TryCopies(NodeShape& shape, int64_t count, const Pod& pod);

  View& view_;
  const v1::SimulateRequest& request_;
  std::vector<NodeShape> shapes_;
  bool read_ = false;
  bool closed_ = false;
  bool ran_out_ = false;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_CAPACITY_NODE_SUPPLY_H_
