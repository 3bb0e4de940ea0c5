#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "cel/expression.h"

namespace lodestone::cel {
namespace {

// A step is one operation, or one unit of a value's weight.
constexpr int64_t kMaxSteps = 200'000;

// If either could be the answer, then that there is none is not certain.
void KeepWorse(Value failure, std::optional<Value>& worst) {
  if (!worst || failure.As<Failure>()->is_declined) worst = std::move(failure);
}

class Evaluator {
 public:
  explicit Evaluator(const Value& device) : variables_{device} {}

  Value Of(const Expression& expression) {
    if (--steps_left_ < 0) return Declined("so costly an expression");
    Value value = Compute(expression);
    // Whatever uses the value takes time by its weight.
    if ((steps_left_ -= value.Weight()) < 0)
      return Declined("so costly an expression");
    return value;
  }

 private:
  using Type = Expression::Type;

  Value Compute(const Expression& expression) {
    const std::vector<Expression>& operands = expression.operands;
    switch (expression.type) {
      case Type::kConstant:
        return expression.constant;
      case Type::kVariable:
        return variables_[expression.variable];
      case Type::kCall:
      case Type::kList:
      case Type::kMap:
        return Strict(expression);
      case Type::kAnd:
      case Type::kOr:
        return Decide(expression.type == Type::kOr, 2,
                      [&](size_t i) { return Of(operands[i]); });
      case Type::kConditional: {
        const Value condition = Truth(Of(operands[0]));
        return condition.Is<bool>()
                   ? Of(operands[*condition.As<bool>() ? 1 : 2])
                   : condition;
      }
      case Type::kOrOptional:
      case Type::kOrValue: {
        Value first = Of(operands[0]);
        if (!first.Is<Optional>())
          return first.Is<Failure>() ? first
                                     : Declined("or() on what is no optional");
        const std::vector<Value>& held = first.As<Optional>()->parts->values;
        if (held.empty()) return Of(operands[1]);
        return expression.type == Type::kOrValue ? held[0] : first;
      }
      case Type::kBind:
        return With(Of(operands[0]), operands[1]);
      default:
        return Comprehension(expression);
    }
  }

  static Value Truth(const Value& value) {
    return value.Is<bool>() || value.Is<Failure>() ? value : NoOverload();
  }

  // The first operand that is `decisive` settles it, whatever the others are.
  static Value Decide(bool decisive, size_t count,
                      absl::FunctionRef<Value(size_t)> operand) {
    std::optional<Value> failure;
    for (size_t i = 0; i < count; ++i) {
      Value truth = Truth(operand(i));
      if (truth.Is<Failure>()) {
        KeepWorse(std::move(truth), failure);
      } else if (*truth.As<bool>() == decisive) {
        return truth;
      }
    }
    return failure.value_or(Value{!decisive});
  }

  Value Strict(const Expression& expression) {
    std::vector<Value> keys;
    std::vector<Value> values;
    for (size_t i = 0; i < expression.operands.size(); ++i) {
      Value operand = Of(expression.operands[i]);
      if (operand.Is<Failure>()) return operand;
      (expression.type == Type::kMap && i % 2 == 0 ? keys : values)
          .push_back(std::move(operand));
    }
    if (expression.type == Type::kList)
      return {List{MakeParts(std::move(values))}};
    if (expression.type == Type::kCall) return expression.function(values);
    if ((steps_left_ -= std::ssize(keys) * std::ssize(keys)) < 0)
      return Declined("so large a map");
    const Map map{MakeParts(std::move(values), std::move(keys))};
    for (size_t i = 0; i < map.parts->keys.size(); ++i) {
      const Value& key = map.parts->keys[i];
      if (!(key.Is<bool>() || key.Is<int64_t>() || key.Is<std::string>()) ||
          Find(map, key) != &map.parts->values[i])
        return Declined("a map with such keys");
    }
    return {map};
  }

  Value With(Value variable, const Expression& body) {
    variables_.push_back(std::move(variable));
    Value value = Of(body);
    variables_.pop_back();
    return value;
  }

  Value Comprehension(const Expression& expression) {
    Value range = Of(expression.operands[0]);
    if (!range.Is<List>() && !range.Is<Map>())
      return range.Is<Failure>() ? range : NoOverload();
    const std::vector<Value>& items = range.Is<List>()
                                          ? range.As<List>()->parts->values
                                          : range.As<Map>()->parts->keys;
    const auto body = [&](size_t i) {
      return With(items[i], expression.operands[1]);
    };
    if (expression.type == Type::kAll || expression.type == Type::kExists)
      return Decide(expression.type == Type::kExists, items.size(), body);
    std::vector<Value> kept;
    for (size_t i = 0; i < items.size(); ++i) {
      Value value =
          expression.type == Type::kTransform ? body(i) : Truth(body(i));
      if (value.Is<Failure>()) return value;
      if (expression.type == Type::kTransform) {
        kept.push_back(std::move(value));
      } else if (*value.As<bool>()) {
        kept.push_back(items[i]);
      }
    }
    return expression.type == Type::kExistsOne
               ? Value{kept.size() == 1}
               : Value{List{MakeParts(std::move(kept))}};
  }

  std::vector<Value> variables_;
  int64_t steps_left_ = kMaxSteps;
};

}  // namespace

Value Expression::Evaluate(const Value& device) const {
  return Evaluator(device).Of(*this);
}

}  // namespace lodestone::cel
