// The ways in which YAML, as kubectl reads it, can write a number.

#ifndef LODESTONE_CODEC_NUMBER_H_
#define LODESTONE_CODEC_NUMBER_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace lodestone {

// Also reads 0x1F, 0o17, 017 (octal too), 0b11, 1_000 and 2.0.
std::optional<int64_t> ParseYamlInteger(absl::string_view text);

// Whether a bare scalar is a number.
bool IsYamlNumber(absl::string_view text);

// Such a number as JSON has it: "16" for "0x10".
std::string NumberInJson(absl::string_view text);

}  // namespace lodestone

#endif  // LODESTONE_CODEC_NUMBER_H_
