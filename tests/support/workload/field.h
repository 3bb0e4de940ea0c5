// Writes Kubernetes objects in JSON and in protobuf at once.
//
// The messages in proto/ hold only what Lodestone reads, but a benchmark's
// objects must weigh what real ones do. So each field is given here by its
// upstream number and name.

#ifndef LODESTONE_TESTS_SUPPORT_WORKLOAD_FIELD_H_
#define LODESTONE_TESTS_SUPPORT_WORKLOAD_FIELD_H_

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"

namespace lodestone::workload {

// Any number of an object's fields.
struct Fields {
  Fields() = default;
  Fields(std::initializer_list<Fields> parts);
  Fields& operator+=(const Fields& more);

  // Members, without braces.
  std::string json;
  std::string wire;
};

using Pairs = std::vector<std::pair<std::string, std::string>>;

Fields Text(int number, absl::string_view name, absl::string_view value);
Fields Texts(int number, absl::string_view name,
             const std::vector<std::string>& values);
Fields Int(int number, absl::string_view name, int64_t value);
Fields Bool(int number, absl::string_view name, bool value);
Fields Time(int number, absl::string_view name, int64_t unix_seconds);
Fields Map(int number, absl::string_view name, const Pairs& pairs);
Fields Quantities(int number, absl::string_view name, const Pairs& pairs);
Fields Object(int number, absl::string_view name, const Fields& fields);
Fields Objects(int number, absl::string_view name,
               const std::vector<Fields>& elements);
// A message whose fields, in JSON, stand directly in its parent.
Fields Inline(int number, const Fields& fields);
// A message that holds JSON, as managedFields do.
Fields RawJson(int number, absl::string_view name, absl::string_view json);

// One length-delimited protobuf field.
std::string Delimited(int number, absl::string_view bytes);

}  // namespace lodestone::workload

#endif  // LODESTONE_TESTS_SUPPORT_WORKLOAD_FIELD_H_
