#include "tests/support/workload/field.h"

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "codec/json.h"
#include "codec/json_writer.h"

namespace lodestone::workload {
namespace {

std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string Scalar(int number, int64_t value) {
  return Varint(number << 3) + Varint(value);
}

Fields Raw(std::string json, std::string wire) {
  Fields fields;
  fields.json = std::move(json);
  fields.wire = std::move(wire);
  return fields;
}

Fields Member(absl::string_view name, absl::string_view json,
              std::string wire) {
  return Raw(absl::StrCat(JsonWriter().String(name).Take(), ":", json),
             std::move(wire));
}

Fields AnyMap(int number, absl::string_view name, const Pairs& pairs,
              bool quantities) {
  if (pairs.empty()) return {};
  Fields all;
  for (const auto& [key, value] : pairs) {
    const std::string entry =
        Delimited(1, key) +
        Delimited(2, quantities ? Delimited(1, value) : value);
    all += Member(key, JsonWriter().String(value).Take(),
                  Delimited(number, entry));
  }
  return Member(name, "{" + all.json + "}", all.wire);
}

}  // namespace

Fields::Fields(std::initializer_list<Fields> parts) {
  for (const Fields& part : parts) *this += part;
}

Fields& Fields::operator+=(const Fields& more) {
  if (!json.empty() && !more.json.empty()) json += ',';
  json += more.json;
  wire += more.wire;
  return *this;
}

std::string Delimited(int number, absl::string_view bytes) {
  return absl::StrCat(Varint(number << 3 | 2), Varint(bytes.size()), bytes);
}

Fields Text(int number, absl::string_view name, absl::string_view value) {
  return Member(name, JsonWriter().String(value).Take(),
                Delimited(number, value));
}

Fields Texts(int number, absl::string_view name,
             const std::vector<std::string>& values) {
  Fields all;
  for (const std::string& value : values) {
    all += Raw(JsonWriter().String(value).Take(), Delimited(number, value));
  }
  return Member(name, "[" + all.json + "]", all.wire);
}

Fields Int(int number, absl::string_view name, int64_t value) {
  return Member(name, absl::StrCat(value), Scalar(number, value));
}

Fields Bool(int number, absl::string_view name, bool value) {
  return Member(name, value ? "true" : "false", Scalar(number, value ? 1 : 0));
}

Fields Time(int number, absl::string_view name, int64_t unix_seconds) {
  const std::string text = absl::FormatTime("%Y-%m-%dT%H:%M:%SZ",
                                            absl::FromUnixSeconds(unix_seconds),
                                            absl::UTCTimeZone());
  return Member(name, JsonWriter().String(text).Take(),
                Delimited(number, Scalar(1, unix_seconds)));
}

Fields Map(int number, absl::string_view name, const Pairs& pairs) {
  return AnyMap(number, name, pairs, /*quantities=*/false);
}

Fields Quantities(int number, absl::string_view name, const Pairs& pairs) {
  return AnyMap(number, name, pairs, /*quantities=*/true);
}

Fields Object(int number, absl::string_view name, const Fields& fields) {
  return Member(name, "{" + fields.json + "}", Delimited(number, fields.wire));
}

Fields Objects(int number, absl::string_view name,
               const std::vector<Fields>& elements) {
  Fields all;
  for (const Fields& element : elements) {
    all += Raw("{" + element.json + "}", Delimited(number, element.wire));
  }
  return Member(name, "[" + all.json + "]", all.wire);
}

Fields Inline(int number, const Fields& fields) {
  return Raw(fields.json, Delimited(number, fields.wire));
}

Fields RawJson(int number, absl::string_view name, absl::string_view json) {
  return Member(name, json, Delimited(number, Delimited(1, json)));
}

}  // namespace lodestone::workload
