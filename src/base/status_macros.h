#ifndef LODESTONE_BASE_STATUS_MACROS_H_
#define LODESTONE_BASE_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"

// Returns from the caller if `expression`, an absl::Status, is an error.
#define RETURN_IF_ERROR(expression)                           \
  do {                                                        \
    if (absl::Status failure = (expression); !failure.ok()) { \
      return failure;                                         \
    }                                                         \
  } while (false)

// Moves the value of an absl::StatusOr into `target`, or returns its error.
#define ASSIGN_OR_RETURN(target, expression)                            \
  LODESTONE_ASSIGN_OR_RETURN(LODESTONE_JOIN(result_, __LINE__), target, \
                             expression)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define LODESTONE_ASSIGN_OR_RETURN(result, target, expression) \
  auto result = (expression);                                  \
  if (!result.ok()) return result.status();                    \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define LODESTONE_JOIN(a, b) LODESTONE_JOIN_EXPANDED(a, b)
#define LODESTONE_JOIN_EXPANDED(a, b) a##b

#endif  // LODESTONE_BASE_STATUS_MACROS_H_
