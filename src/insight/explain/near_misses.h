#ifndef LODESTONE_INSIGHT_EXPLAIN_NEAR_MISSES_H_
#define LODESTONE_INSIGHT_EXPLAIN_NEAR_MISSES_H_

#include <string>
#include <vector>

#include "rules/framework/compiled_pod.h"

namespace lodestone {

// Sentences about what the pod asks for and the cluster nearly has: a label, a
// resource, a claim, a volume or a class.
std::vector<std::string> FindNearMisses(const CompiledPod& incoming);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_EXPLAIN_NEAR_MISSES_H_
