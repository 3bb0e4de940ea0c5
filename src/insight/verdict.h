// One pod's chances, in the forms that people are shown.

#ifndef LODESTONE_INSIGHT_VERDICT_H_
#define LODESTONE_INSIGHT_VERDICT_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "extender/options.h"
#include "extender/trial.h"
#include "insight/explanation.h"
#include "lodestone/v1/insight.pb.h"

namespace lodestone {

// The node that Lodestone would choose of those that passed, if any did.
std::optional<NodeId> ChoiceOf(const Trial& trial, const Findings& findings);

void WriteVerdict(const Explanation::NodeVerdict& from, v1::NodeVerdict& to);

// Fills in all but the fixes.
void Summarize(const Explanation& explanation, v1::Summary& summary);

// Something in a pod's rules that does not do what its author meant.
struct Trap {
  absl::string_view check;
  std::string message;
};
std::vector<Trap> TrapsOf(const PodSpec& spec, const NodeTable& nodes,
                          const ExtenderOptions& options);

// The pod's traps as sentences, and then the explanation's notes.
std::vector<std::string> NotesOf(const Explanation& explanation,
                                 const PodSpec& spec, const NodeTable& nodes,
                                 const ExtenderOptions& options);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_VERDICT_H_
