#include "codec/encode.h"

#include <glog/logging.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <cstdint>
#include <map>
#include <utility>

#include "base/status_macros.h"
#include "codec/json.h"
#include "codec/json_form.h"
#include "codec/json_writer.h"
#include "codec/write_yaml.h"
#include "glog/logging.h"

namespace lodestone {
namespace {

using ::google::protobuf::FieldDescriptor;
using ::google::protobuf::FileDescriptor;
using ::google::protobuf::Message;
using ::google::protobuf::Reflection;

// One value: a singular field, or an element of a repeated one.
struct Slot {
  template <typename Singular, typename Repeated>
  auto Get(Singular singular, Repeated repeated) const {
    const Reflection* reflection = message.GetReflection();
    return field->is_repeated() ? (reflection->*repeated)(message, field, index)
                                : (reflection->*singular)(message, field);
  }
  std::string GetString() const {
    return Get(&Reflection::GetString, &Reflection::GetRepeatedString);
  }
  int64_t GetInt64() const {
    return Get(&Reflection::GetInt64, &Reflection::GetRepeatedInt64);
  }
  const Message& GetMessage() const {
    const Reflection* reflection = message.GetReflection();
    return field->is_repeated()
               ? reflection->GetRepeatedMessage(message, field, index)
               : reflection->GetMessage(message, field);
  }

  const Message& message;
  const FieldDescriptor* field;
  int index = 0;
};

Slot FieldOf(const Message& message, int position) {
  return {message, message.GetDescriptor()->field(position)};
}

bool IsWritten(const Slot& slot) {
  const Reflection* reflection = slot.message.GetReflection();
  if (slot.field->has_presence())
    return reflection->HasField(slot.message, slot.field);
  return slot.field->file()->syntax() == FileDescriptor::SYNTAX_PROTO3 ||
         reflection->FieldSize(slot.message, slot.field) > 0;
}

void WriteMembers(const Message& message, JsonWriter& json);
void WriteValue(const Slot& slot, JsonWriter& json);

void WriteMessage(const Message& message, JsonWriter& json) {
  const JsonForm form = JsonFormOf(*message.GetDescriptor());
  if (form == JsonForm::kQuantity) {
    const std::string text = FieldOf(message, 0).GetString();
    json.String(text.empty() ? "0" : text);
  } else if (form == JsonForm::kIntOrString) {
    WriteValue(FieldOf(message, FieldOf(message, 0).GetInt64() == 0 ? 1 : 2),
               json);
  } else if (form == JsonForm::kRaw) {
    const std::string text = FieldOf(message, 0).GetString();
    const absl::StatusOr<JsonDocument> raw = JsonDocument::Parse(text);
    json.Value(raw.ok() ? raw->root() : JsonValue());
  } else if (form == JsonForm::kTime) {
    // Kubernetes writes its zero time as null.
    const Slot seconds = FieldOf(message, 0);
    IsWritten(seconds) ? json.Time(absl::FromUnixSeconds(seconds.GetInt64()))
                       : json.Raw("null");
  } else {
    WriteMembers(message, json.BeginObject());
    json.EndObject();
  }
}

// Our messages have fields of these types alone.
void WriteValue(const Slot& slot, JsonWriter& json) {
  switch (slot.field->type()) {
    case FieldDescriptor::TYPE_MESSAGE:
      return WriteMessage(slot.GetMessage(), json);
    case FieldDescriptor::TYPE_STRING:
      json.String(slot.GetString());
      break;
    case FieldDescriptor::TYPE_BOOL:
      json.Bool(slot.Get(&Reflection::GetBool, &Reflection::GetRepeatedBool));
      break;
    case FieldDescriptor::TYPE_INT32:
      json.Int(slot.Get(&Reflection::GetInt32, &Reflection::GetRepeatedInt32));
      break;
    case FieldDescriptor::TYPE_INT64:
      json.Int(slot.GetInt64());
      break;
    default:
      LOG(FATAL) << slot.field->full_name() << " has a type with no JSON form";
  }
}

void WriteRepeated(Slot slot, JsonWriter& json) {
  const int size =
      slot.message.GetReflection()->FieldSize(slot.message, slot.field);
  if (!slot.field->is_map()) {
    json.BeginArray();
    for (; slot.index < size; ++slot.index) WriteValue(slot, json);
    json.EndArray();
    return;
  }
  // Every map of ours has string keys.
  std::map<std::string, const Message*> entries;
  for (; slot.index < size; ++slot.index)
    entries[FieldOf(slot.GetMessage(), 0).GetString()] = &slot.GetMessage();
  json.BeginObject();
  for (const auto& [key, entry] : entries)
    WriteValue(FieldOf(*entry, 1), json.Key(key));
  json.EndObject();
}

void WriteMembers(const Message& message, JsonWriter& json) {
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const Slot slot = FieldOf(message, i);
    if (!IsWritten(slot)) continue;
    const auto* type = slot.field->message_type();
    if (type != nullptr && JsonFormOf(*type) == JsonForm::kInline) {
      WriteMembers(slot.GetMessage(), json);
    } else if (slot.field->is_repeated()) {
      WriteRepeated(slot, json.Key(slot.field->json_name()));
    } else {
      WriteValue(slot, json.Key(slot.field->json_name()));
    }
  }
}

}  // namespace

std::string EncodeJson(const Message& message, const EncodeOptions& options) {
  JsonWriter json(options.indent);
  json.BeginObject()
      .MemberIfSet("apiVersion", options.api_version)
      .MemberIfSet("kind", options.kind);
  WriteMembers(message, json);
  return json.EndObject().Take();
}

std::string EncodeYaml(const Message& message, const EncodeOptions& options) {
  const std::string json = EncodeJson(message, options);
  // JSON is YAML too, and serves for what is too large to convert.
  absl::StatusOr<std::string> yaml = JsonToYaml(json);
  return yaml.ok() ? *std::move(yaml) : json + "\n";
}

absl::StatusOr<std::string> JsonToYaml(absl::string_view json) {
  ASSIGN_OR_RETURN(const JsonDocument document, JsonDocument::Parse(json));
  return WriteYaml(document.root());
}

}  // namespace lodestone
