#include "base/errors.h"

#include <algorithm>
#include <string>

#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"

namespace lodestone {
namespace {

constexpr absl::string_view kOffsetPayload = "offset";

}  // namespace

absl::Status At(absl::string_view place, const absl::Status& status,
                absl::string_view separator) {
  if (status.ok()) return status;
  absl::Status placed(status.code(),
                      absl::StrCat(place, separator, status.message()));
  if (const auto offset = status.GetPayload(kOffsetPayload))
    placed.SetPayload(kOffsetPayload, *offset);
  return placed;
}

absl::Status WithOffset(absl::Status status, size_t offset) {
  if (!status.ok() && !status.GetPayload(kOffsetPayload)) {
    status.SetPayload(kOffsetPayload, absl::Cord(absl::StrCat(offset)));
  }
  return status;
}

absl::Status Locate(const absl::Status& status, absl::string_view text,
                    absl::string_view source) {
  std::string place(source);
  const auto payload = status.GetPayload(kOffsetPayload);
  if (size_t offset = 0;
      payload && absl::SimpleAtoi(std::string(*payload), &offset)) {
    absl::StrAppend(&place, source.empty() ? "line " : ":",
                    1 + std::ranges::count(text.substr(0, offset), '\n'));
  }
  const absl::Status bare(status.code(), status.message());
  return place.empty() ? bare : At(place, bare);
}

}  // namespace lodestone
