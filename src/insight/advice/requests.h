#ifndef LODESTONE_INSIGHT_ADVICE_REQUESTS_H_
#define LODESTONE_INSIGHT_ADVICE_REQUESTS_H_

#include <cstdint>
#include <optional>

#include "base/symbol.h"
#include "insight/advice/fix.h"
#include "rules/framework/compiled_pod.h"

namespace lodestone {

// Brings the pod's whole request for `resource` down to `total`, in the terms
// of its manifest. Nothing if that would cut any request by more than half, or
// break a LimitRange.
std::optional<Change> LowerRequest(const CompiledPod& incoming,
                                   const Symbol& resource, int64_t total);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_ADVICE_REQUESTS_H_
