#ifndef LODESTONE_CODEC_JSON_WRITER_H_
#define LODESTONE_CODEC_JSON_WRITER_H_

#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "codec/json.h"

namespace lodestone {

// Writes compact JSON, and places the commas. The caller balances the brackets.
class JsonWriter {
 public:
  JsonWriter& BeginObject() { return Open('{'); }
  JsonWriter& EndObject() { return Close('}'); }
  JsonWriter& BeginArray() { return Open('['); }
  JsonWriter& EndArray() { return Close(']'); }

  JsonWriter& Key(absl::string_view key) {
    String(key);
    out_ += ':';
    after_value_ = false;
    return *this;
  }

  JsonWriter& String(absl::string_view text) {
    StartValue();
    AppendJsonString(text, out_);
    return *this;
  }
  JsonWriter& Int(int64_t value) { return Raw(absl::AlphaNum(value).Piece()); }
  JsonWriter& Bool(bool value) { return Raw(value ? "true" : "false"); }
  // `json` must be one whole value.
  JsonWriter& Raw(absl::string_view json) {
    StartValue();
    out_.append(json.data(), json.size());
    return *this;
  }

  std::string Take() { return std::move(out_); }

 private:
  void StartValue() {
    if (std::exchange(after_value_, true)) out_ += ',';
  }
  JsonWriter& Open(char bracket) {
    StartValue();
    out_ += bracket;
    after_value_ = false;
    return *this;
  }
  JsonWriter& Close(char bracket) {
    out_ += bracket;
    after_value_ = true;
    return *this;
  }

  std::string out_;
  bool after_value_ = false;
};

}  // namespace lodestone

#endif  // LODESTONE_CODEC_JSON_WRITER_H_
