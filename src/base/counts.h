// Numbers as people read them.

#ifndef LODESTONE_BASE_COUNTS_H_
#define LODESTONE_BASE_COUNTS_H_

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace lodestone {

// "5,000".
std::string Grouped(int64_t value);
// "1 pod", "5,000 pods".
std::string Several(int64_t count, absl::string_view noun);

}  // namespace lodestone

#endif  // LODESTONE_BASE_COUNTS_H_
