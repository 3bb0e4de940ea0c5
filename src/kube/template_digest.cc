#include "kube/template_digest.h"

#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/symbol.h"
#include "codec/json.h"
#include "codec/number.h"
#include "kube/convert_parts.h"

namespace lodestone {
namespace {

// Unlike FoldedHash, it tells letter cases apart.
uint64_t HashOfText(absl::string_view text) {
  uint64_t hash = text.size();
  for (const char c : text) hash = MixHashes(hash, static_cast<uint8_t>(c));
  return hash;
}

uint64_t HashOfValue(JsonValue value) {
  if (value.type() == JsonType::kBool) return value.is_true() ? 1 : 2;
  if (value.type() == JsonType::kNumber)
    return HashOfText(NumberInJson(value.text()));
  uint64_t hash = HashOfText(value.text());
  for (const JsonValue element : value.Elements())
    hash = MixHashes(hash, HashOfValue(element));
  for (const auto& [key, member] : value.Members()) {
    if (!member.is_null())
      hash += MixHashes(HashOfText(key), HashOfValue(member));
  }
  return hash;
}

}  // namespace

std::string TemplateDigest(JsonValue pod_template) {
  return absl::StrCat(absl::Hex(
      static_cast<uint32_t>(MixHashes(HashOfValue(pod_template), 0) >> 32),
      absl::kZeroPad8));
}

std::string AppliedDigest(const k8s::ObjectMeta& metadata) {
  const auto applied = JsonDocument::Parse(FindAnnotation(
      metadata, "kubectl.kubernetes.io/last-applied-configuration"));
  if (applied.ok()) return TemplateDigest(applied->root()["spec"]["template"]);
  return std::string(FindAnnotation(metadata, kDigestAnnotation));
}

}  // namespace lodestone
