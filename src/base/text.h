// Helpers for text that people wrote: its encoding, and errors that point into
// it.

#ifndef LODESTONE_BASE_TEXT_H_
#define LODESTONE_BASE_TEXT_H_

#include <cstddef>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace lodestone {

// The length of the longest prefix of `text` that is well-formed UTF-8.
size_t ValidUtf8Prefix(absl::string_view text);

// `text` in quotes, escaped and cut short, for use in a message.
std::string Quoted(absl::string_view text);
// `key` as it is, unless it could be mistaken for anything else: then Quoted.
std::string KeyInMessage(absl::string_view key);

// An InvalidArgument error that remembers a byte offset, so that lines need be
// counted only once something has gone wrong.
absl::Status ErrorAt(size_t offset, absl::string_view message);
// Gives an error that offset instead. OK stays OK.
absl::Status WithOffset(absl::Status status, size_t offset);
std::optional<size_t> OffsetOf(const absl::Status& error);

// Puts the place of an error in `text` before its message: "source:3: ", or
// "line 3: " if `source` is empty. OK stays OK.
absl::Status Locate(const absl::Status& status, absl::string_view text,
                    absl::string_view source = "");

}  // namespace lodestone

#endif  // LODESTONE_BASE_TEXT_H_
