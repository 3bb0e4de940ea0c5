// The values of the Common Expression Language that device selectors use.

#ifndef LODESTONE_CEL_VALUE_H_
#define LODESTONE_CEL_VALUE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/quantity.h"
#include "cel/semver.h"

namespace lodestone::cel {

struct Value;

struct Null {};

struct Quantity {
  Nanos amount;
};

// The parts of a list, a map or an optional. They are shared, and immutable.
struct Parts {
  std::vector<Value> keys;
  std::vector<Value> values;
  // Of all that it holds, however deep and however often.
  int64_t weight = 1;
};

struct List {
  std::shared_ptr<const Parts> parts;
};

struct Map {
  std::shared_ptr<const Parts> parts;
  // An absent key has an empty map, as a device's absent domain has.
  bool defaults_to_empty = false;
};

// It has one value, or none.
struct Optional {
  std::shared_ptr<const Parts> parts;
};

// What stands in for a result. `&&`, `||` and the macros like them can absorb
// it.
struct Failure {
  // Otherwise CEL itself calls this an error.
  bool is_declined = false;
  std::string message;
};

struct Value {
  // Null if it is of another type.
  template <typename T>
  const T* As() const {
    return std::get_if<T>(&data);
  }
  template <typename T>
  bool Is() const {
    return As<T>() != nullptr;
  }
  // About how many steps it takes to copy or compare.
  int64_t Weight() const;

  std::variant<Null, bool, int64_t, double, std::string, Quantity, Semver, List,
               Map, Optional, Failure>
      data;
};

// CEL has no result for it either.
inline Value Error(std::string message) {
  return {Failure{false, std::move(message)}};
}
// CEL may have a result, but this interpreter cannot tell.
inline Value Declined(std::string what) {
  return {Failure{true, std::move(what)}};
}
inline Value NoOverload() { return Error("no such overload"); }

std::shared_ptr<const Parts> MakeParts(std::vector<Value> values,
                                       std::vector<Value> keys = {});

// A bool, or a failure. Numbers of both types are compared by their values.
Value Equals(const Value& a, const Value& b);
// Null if the map lacks the key.
const Value* Find(const Map& map, const Value& key);

}  // namespace lodestone::cel

#endif  // LODESTONE_CEL_VALUE_H_
