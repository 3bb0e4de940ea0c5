#include "codec/encode.h"

#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/time/time.h"
#include "base/status_macros.h"
#include "codec/json.h"
#include "codec/json_form.h"
#include "codec/write_yaml.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"

namespace lodestone {
namespace {

using ::google::protobuf::FieldDescriptor;
using ::google::protobuf::FileDescriptor;
using ::google::protobuf::Message;
using ::google::protobuf::Reflection;

// One value: a singular field, or an element of a repeated one.
struct Slot {
  const Message& message;
  const FieldDescriptor* field;
  int index = 0;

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
};

Slot FieldOf(const Message& message, int position) {
  return {message, message.GetDescriptor()->field(position)};
}

bool IsWritten(const Message& message, const FieldDescriptor* field) {
  if (field->has_presence()) {
    return message.GetReflection()->HasField(message, field);
  }
  return field->file()->syntax() == FileDescriptor::SYNTAX_PROTO3 ||
         message.GetReflection()->FieldSize(message, field) > 0;
}

class JsonWriter {
 public:
  explicit JsonWriter(const EncodeOptions& options) : options_(options) {}

  std::string Write(const Message& message) && {
    Open('{');
    if (!options_.api_version.empty()) {
      Key("apiVersion");
      AppendJsonString(options_.api_version, out_);
    }
    if (!options_.kind.empty()) {
      Key("kind");
      AppendJsonString(options_.kind, out_);
    }
    Members(message);
    Close('}');
    return std::move(out_);
  }

 private:
  void Open(char bracket) {
    out_ += bracket;
    ++depth_;
    empty_ = true;
  }
  void Close(char bracket) {
    --depth_;
    if (!std::exchange(empty_, false)) BreakLine();
    out_ += bracket;
  }
  void BreakLine() {
    if (options_.indent <= 0) return;
    out_ += '\n';
    out_.append(depth_ * options_.indent, ' ');
  }
  void Next() {
    if (!std::exchange(empty_, false)) out_ += ',';
    BreakLine();
  }
  void Key(absl::string_view key) {
    Next();
    AppendJsonString(key, out_);
    out_ += options_.indent > 0 ? ": " : ":";
  }

  void Members(const Message& message) {
    for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
      const Slot slot = FieldOf(message, i);
      if (!IsWritten(message, slot.field)) continue;
      const auto* type = slot.field->message_type();
      if (type != nullptr && JsonFormOf(*type) == JsonForm::kInline) {
        Members(slot.GetMessage());
        continue;
      }
      Key(slot.field->json_name());
      if (slot.field->is_map()) {
        Map(message, slot.field);
      } else if (slot.field->is_repeated()) {
        List(message, slot.field);
      } else {
        Value(slot);
      }
    }
  }

  void List(const Message& message, const FieldDescriptor* field) {
    Open('[');
    const int size = message.GetReflection()->FieldSize(message, field);
    for (int i = 0; i < size; ++i) {
      Next();
      Value({message, field, i});
    }
    Close(']');
  }

  // Every map of ours has string keys.
  void Map(const Message& message, const FieldDescriptor* field) {
    std::map<std::string, const Message*> entries;
    const int size = message.GetReflection()->FieldSize(message, field);
    for (int i = 0; i < size; ++i) {
      const Message& entry = Slot{message, field, i}.GetMessage();
      entries[FieldOf(entry, 0).GetString()] = &entry;
    }
    Open('{');
    for (const auto& [key, entry] : entries) {
      Key(key);
      Value(FieldOf(*entry, 1));
    }
    Close('}');
  }

  void Value(const Slot& slot) {
    using R = Reflection;
    switch (slot.field->cpp_type()) {
      case FieldDescriptor::CPPTYPE_MESSAGE:
        return Nested(slot.GetMessage());
      case FieldDescriptor::CPPTYPE_STRING:
        return AppendJsonString(
            slot.field->type() == FieldDescriptor::TYPE_BYTES
                ? absl::Base64Escape(slot.GetString())
                : slot.GetString(),
            out_);
      case FieldDescriptor::CPPTYPE_ENUM:
        return AppendJsonString(
            slot.Get(&R::GetEnum, &R::GetRepeatedEnum)->name(), out_);
      case FieldDescriptor::CPPTYPE_BOOL:
        out_ += slot.Get(&R::GetBool, &R::GetRepeatedBool) ? "true" : "false";
        return;
      case FieldDescriptor::CPPTYPE_INT32:
        return Number(slot.Get(&R::GetInt32, &R::GetRepeatedInt32));
      case FieldDescriptor::CPPTYPE_INT64:
        return Number(slot.GetInt64());
      case FieldDescriptor::CPPTYPE_UINT32:
        return Number(slot.Get(&R::GetUInt32, &R::GetRepeatedUInt32));
      case FieldDescriptor::CPPTYPE_UINT64:
        return Number(slot.Get(&R::GetUInt64, &R::GetRepeatedUInt64));
      case FieldDescriptor::CPPTYPE_FLOAT:
        return Number(slot.Get(&R::GetFloat, &R::GetRepeatedFloat));
      case FieldDescriptor::CPPTYPE_DOUBLE:
        return Number(slot.Get(&R::GetDouble, &R::GetRepeatedDouble));
    }
  }

  template <typename T>
  void Number(T number) {
    if (!std::isfinite(number)) {
      out_ += "null";
      return;
    }
    std::array<char, 32> digits{};
    out_.append(digits.begin(),
                std::to_chars(digits.begin(), digits.end(), number).ptr);
  }

  void Nested(const Message& message) {
    const JsonForm form = JsonFormOf(*message.GetDescriptor());
    if (form == JsonForm::kQuantity) {
      const std::string text = FieldOf(message, 0).GetString();
      AppendJsonString(text.empty() ? "0" : text, out_);
    } else if (form == JsonForm::kTime) {
      Time(FieldOf(message, 0));
    } else {
      Open('{');
      Members(message);
      Close('}');
    }
  }

  // Kubernetes keeps whole seconds, and writes its zero time as null.
  void Time(const Slot& seconds) {
    if (!IsWritten(seconds.message, seconds.field)) {
      out_ += "null";
      return;
    }
    AppendJsonString(absl::FormatTime("%E4Y-%m-%dT%H:%M:%SZ",
                                      absl::FromUnixSeconds(seconds.GetInt64()),
                                      absl::UTCTimeZone()),
                     out_);
  }

  const EncodeOptions& options_;
  std::string out_;
  size_t depth_ = 0;
  // Whether the innermost open list or object has no member yet.
  bool empty_ = false;
};

}  // namespace

std::string EncodeJson(const Message& message, const EncodeOptions& options) {
  return JsonWriter(options).Write(message);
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
