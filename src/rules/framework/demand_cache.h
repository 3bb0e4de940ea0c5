#ifndef LODESTONE_RULES_FRAMEWORK_DEMAND_CACHE_H_
#define LODESTONE_RULES_FRAMEWORK_DEMAND_CACHE_H_

#include <cstdint>
#include <vector>

#include "base/recently_used.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/findings.h"

namespace lodestone {

// What the rules that read only a pod's requests make of every node, kept for
// the latest few sets of requests. Between two pods few nodes change, and only
// those are judged again. It serves one index, and is not thread-safe.
class DemandCache {
 public:
  // The nodes that pass those rules.
  const NodeSet& Passing(const CompiledPod& incoming) {
    return Refresh(incoming).passing;
  }

  // As BestNode(), but it runs the other scores on just one node of each class
  // that they cannot tell apart.
  NodeId Best(const CompiledPod& incoming, const Findings& findings);

 private:
  struct Standing {
    int64_t score = 0;
    double fullness = 0;
    uint64_t name_hash = 0;
  };

  struct Entry {
    const Profile* profile;
    Demand demand;
    // Under LeastFragmented, the requests with the devices of claims.
    Resources packed;
    // Of the node table, and of the RequestMix.
    uint64_t version = 0;
    uint64_t mix_version = 0;
    NodeSet passing;
    std::vector<Standing> by_node;
  };

  const Entry& Refresh(const CompiledPod& incoming);

  RecentlyUsed<Entry> entries_;
};

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_DEMAND_CACHE_H_
