// A parsed expression of the Common Expression Language.

#ifndef LODESTONE_CEL_EXPRESSION_H_
#define LODESTONE_CEL_EXPRESSION_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "cel/functions.h"
#include "cel/value.h"

namespace lodestone::cel {

struct Expression {
  enum class Type : uint8_t {
    kConstant,
    kVariable,
    kCall,
    kList,
    // Its operands are keys and values by turns.
    kMap,
    kAnd,
    kOr,
    kConditional,
    // The methods of an optional that may skip their argument.
    kOrOptional,
    kOrValue,
    // The second operand of each of these sees one more variable.
    kBind,
    kAll,
    kExists,
    kExistsOne,
    kFilter,
    kTransform,
  };

  // The only variable is `device`. An error is a noun for what is not
  // understood, and does not mean that CEL would refuse the text.
  static absl::StatusOr<Expression> Parse(absl::string_view text);

  // The work is bounded: what takes more is declined. Thread-safe.
  Value Evaluate(const Value& device) const;

  Type type = Type::kConstant;
  std::vector<Expression> operands;
  Value constant;
  Function function = nullptr;
  // How many variables were declared before this one.
  size_t variable = 0;
  int height = 1;
};

}  // namespace lodestone::cel

#endif  // LODESTONE_CEL_EXPRESSION_H_
