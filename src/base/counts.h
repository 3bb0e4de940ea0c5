// Numbers as people read them.

#ifndef LODESTONE_BASE_COUNTS_H_
#define LODESTONE_BASE_COUNTS_H_

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace lodestone {

// "5,000".
std::string Grouped(int64_t value);
// "1 pod", "5,000 pods".
std::string Several(int64_t count, absl::string_view noun);

// In its largest unit that gives at least 2: "90s", "5m", "3h", "12d".
std::string Roughly(absl::Duration time);

}  // namespace lodestone

#endif  // LODESTONE_BASE_COUNTS_H_
