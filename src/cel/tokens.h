#ifndef LODESTONE_CEL_TOKENS_H_
#define LODESTONE_CEL_TOKENS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace lodestone::cel {

struct Token {
  enum class Type : uint8_t {
    kEnd,
    kSymbol,
    kWord,
    kInteger,
    kDouble,
    kString
  };

  Type type = Type::kEnd;
  // As it is written, but a string's content.
  std::string text;
};

// The last is kEnd. An error is a noun for what cannot be read.
absl::StatusOr<std::vector<Token>> Tokenize(absl::string_view text);

}  // namespace lodestone::cel

#endif  // LODESTONE_CEL_TOKENS_H_
