#ifndef LODESTONE_INSIGHT_FIXES_H_
#define LODESTONE_INSIGHT_FIXES_H_

#include <string>
#include <vector>

#include "absl/time/time.h"
#include "index/index.h"
#include "insight/explanation.h"
#include "lodestone/v1/insight.pb.h"

namespace lodestone {

// Looks for the smallest changes that let a pod fit. It takes the few nodes
// that come closest, concedes all that might keep the pod off each, and then
// takes back every concession that a trial shows it can do without.
//
// The search goes node by node, so that a lock can be dropped in between. Each
// step leaves the index as it was.
class FixSearch {
 public:
  // `profile` and `pod` must outlive this. There is nothing to do if a node of
  // `explanation` is feasible.
  FixSearch(const Index& index, const Profile& profile, const Pod& pod,
            const Explanation& explanation, absl::Time now);

  bool done() const { return targets_.empty(); }
  void Step(Index& index);
  // Adds the best few of the fixes found.
  void Write(v1::Summary& summary);

 private:
  const Profile& profile_;
  const Pod& pod_;
  const absl::Time now_;
  // The most promising comes last.
  std::vector<std::string> targets_;
  std::vector<v1::Summary::Fix> fixes_;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_FIXES_H_
