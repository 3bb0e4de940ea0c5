#include "cel/value.h"

#include <algorithm>

namespace lodestone::cel {
namespace {

const Parts* PartsOf(const Value& value) {
  if (const auto* list = value.As<List>()) return list->parts.get();
  if (const auto* map = value.As<Map>()) return map->parts.get();
  return value.Is<Optional>() ? value.As<Optional>()->parts.get() : nullptr;
}

bool IsOwnType(const Value& value) {
  return value.Is<Quantity>() || value.Is<Semver>();
}

Value PartsEqual(const Value& a, const Value& b) {
  const Parts& left = *PartsOf(a);
  const Parts& right = *PartsOf(b);
  if (left.values.size() != right.values.size()) return {false};
  for (size_t i = 0; i < left.values.size(); ++i) {
    const Value* other =
        b.Is<Map>() ? Find(*b.As<Map>(), left.keys[i]) : &right.values[i];
    if (!other) return {false};
    const Value same = Equals(left.values[i], *other);
    if (!same.Is<bool>())
      return Declined("a comparison of lists or maps of mixed types");
    if (!*same.As<bool>()) return {false};
  }
  return {true};
}

}  // namespace

int64_t Value::Weight() const {
  if (const auto* text = As<std::string>()) return 1 + std::ssize(*text) / 8;
  const Parts* parts = PartsOf(*this);
  return parts ? parts->weight : 1;
}

std::shared_ptr<const Parts> MakeParts(std::vector<Value> values,
                                       std::vector<Value> keys) {
  Parts parts{std::move(keys), std::move(values)};
  for (const auto* list : {&parts.keys, &parts.values}) {
    for (const Value& each : *list) parts.weight += each.Weight();
  }
  return std::make_shared<Parts>(std::move(parts));
}

Value Equals(const Value& a, const Value& b) {
  if (a.Is<int64_t>() && b.Is<double>())
    return {static_cast<double>(*a.As<int64_t>()) == *b.As<double>()};
  if (a.Is<double>() && b.Is<int64_t>()) return Equals(b, a);
  if (a.data.index() != b.data.index()) {
    if (a.Is<Null>() || b.Is<Null>()) return {false};
    if (IsOwnType(a)) return NoOverload();
    return IsOwnType(b) ? Declined("a comparison of mixed types")
                        : Value{false};
  }
  if (PartsOf(a)) return PartsEqual(a, b);
  if (a.Is<bool>()) return {*a.As<bool>() == *b.As<bool>()};
  if (a.Is<int64_t>()) return {*a.As<int64_t>() == *b.As<int64_t>()};
  if (a.Is<double>()) return {*a.As<double>() == *b.As<double>()};
  if (a.Is<std::string>())
    return {*a.As<std::string>() == *b.As<std::string>()};
  if (a.Is<Quantity>())
    return {a.As<Quantity>()->amount == b.As<Quantity>()->amount};
  if (a.Is<Semver>()) return {*a.As<Semver>() == *b.As<Semver>()};
  return {true};
}

const Value* Find(const Map& map, const Value& key) {
  const Parts& parts = *map.parts;
  for (size_t i = 0; i < parts.keys.size(); ++i) {
    const Value same = Equals(parts.keys[i], key);
    if (same.Is<bool>() && *same.As<bool>()) return &parts.values[i];
  }
  return nullptr;
}

}  // namespace lodestone::cel
