#include "codec/json.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "codec/stream.h"
#include "codec/tape_builder.h"

#ifdef __SSE2__
#define RAPIDJSON_SSE2
#endif
#include <cstddef>
#include <string>

#include "rapidjson/error/en.h"
#include "rapidjson/memorystream.h"
#include "rapidjson/reader.h"

namespace lodestone {
namespace {

// RapidJSON reads whole aligned blocks of this size, past the closing NUL.
constexpr size_t kBlockSize = 16;

// It bounds the memory of a request. 5,000 whole nodes have about a third.
constexpr size_t kMaxValues = size_t{32} << 20;

// Numbers stay text, because RapidJSON's conversions crash on extreme ones.
// The reader recurses, but never deeper than TapeWriter lets it.
constexpr unsigned kParseFlags =
    rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag;

// Turns RapidJSON's events into tokens.
class TapeWriter
    : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TapeWriter> {
 public:
  TapeWriter(absl::string_view source, rapidjson::InsituStringStream& stream,
             std::vector<JsonToken>& tape)
      : source_(source), stream_(stream), tape_(tape) {}

  bool Null() { return Keyword(JsonType::kNull, "null"); }
  bool Bool(bool value) {
    return Keyword(JsonType::kBool, value ? "true" : "false");
  }
  bool RawNumber(const char* text, uint32_t length, bool /*copy*/) {
    return Add(JsonType::kNumber, {text, length}, text - stream_.head_);
  }
  bool String(const char* text, uint32_t length, bool /*copy*/) {
    return Add(JsonType::kString, {text, length}, text - stream_.head_);
  }
  bool StartObject() { return Open(JsonType::kObject); }
  bool EndObject(uint32_t /*members*/) { return Close(); }
  bool StartArray() { return Open(JsonType::kArray); }
  bool EndArray(uint32_t /*elements*/) { return Close(); }

 private:
  bool Add(JsonType type, absl::string_view text, size_t offset) {
    if (tape_.size() == kMaxValues) return false;
    JsonToken& token = tape_.emplace_back();
    token.data = text.data();
    token.length = static_cast<uint32_t>(text.size());
    token.offset = offset;
    token.type = type;
    return true;
  }

  bool Keyword(JsonType type, absl::string_view word) {
    return Add(type, word, stream_.Tell() - word.size());
  }

  bool Open(JsonType type) {
    if (depth_ == open_.size()) return false;
    open_[depth_++] = static_cast<uint32_t>(tape_.size());
    const size_t bracket = stream_.Tell() - 1;
    return Add(type, source_.substr(bracket, 1), bracket);
  }

  bool Close() {
    const uint32_t index = open_[--depth_];
    JsonToken& token = tape_[index];
    token.span = static_cast<uint32_t>(tape_.size() - index);
    token.length = static_cast<uint32_t>(stream_.Tell() - token.offset);
    return true;
  }

  absl::string_view source_;
  rapidjson::InsituStringStream& stream_;
  std::vector<JsonToken>& tape_;
  std::array<uint32_t, kMaxNesting> open_{};
  size_t depth_ = 0;
};

// Passes RapidJSON's events on, from a text that is not copied.
class StreamHandler
    : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, StreamHandler> {
 public:
  StreamHandler(const rapidjson::MemoryStream& stream, TapeBuilder& builder)
      : stream_(stream), builder_(builder) {}

  const absl::Status& status() const { return status_; }

  bool Null() { return Scalar(JsonType::kNull, ""); }
  bool Bool(bool value) {
    return Scalar(JsonType::kBool, value ? "true" : "false");
  }
  bool RawNumber(const char* text, uint32_t length, bool /*copy*/) {
    return Scalar(JsonType::kNumber, {text, length});
  }
  bool String(const char* text, uint32_t length, bool /*copy*/) {
    return Scalar(JsonType::kString, {text, length});
  }
  bool StartObject() {
    return Keep(builder_.Open(stream_.Tell(), JsonType::kObject));
  }
  bool EndObject(uint32_t /*members*/) { return Keep(builder_.Close()); }
  bool StartArray() {
    return Keep(builder_.Open(stream_.Tell(), JsonType::kArray));
  }
  bool EndArray(uint32_t /*elements*/) { return Keep(builder_.Close()); }

 private:
  bool Scalar(JsonType type, absl::string_view text) {
    return Keep(builder_.Scalar(stream_.Tell(), type, text));
  }
  bool Keep(absl::Status status) {
    status_ = std::move(status);
    return status_.ok();
  }

  const rapidjson::MemoryStream& stream_;
  TapeBuilder& builder_;
  absl::Status status_;
};

// Finds the first control character that RapidJSON would not refuse: it takes a
// NUL for the end of the text, and its SSE2 code lets 0x1A to 0x1F pass.
size_t FindStrayControl(absl::string_view text) {
  size_t first = absl::string_view::npos;
  // A search for one byte is vectorized, so seven beat one find_first_of.
  for (const char c : {'\0', '\x1A', '\x1B', '\x1C', '\x1D', '\x1E', '\x1F'}) {
    first = std::min(first, text.find(c));
  }
  return first;
}

std::string Describe(const rapidjson::ParseResult& result, size_t size) {
  if (result.Code() == rapidjson::kParseErrorTermination) {
    return absl::StrCat("nested more than ", kMaxNesting, " levels deep");
  }
  if (result.Code() != rapidjson::kParseErrorDocumentEmpty &&
      result.Offset() >= size) {
    return "the text ends too early";
  }
  std::string cause = rapidjson::GetParseError_En(result.Code());
  cause.front() = absl::ascii_tolower(cause.front());
  cause.pop_back();  // The full stop.
  return cause;
}

absl::Status Malformed(size_t offset, absl::string_view cause) {
  return ErrorAt(offset, absl::StrCat("invalid JSON: ", cause));
}

absl::Status CheckCharacters(absl::string_view text) {
  if (const size_t at = FindStrayControl(text); at < text.size()) {
    return Malformed(at,
                     absl::StrFormat("the control character U+%04X", text[at]));
  }
  const size_t valid = ValidUtf8Prefix(text);
  return valid < text.size() ? Malformed(valid, "the text is not UTF-8")
                             : absl::OkStatus();
}

}  // namespace

std::optional<bool> ParseBool(absl::string_view text) {
  if (text.size() > 5) return std::nullopt;
  for (const absl::string_view word : {"true", "True", "TRUE", "yes", "Yes",
                                       "YES", "y", "Y", "on", "On", "ON"}) {
    if (text == word) return true;
  }
  for (const absl::string_view word : {"false", "False", "FALSE", "no", "No",
                                       "NO", "n", "N", "off", "Off", "OFF"}) {
    if (text == word) return false;
  }
  return std::nullopt;
}

absl::string_view JsonValue::raw() const {
  return type() >= JsonType::kArray ? token_->text() : "";
}

size_t JsonValue::size() const {
  size_t children = 0;
  for (uint32_t i = 1; i < token_->span; i += token_[i].span) ++children;
  return type() == JsonType::kObject ? children / 2 : children;
}

JsonValue JsonValue::operator[](absl::string_view key) const {
  JsonValue last;
  if (type() != JsonType::kObject) return last;
  for (uint32_t i = 1; i < token_->span; i += 1 + token_[i + 1].span) {
    if (token_[i].length == key.size() &&
        absl::EqualsIgnoreCase(token_[i].text(), key)) {
      last = JsonValue(&token_[i + 1]);
    }
  }
  return last;
}

std::vector<JsonValue> JsonValue::Elements() const {
  std::vector<JsonValue> elements;
  if (type() != JsonType::kArray) return elements;
  for (uint32_t i = 1; i < token_->span; i += token_[i].span) {
    elements.emplace_back(&token_[i]);
  }
  return elements;
}

std::vector<std::pair<absl::string_view, JsonValue>> JsonValue::Members()
    const {
  std::vector<std::pair<absl::string_view, JsonValue>> members;
  if (type() != JsonType::kObject) return members;
  for (uint32_t i = 1; i < token_->span; i += 1 + token_[i + 1].span)
    members.emplace_back(token_[i].text(), &token_[i + 1]);
  return members;
}

absl::Status JsonValue::ForEachElement(
    absl::FunctionRef<absl::Status(JsonValue)> visit) const {
  if (type() != JsonType::kArray) return absl::OkStatus();
  for (uint32_t i = 1; i < token_->span; i += token_[i].span) {
    RETURN_IF_ERROR(visit(JsonValue(&token_[i])));
  }
  return absl::OkStatus();
}

absl::Status JsonValue::ForEachMember(
    absl::FunctionRef<absl::Status(absl::string_view, JsonValue)> visit) const {
  if (type() != JsonType::kObject) return absl::OkStatus();
  for (uint32_t i = 1; i < token_->span; i += 1 + token_[i + 1].span) {
    RETURN_IF_ERROR(visit(token_[i].text(), JsonValue(&token_[i + 1])));
  }
  return absl::OkStatus();
}

absl::StatusOr<JsonDocument> JsonDocument::Parse(absl::string_view text) {
  absl::StatusOr<JsonDocument> document = ParseFragment(text);
  if (!document.ok()) return Locate(document.status(), text);
  return document;
}

absl::StatusOr<JsonDocument> JsonDocument::ParseFragment(
    absl::string_view text) {
  if (text.size() > std::numeric_limits<int32_t>::max()) {
    return Malformed(0, "a value of more than 2 GiB");
  }
  RETURN_IF_ERROR(CheckCharacters(text));

  JsonDocument document;
  document.strings_ =
      std::make_unique_for_overwrite<char[]>(text.size() + kBlockSize);
  std::fill_n(std::copy(text.begin(), text.end(), document.strings_.get()),
              kBlockSize, '\0');
  // Kubernetes objects run to about a token for every 12 bytes.
  document.tape_.reserve(std::min(text.size() / 10 + 1, kMaxValues));

  rapidjson::InsituStringStream stream(document.strings_.get());
  TapeWriter writer(text, stream, document.tape_);
  const rapidjson::ParseResult result =
      rapidjson::Reader().Parse<kParseFlags>(stream, writer);
  if (document.tape_.size() == kMaxValues)
    return Malformed(0, absl::StrCat("more than ", kMaxValues, " values"));
  if (result.IsError()) {
    return Malformed(result.Offset(), Describe(result, text.size()));
  }
  return document;
}

JsonDocument JsonDocument::CopyOf(JsonValue value) {
  JsonDocument copy;
  copy.tape_.assign(value.token_, value.token_ + value.token_->span);
  size_t size = 0;
  for (JsonToken& token : copy.tape_) {
    if (token.type >= JsonType::kArray) token.length = 0;
    size += token.length;
  }
  copy.strings_ = std::make_unique<char[]>(size);
  char* next = copy.strings_.get();
  for (JsonToken& token : copy.tape_) {
    next = std::copy_n(std::exchange(token.data, next), token.length, next);
  }
  return copy;
}

absl::Status ReadJson(absl::string_view text, ValueVisitor visit,
                      const StreamOptions& options) {
  RETURN_IF_ERROR(CheckCharacters(text));
  TapeBuilder builder("JSON", text.size(), visit,
                      {.take = options.take,
                       .allow_duplicate_keys = true,
                       .on_duplicate_key = options.on_duplicate_key,
                       .keys_as_in_kubectl = options.keys_as_in_kubectl});
  rapidjson::MemoryStream stream(text.data(), text.size());
  StreamHandler handler(stream, builder);
  rapidjson::Reader reader;
  for (SkipWhitespace(stream); stream.Tell() < text.size();
       SkipWhitespace(stream)) {
    const rapidjson::ParseResult result =
        reader.Parse<rapidjson::kParseNumbersAsStringsFlag |
                     rapidjson::kParseStopWhenDoneFlag>(stream, handler);
    RETURN_IF_ERROR(handler.status());
    if (result.IsError())
      return Malformed(result.Offset(), Describe(result, text.size()));
  }
  return absl::OkStatus();
}

}  // namespace lodestone
