// Values are written out in protobuf's wire format, which the generated parser
// then reads: reflection is used once for each type, not for each field set.

#include "codec/decode.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/container/node_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "base/errors.h"
#include "base/quantity.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "codec/json_form.h"
#include "codec/json_writer.h"
#include "codec/number.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/message.h"
#include "google/protobuf/wire_format_lite.h"

namespace lodestone {
namespace {

using ::google::protobuf::Descriptor;
using ::google::protobuf::FieldDescriptor;
using ::google::protobuf::internal::WireFormatLite;
using ::google::protobuf::io::CodedOutputStream;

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
  // Three bytes of text can make a message of hundreds, so this bounds memory.
  static constexpr size_t kMaxValues = 2'000'000;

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

  struct Varint {
    explicit Varint(uint64_t number)
        : size(CodedOutputStream::WriteVarint64ToArray(number, bytes.data()) -
               bytes.data()) {}
    const char* data() const {
      return reinterpret_cast<const char*>(bytes.data());
    }

    std::array<uint8_t, 10> bytes;
    size_t size;
  };

  void PutVarint(uint64_t number) {
    const Varint varint(number);
    wire_.append(varint.data(), varint.size);
  }

  void PutInteger(int field, int64_t number) {
    PutVarint(WireFormatLite::MakeTag(field, WireFormatLite::WIRETYPE_VARINT));
    PutVarint(number);
  }

  // `fill` writes the field's bytes.
  template <typename Fill>
  absl::Status PutMessage(int field, const Fill& fill) {
    PutVarint(WireFormatLite::MakeTag(
        field, WireFormatLite::WIRETYPE_LENGTH_DELIMITED));
    const size_t start = wire_.size();
    RETURN_IF_ERROR(fill());
    const Varint length(wire_.size() - start);
    wire_.insert(start, length.data(), length.size);
    return absl::OkStatus();
  }

  void PutString(int field, absl::string_view text) {
    PutVarint(WireFormatLite::MakeTag(
        field, WireFormatLite::WIRETYPE_LENGTH_DELIMITED));
    PutVarint(text.size());
    wire_.append(text.data(), text.size());
  }

  absl::Status Body(JsonValue value, const Schema& schema) {
    if (value.is_null()) return absl::OkStatus();
    if (schema.form == JsonForm::kQuantity) return Quantity(value);
    if (schema.form == JsonForm::kTime) return Time(value);
    if (schema.form == JsonForm::kIntOrString) return IntOrString(value);
    if (schema.form == JsonForm::kRaw) {
      PutString(1, JsonWriter().Value(value).Take());
      return absl::OkStatus();
    }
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
    if (++values_ > kMaxValues)
      return Fail(value, absl::StrCat("more than ", kMaxValues, " values"));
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
        return Integer<int32_t>(value, field.number());

      case FieldDescriptor::TYPE_INT64:
        return Integer<int64_t>(value, field.number());
      default:
        return Fail(value, absl::StrCat("a field of type ", field.type_name(),
                                        " cannot be given as text"));
    }
  }

  absl::Status Bool(JsonValue value, const FieldDescriptor& field) {
    if (value.type() != JsonType::kBool)
      return Expected("true or false", value);
    PutInteger(field.number(), value.is_true() ? 1 : 0);
    return absl::OkStatus();
  }

  template <typename T>
  absl::Status Integer(JsonValue value, int field) {
    const std::optional<int64_t> number = value.type() == JsonType::kNumber
                                              ? ParseYamlInteger(value.text())
                                              : std::nullopt;
    if (!number) return Expected("an integer", value);
    if (!std::in_range<T>(*number)) {
      return Fail(value, absl::StrCat(*number, " is out of range"));
    }
    PutInteger(field, *number);
    return absl::OkStatus();
  }

  absl::Status Quantity(JsonValue value) {
    const std::string text =
        value.type() == JsonType::kNumber
            ? NumberInJson(value.text())
            : std::string(absl::StripAsciiWhitespace(value.text()));
    if (!ParseQuantity(text)) {
      return Expected("a quantity such as 500m or 2Gi", value);
    }
    PutString(1, text);
    return absl::OkStatus();
  }

  absl::Status IntOrString(JsonValue value) {
    if (value.type() != JsonType::kString) return Integer<int32_t>(value, 2);
    PutInteger(1, 1);
    PutString(3, value.text());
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
  size_t values_ = 0;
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

absl::Status ReadDocument(absl::string_view text, ValueVisitor visit,
                          Syntax accepted, const KeyVisitor& on_duplicate_key) {
  absl::Status json_error;
  if (LooksLikeJson(text)) {
    const auto document = JsonDocument::ParseFragment(text);
    if (document.ok() && on_duplicate_key)
      return ReadJson(text, visit, {.on_duplicate_key = on_duplicate_key});
    if (document.ok()) return visit(document->root());
    json_error = document.status();  // It may still be YAML.
  }
  std::optional<absl::Status> verdict;
  const bool lenient = accepted == Syntax::kLenient;
  const auto take_one = [&](JsonValue root) {
    if (verdict) return ErrorAt(root.offset(), "expected only one document");
    verdict = visit(root);
    return lenient ? absl::CancelledError() : absl::OkStatus();
  };
  const absl::Status syntax = ReadYaml(
      text, take_one,
      {.allow_duplicate_keys = lenient, .on_duplicate_key = on_duplicate_key});
  if (!syntax.ok() && !(lenient && verdict))
    return json_error.ok() ? syntax : json_error;
  return verdict ? *verdict : visit(JsonValue());
}

}  // namespace lodestone
