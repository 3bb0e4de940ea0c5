#ifndef LODESTONE_INSIGHT_POOLS_DAEMONS_H_
#define LODESTONE_INSIGHT_POOLS_DAEMONS_H_

#include <vector>

#include "engine/view.h"
#include "insight/simulate/node_edits.h"
#include "model/pod.h"
#include "workloads/blueprint.h"

namespace lodestone {

// The pods that DaemonSets would put on a new node.
class Daemons {
 public:
  // The DaemonSets among `applied` take the place of the cluster's of their
  // names.
  Daemons(View& view, const std::vector<Blueprint>& applied);

  // Sets the template's daemons. Where no DaemonSet is known, they stay those
  // of the node that it was modelled on.
  void PutOn(NodeTemplate& like) const;

 private:
  void Add(const Blueprint& blueprint);

  View& view_;
  std::vector<PodPtr> pods_;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_POOLS_DAEMONS_H_
