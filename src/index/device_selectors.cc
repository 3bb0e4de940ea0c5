#include "index/device_selectors.h"

#include <map>
#include <utility>
#include <vector>

#include "model/selector.h"

namespace lodestone {
namespace {

using cel::Value;
using Fields = std::map<std::string, Value>;

constexpr size_t kMaxSelectors = 1 << 10;
constexpr size_t kMaxMatches = 1 << 20;

Value MapOf(const Fields& fields, bool defaults_to_empty = false) {
  std::vector<Value> keys;
  std::vector<Value> values;
  for (const auto& [key, value] : fields) {
    keys.push_back({key});
    values.push_back(value);
  }
  return {cel::Map{cel::MakeParts(std::move(values), std::move(keys)),
                   defaults_to_empty}};
}

Value ByDomain(const std::map<std::string, Fields>& domains) {
  Fields fields;
  for (const auto& [domain, own] : domains) fields[domain] = MapOf(own);
  return MapOf(fields, /*defaults_to_empty=*/true);
}

Value ValueOf(const DeviceTraits::Attribute& attribute) {
  using Type = DeviceTraits::Attribute::Type;
  if (attribute.type == Type::kInt)
    return {ParseInteger(attribute.text.view()).value_or(0)};
  if (attribute.type == Type::kBool) return {!attribute.text.empty()};
  if (attribute.type == Type::kString) return {attribute.text.str()};
  std::optional<cel::Semver> version =
      cel::Semver::Parse(attribute.text.view());
  return version ? Value{*std::move(version)}
                 : cel::Declined("the type of the attribute " +
                                 attribute.name.name.str());
}

// A bool, or a failure.
Value Evaluate(const absl::StatusOr<cel::Expression>& expression,
               const DeviceTraits& device) {
  if (!expression.ok())
    return cel::Declined(std::string(expression.status().message()));
  std::map<std::string, Fields> attributes;
  std::map<std::string, Fields> capacity;
  for (const auto& each : device.attributes)
    attributes[each.name.domain.str()][each.name.name.str()] = ValueOf(each);
  for (const auto& each : device.capacity)
    capacity[each.name.domain.str()][each.name.name.str()] = {
        cel::Quantity{each.value}};
  const Value result = expression->Evaluate(
      MapOf({{"driver", {device.driver.str()}},
             {"attributes", ByDomain(attributes)},
             {"capacity", ByDomain(capacity)},
             {"allowMultipleAllocations", {device.shareable}}}));
  return result.Is<bool>() || result.Is<cel::Failure>()
             ? result
             : cel::Error("the result is no bool");
}

}  // namespace

DeviceSelectors::Compiled& DeviceSelectors::Compile(const Symbol& selector) {
  if (compiled_.size() > kMaxSelectors || matches_ > kMaxMatches) {
    compiled_.clear();
    matches_ = 0;
  }
  const auto [entry, is_new] = compiled_.try_emplace(selector);
  if (is_new)
    entry->second.expression = cel::Expression::Parse(selector.view());
  return entry->second;
}

DeviceSelectors::Match DeviceSelectors::Test(
    const Symbol& selector, const Interned<DeviceTraits>& device) {
  Compiled& compiled = Compile(selector);
  const auto [entry, is_new] = compiled.matches.try_emplace(device);
  if (!is_new) return entry->second;
  ++matches_;
  const Value result = Evaluate(compiled.expression, *device);
  if (const auto* failure = result.As<cel::Failure>())
    return entry->second =
               failure->is_declined ? Match::kUnknown : Match::kError;
  return entry->second = *result.As<bool>() ? Match::kYes : Match::kNo;
}

std::string DeviceSelectors::Why(const Symbol& selector,
                                 const DeviceTraits& device) {
  const Value result = Evaluate(Compile(selector).expression, device);
  return result.Is<cel::Failure>() ? result.As<cel::Failure>()->message : "";
}

}  // namespace lodestone
