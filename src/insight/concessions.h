#ifndef LODESTONE_INSIGHT_CONCESSIONS_H_
#define LODESTONE_INSIGHT_CONCESSIONS_H_

#include <functional>
#include <string>
#include <vector>

#include "rules/framework/rule.h"

namespace lodestone {

// One thing that someone could give up for a pod to fit.
struct Concession {
  // An imperative: "tolerate gpu=yes:NoSchedule".
  std::string text;
  // A change to the pod, or else another pod to take away.
  std::function<void(Pod& pod, PodSpec& spec)> edit;
  const Pod* move = nullptr;
  // Whether it helps on the one node alone.
  bool local = false;
};

// Both guess generously at what keeps the subject off `node`, and decide
// nothing: only a trial tells which are needed, or whether they are enough.
// Those that are better spared come first.
std::vector<Concession> EditsFor(const Subject& subject, NodeId node);
std::vector<Concession> MovesFor(const Subject& subject, NodeId node);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_CONCESSIONS_H_
