// What someone could do for a pod to get a node.

#ifndef LODESTONE_INSIGHT_ADVICE_FIX_H_
#define LODESTONE_INSIGHT_ADVICE_FIX_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/symbol.h"
#include "engine/view.h"
#include "lodestone/v1/insight.pb.h"
#include "model/node.h"
#include "model/pod.h"
#include "workloads/pod_maker.h"

namespace lodestone {

// One thing to change. It names all that it touches, so any view can try it.
struct Change {
  // In the order in which a careful operator would try them.
  enum class Sort : uint8_t {
    kWait,
    kCorrect,
    kRollout,
    kMend,
    kMove,
    kLoosen,
    kEnter
  };

  Sort sort = Sort::kLoosen;
  // An imperative: "tolerate gpu=yes:NoSchedule".
  std::string text;

  // At most one of these five is set. The first edits the pod's manifest.
  PodEdit edit;
  std::function<void(Node&)> mend;
  int copies = 0;
  PodPtr move;
  // By how much the limits of a pool rise. Only a NodeSupply can try that.
  Resources raises;
  // The node that is mended or copied, or that the moved pod goes to. It is
  // empty for a pod that leaves by itself. With `raises`, it is the pool's
  // title.
  Symbol node;

  // The same change at that many times the size, if it has a size.
  std::function<Change(int)> scaled;
};

struct Fix {
  // That of its most drastic change.
  Change::Sort sort() const;
  // Null if it leaves the manifest as it is.
  PodEdit Edit() const;
  // Makes all other changes. False if the view lacks something that they name.
  bool ApplyToCluster(View& view) const;

  std::vector<Change> changes;
  // These are as in v1::Summary::Fix.
  Symbol node;
  int feasible_count = 0;
  std::optional<int> placed;
};

// How many pods of a workload or a gang get a node with a fix. Nothing if there
// is no time left to tell.
using FixTrial = absl::FunctionRef<std::optional<int>(const Fix&)>;

// Of `wanted` pods, `placed` get a node with no fix. Counts them for each of
// `fixes`, at the size that it needs, and drops those that gain none.
void TryOnAllPods(int placed, int wanted, FixTrial trial,
                  std::vector<Fix>& fixes);

// Replaces the summary's fixes. `wanted` is zero for a pod that stands alone.
void WriteFixes(std::vector<Fix> fixes, int wanted, v1::Summary& summary);
// Adds one more, where its sort belongs.
void InsertFix(const Fix& fix, v1::Summary& summary);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_ADVICE_FIX_H_
