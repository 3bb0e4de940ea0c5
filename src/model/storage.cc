#include "model/storage.h"

#include <cstddef>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/symbol.h"
#include "model/resources.h"

namespace lodestone {

std::string VolumeShape::ToString() const {
  std::string text = FormatAmount(Symbol(), bytes);
  for (size_t i = 0; i < kAccessModes.size(); ++i) {
    if ((access_modes >> i & 1) != 0)
      absl::StrAppend(&text, " ", kAccessModes[i]);
  }
  return block ? text + " Block" : text;
}

bool Volume::IsReservedFor(const Claim& claim) const {
  return claim_ref && claim_ref->ns == claim.ns &&
         claim_ref->name == claim.name &&
         (claim_ref->uid.empty() || claim_ref->uid == claim.uid);
}

bool Volume::Suits(const Claim& claim) const {
  const VolumeShape& wanted = claim.shape;
  if (terminating || shape.storage_class != wanted.storage_class ||
      shape.attributes_class != wanted.attributes_class ||
      shape.block != wanted.block || shape.bytes < wanted.bytes)
    return false;
  if (claim_ref) return IsReservedFor(claim);
  return phase == Phase::kAvailable &&
         (wanted.access_modes & ~shape.access_modes) == 0 &&
         claim.selector.Matches(labels);
}

}  // namespace lodestone
