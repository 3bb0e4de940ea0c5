// Asks the gang planner what the own loop would do.

#ifndef LODESTONE_INSIGHT_GANGS_H_
#define LODESTONE_INSIGHT_GANGS_H_

#include <optional>
#include <string>

#include "engine/view.h"
#include "insight/placement.h"
#include "lodestone/v1/insight.pb.h"

namespace lodestone {

// Makes a pod that is yet to be placed known to the other members of its gang,
// if it has one.
void JoinGang(View& view, const Pod& pod);

// For a pod that got no node: holds room for its gang, if the own loop would.
void GatherRoom(View& view, const Pod& pod);
// Ends the holds of a gang that is not whole.
void ReleaseRoom(View& view, const Pod& pod);

struct GangVerdict {
  // The pod's own, with its fellows'.
  std::optional<Placement> placement;
  // A sentence: where the gang goes, or why it goes nowhere.
  std::string text;
  bool judged = true;
  // It cannot be planned, wherever there is room.
  bool is_incomplete = false;
};

// Nothing for a pod that is placed alone. Changes nothing. If the gang can be
// planned, it is also described in `response`, which may be null.
std::optional<GangVerdict> JudgeGang(View& view, const Pod& pod,
                                     Fallback fallback,
                                     v1::ExplainResponse* response = nullptr);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_GANGS_H_
