// Tells a slip of the pen from a name that is merely unknown.

#ifndef LODESTONE_INSIGHT_ADVICE_SLIPS_H_
#define LODESTONE_INSIGHT_ADVICE_SLIPS_H_

#include <optional>

#include "absl/strings/string_view.h"
#include "index/node_table.h"
#include "model/selector.h"

namespace lodestone {

// Names with digits count only if they differ in case and punctuation alone:
// m5.large is no slip for m5a.large, nor one zone for the next.
bool IsSlipFor(absl::string_view written, absl::string_view meant);

// For a requirement that no node meets: the one that was probably meant, which
// some node does.
std::optional<Requirement> FindMeant(const Requirement& written,
                                     const NodeTable& nodes);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_ADVICE_SLIPS_H_
