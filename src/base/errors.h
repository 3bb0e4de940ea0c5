// Errors about bad input, and the places that they point to.

#ifndef LODESTONE_BASE_ERRORS_H_
#define LODESTONE_BASE_ERRORS_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace lodestone {

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// Puts "place: " before an error's message. OK stays OK, and an offset stays.
absl::Status At(absl::string_view place, const absl::Status& status,
                absl::string_view separator = ": ");

template <typename T>
absl::StatusOr<T> At(absl::string_view place, absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return At(place, result.status());
}

// The same for an error that opens with the path of a field within `field`.
inline absl::Status InField(absl::string_view field,
                            const absl::Status& status) {
  return At(field, status, ".");
}

// Has an error remember a byte offset, unless it has one, so that lines need be
// counted only once something has gone wrong. OK stays OK.
absl::Status WithOffset(absl::Status status, size_t offset);

inline absl::Status ErrorAt(size_t offset, absl::string_view message) {
  return WithOffset(Invalid(message), offset);
}

// Turns an error's offset in `text` into words before its message:
// "source:3: ", or "line 3: " if `source` is empty. OK stays OK.
absl::Status Locate(const absl::Status& status, absl::string_view text,
                    absl::string_view source = "");

}  // namespace lodestone

#endif  // LODESTONE_BASE_ERRORS_H_
