// What a pod's author should know, whichever nodes it fits.

#ifndef LODESTONE_INSIGHT_EXPLAIN_NOTES_H_
#define LODESTONE_INSIGHT_EXPLAIN_NOTES_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "engine/view.h"
#include "model/pod.h"

namespace lodestone {

// Something in a pod's rules that does not do what its author meant.
struct Warning {
  absl::string_view check;
  std::string message;
};

std::vector<Warning> WarningsOf(const View& view, const PodSpec& spec);

// The pod's warnings, as sentences.
std::vector<std::string> NotesOn(const View& view, const Pod& pod);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_EXPLAIN_NOTES_H_
