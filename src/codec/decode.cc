// Values are written out in protobuf's wire format, which the generated parser
// then reads: reflection is used once for each type, not for each field set.

#include "codec/decode.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/container/node_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "base/quantity.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "codec/json_form.h"
#include "codec/yaml.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"

namespace lodestone {
namespace {

using ::google::protobuf::Descriptor;
using ::google::protobuf::FieldDescriptor;

struct Schema;

// A key that an object may have.
struct Key {
  absl::string_view name;
  const FieldDescriptor* field = nullptr;
  // Of the field's type, if that is a message or a map entry.
  const Schema* schema = nullptr;
  // The number of the inline field that holds this one, or zero.
  int wrapper = 0;
};

struct Schema {
  JsonForm form = JsonForm::kObject;
  bool is_kubernetes = false;
  std::vector<Key> keys;

  const Key* Find(absl::string_view name) const {
    for (const Key& key : keys) {
      if (key.name.size() != name.size()) continue;
      if (key.name == name || absl::EqualsIgnoreCase(key.name, name))
        return &key;
    }
    return nullptr;
  }
};

const Schema& SchemaOf(const Descriptor& type) {
  // Small, and built by each thread for itself so that decoding takes no lock.
  thread_local absl::node_hash_map<const Descriptor*, Schema> schemas;
  const auto [entry, is_new] = schemas.try_emplace(&type);
  Schema& schema = entry->second;
  if (!is_new) return schema;

  schema.form = JsonFormOf(type);
  schema.is_kubernetes = type.file()->package() == "lodestone.k8s";
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor* field = type.field(i);
    const Schema* inner = field->message_type() == nullptr
                              ? nullptr
                              : &SchemaOf(*field->message_type());
    if (inner != nullptr && inner->form == JsonForm::kInline) {
      for (const Key& key : inner->keys) {
        schema.keys.push_back(
            {key.name, key.field, key.schema, field->number()});
      }
      continue;
    }
    schema.keys.push_back({field->json_name(), field, inner});
    if (field->name() != field->json_name()) {
      schema.keys.push_back({field->name(), field, inner});
    }
  }
  return schema;
}

// Reads a number as kubectl does: also 0x1F, 017 (octal), 1_000 and 2.0.
std::optional<int64_t> ParseYamlInteger(absl::string_view text) {
  std::string written(text);
  std::erase(written, '_');
  absl::string_view digits = written;
  int64_t number = 0;
  if (absl::StrContains(digits, "0x")) {
    if (absl::SimpleHexAtoi(digits, &number)) return number;
    return std::nullopt;
  }
  if (absl::StartsWith(digits, "0") &&
      std::from_chars(digits.begin(), digits.end(), number, 8) ==
          std::from_chars_result{digits.end(), std::errc()}) {
    return number;
  }
  if (absl::SimpleAtoi(digits, &number)) return number;
  double real = 0;
  if (absl::SimpleAtod(digits, &real) && std::abs(real) < 0x1p53 &&
      real == std::trunc(real)) {
    return static_cast<int64_t>(real);
  }
  return std::nullopt;
}

std::string Describe(JsonValue value) {
  if (value.type() == JsonType::kArray) return "a list";
  if (value.type() == JsonType::kObject) return "an object";
  if (value.type() == JsonType::kString) {
    return absl::StrCat("the string ", Quoted(value.text()));
  }
  return value.is_null() ? "null" : Quoted(value.text());
}

class Transcoder {
 public:
  explicit Transcoder(UnknownFields unknown) : unknown_(unknown) {}

  absl::Status Run(JsonValue value, google::protobuf::Message& message) {
    if (!Body(value, SchemaOf(*message.GetDescriptor())).ok()) {
      return ErrorAt(offset_, path_.empty()
                                  ? cause_
                                  : absl::StrCat(absl::StripPrefix(path_, "."),
                                                 ": ", cause_));
    }
    if (!message.MergeFromString(wire_)) {
      return ErrorAt(value.offset(), "a string is not valid Unicode");
    }
    return absl::OkStatus();
  }

 private:
  enum WireType { kVarint = 0, kFixed64 = 1, kDelimited = 2 };
  // A length is not known until its message ends, so it gets the widest form.
  static constexpr size_t kLengthBytes = 5;

  // The returned status only unwinds; Run makes the real one.
  absl::Status Fail(JsonValue value, std::string cause) {
    offset_ = value.offset();
    cause_ = std::move(cause);
    return absl::CancelledError();
  }
  absl::Status Expected(absl::string_view what, JsonValue value) {
    return Fail(value,
                absl::StrCat("expected ", what, ", got ", Describe(value)));
  }
  absl::Status Within(absl::string_view key, absl::Status status) {
    if (!status.ok()) path_.insert(0, "." + KeyInMessage(key));
    return status;
  }

  void PutVarint(uint64_t number) {
    for (; number >= 0x80; number >>= 7)
      wire_ += static_cast<char>(number | 0x80);
    wire_ += static_cast<char>(number);
  }
  void PutTag(int field, WireType type) { PutVarint(field << 3 | type); }
  void PutInteger(int field, int64_t number) {
    PutTag(field, kVarint);
    PutVarint(number);
  }
  void PutString(int field, absl::string_view text) {
    PutTag(field, kDelimited);
    PutVarint(text.size());
    wire_.append(text.data(), text.size());
  }
  template <typename Fill>
  absl::Status PutMessage(int field, const Fill& fill) {
    PutTag(field, kDelimited);
    const size_t start = wire_.size();
    wire_.append(kLengthBytes, '\0');
    RETURN_IF_ERROR(fill());
    size_t length = wire_.size() - start - kLengthBytes;
    for (size_t i = 0; i < kLengthBytes; ++i, length >>= 7) {
      wire_[start + i] =
          static_cast<char>(i + 1 < kLengthBytes ? length | 0x80 : length);
    }
    return absl::OkStatus();
  }

  absl::Status Body(JsonValue value, const Schema& schema) {
    if (value.is_null()) return absl::OkStatus();
    if (schema.form == JsonForm::kQuantity) return Quantity(value);
    if (schema.form == JsonForm::kTime) return Time(value);
    if (value.type() != JsonType::kObject) return Expected("an object", value);

    absl::InlinedVector<const FieldDescriptor*, 16> seen;
    return value.ForEachMember([&](absl::string_view name, JsonValue member) {
      const Key* key = schema.Find(name);
      if (key == nullptr) return Within(name, Unknown(member, schema));
      if (std::find(seen.begin(), seen.end(), key->field) != seen.end()) {
        return Within(name, Fail(member, "given twice"));
      }
      seen.push_back(key->field);
      if (member.is_null()) return absl::OkStatus();
      const auto fill = [&] { return Field(member, *key); };
      return Within(
          name, key->wrapper == 0 ? fill() : PutMessage(key->wrapper, fill));
    });
  }

  absl::Status Unknown(JsonValue member, const Schema& schema) {
    if (unknown_ == UnknownFields::kIgnore ||
        (unknown_ == UnknownFields::kRejectOwn && schema.is_kubernetes)) {
      return absl::OkStatus();
    }
    std::vector<absl::string_view> known;
    for (const Key& key : schema.keys) {
      if (key.name == key.field->json_name()) known.push_back(key.name);
    }
    return Fail(member, absl::StrCat("unknown field (known: ",
                                     absl::StrJoin(known, ", "), ")"));
  }

  absl::Status Field(JsonValue value, const Key& key) {
    if (!key.field->is_repeated()) return Single(value, key);
    if (key.field->is_map()) return Map(value, key);
    if (value.type() != JsonType::kArray) return Expected("a list", value);
    size_t index = 0;
    absl::Status status = value.ForEachElement([&](JsonValue element) {
      ++index;
      return Single(element, key);
    });
    if (!status.ok()) path_.insert(0, absl::StrCat("[", index - 1, "]"));
    return status;
  }

  // Every map of ours has string keys.
  absl::Status Map(JsonValue value, const Key& key) {
    if (value.type() != JsonType::kObject) return Expected("an object", value);
    return value.ForEachMember([&](absl::string_view name, JsonValue member) {
      return Within(name, PutMessage(key.field->number(), [&] {
                      PutString(1, name);
                      return Single(member, key.schema->keys[1]);
                    }));
    });
  }

  absl::Status Single(JsonValue value, const Key& key) {
    const FieldDescriptor& field = *key.field;
    switch (field.type()) {
      case FieldDescriptor::TYPE_MESSAGE:
        return PutMessage(field.number(),
                          [&] { return Body(value, *key.schema); });
      case FieldDescriptor::TYPE_STRING:
        if (value.type() >= JsonType::kArray)
          return Expected("a string", value);
        PutString(field.number(), value.text());
        return absl::OkStatus();
      case FieldDescriptor::TYPE_BOOL:
        return Bool(value, field);
      case FieldDescriptor::TYPE_INT32:
        return Integer<int32_t>(value, field);
      case FieldDescriptor::TYPE_UINT32:
        return Integer<uint32_t>(value, field);
      case FieldDescriptor::TYPE_INT64:
        return Integer<int64_t>(value, field);
      case FieldDescriptor::TYPE_UINT64:
        return Integer<uint64_t>(value, field);
      case FieldDescriptor::TYPE_DOUBLE:
        return Double(value, field);
      case FieldDescriptor::TYPE_ENUM:
        return Enum(value, field);
      default:
        return Fail(value, absl::StrCat("a field of type ", field.type_name(),
                                        " cannot be given as text"));
    }
  }

  absl::Status Bool(JsonValue value, const FieldDescriptor& field) {
    if (value.type() != JsonType::kBool)
      return Expected("true or false", value);
    PutInteger(field.number(), ParseYamlBool(value.text()) == true ? 1 : 0);
    return absl::OkStatus();
  }

  template <typename T>
  absl::Status Integer(JsonValue value, const FieldDescriptor& field) {
    const std::optional<int64_t> number = value.type() == JsonType::kNumber
                                              ? ParseYamlInteger(value.text())
                                              : std::nullopt;
    if (!number) return Expected("an integer", value);
    if (!std::in_range<T>(*number)) {
      return Fail(value, absl::StrCat(*number, " is out of range"));
    }
    PutInteger(field.number(), *number);
    return absl::OkStatus();
  }

  absl::Status Double(JsonValue value, const FieldDescriptor& field) {
    double number = 0;
    if (value.type() != JsonType::kNumber ||
        !absl::SimpleAtod(value.text(), &number)) {
      return Expected("a number", value);
    }
    PutTag(field.number(), kFixed64);
    for (int shift = 0; shift < 64; shift += 8) {
      wire_ += static_cast<char>(std::bit_cast<uint64_t>(number) >> shift);
    }
    return absl::OkStatus();
  }

  absl::Status Enum(JsonValue value, const FieldDescriptor& field) {
    const auto& type = *field.enum_type();
    std::vector<absl::string_view> names;
    for (int i = 0; i < type.value_count(); ++i) {
      names.push_back(type.value(i)->name());
      if (!absl::EqualsIgnoreCase(names.back(), value.text())) continue;
      PutInteger(field.number(), type.value(i)->number());
      return absl::OkStatus();
    }
    return Expected(absl::StrCat("one of ", absl::StrJoin(names, ", ")), value);
  }

  absl::Status Quantity(JsonValue value) {
    const absl::string_view text = absl::StripAsciiWhitespace(value.text());
    if (!ParseQuantity(text)) {
      return Expected("a quantity such as 500m or 2Gi", value);
    }
    PutString(1, text);
    return absl::OkStatus();
  }

  absl::Status Time(JsonValue value) {
    absl::Time time;
    if (!absl::ParseTime(absl::RFC3339_full, value.text(), &time, nullptr) ||
        time < absl::FromUnixSeconds(kFirstSecond) ||
        time > absl::FromUnixSeconds(kLastSecond)) {
      return Expected("a time such as 2025-01-31T12:00:00Z", value);
    }
    const timespec parts = absl::ToTimespec(time);
    PutInteger(1, parts.tv_sec);
    if (parts.tv_nsec != 0) PutInteger(2, parts.tv_nsec);
    return absl::OkStatus();
  }

  // The years 1 to 9999.
  static constexpr int64_t kFirstSecond = -62135596800;
  static constexpr int64_t kLastSecond = 253402300799;

  UnknownFields unknown_;
  std::string wire_;

  // The failure. Its path grows from the inside out, as the calls unwind.
  size_t offset_ = 0;
  std::string cause_;
  std::string path_;
};

}  // namespace

absl::Status Decode(JsonValue value, google::protobuf::Message& message,
                    UnknownFields unknown) {
  return Transcoder(unknown).Run(value, message);
}

absl::Status DecodeText(absl::string_view text,
                        google::protobuf::Message& message,
                        UnknownFields unknown) {
  // A field's path says where it is; only a syntax error needs its line.
  return Locate(
      ReadDocument(text,
                   [&](JsonValue root) {
                     const absl::Status status = Decode(root, message, unknown);
                     return absl::Status(status.code(), status.message());
                   }),
      text);
}

bool LooksLikeJson(absl::string_view text) {
  const size_t content = text.find_first_not_of("{[]} \t\r\n");
  return text.substr(0, content).find_first_of("{[") !=
             absl::string_view::npos &&
         (content == absl::string_view::npos || text[content] == '"');
}

absl::Status ReadDocument(absl::string_view text,
                          absl::FunctionRef<absl::Status(JsonValue)> visit) {
  absl::Status json_error;
  if (LooksLikeJson(text)) {
    const auto document = JsonDocument::ParseFragment(text);
    if (document.ok()) return visit(document->root());
    json_error = document.status();  // It may still be YAML.
  }
  std::optional<absl::Status> verdict;
  const absl::Status syntax = ReadYaml(text, [&](JsonValue root) {
    if (verdict) return ErrorAt(root.offset(), "expected only one document");
    verdict = visit(root);
    return absl::OkStatus();
  });
  if (!syntax.ok()) return json_error.ok() ? syntax : json_error;
  return verdict ? *verdict : visit(JsonValue());
}

}  // namespace lodestone
