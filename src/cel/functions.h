// The operators and functions whose arguments are all evaluated first.

#ifndef LODESTONE_CEL_FUNCTIONS_H_
#define LODESTONE_CEL_FUNCTIONS_H_

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "cel/value.h"

namespace lodestone::cel {

// No argument is a failure. A method's receiver is the first.
using Function = Value (*)(absl::Span<const Value> arguments);

// Null if it is not known with that many arguments. A method's name begins with
// a dot, and an operator's is its symbol.
Function FindFunction(absl::string_view name, size_t arguments);

}  // namespace lodestone::cel

#endif  // LODESTONE_CEL_FUNCTIONS_H_
