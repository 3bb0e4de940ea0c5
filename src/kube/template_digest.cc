#include "kube/template_digest.h"

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/symbol.h"
#include "codec/json.h"
#include "codec/number.h"
#include "kube/convert_parts.h"
#include "kube/redact.h"
#include "kube/template_defaults.h"

namespace lodestone {
namespace {

constexpr absl::string_view kSameTemplatesAnnotation =
    "lodestone.scheduling/same-templates";
constexpr absl::string_view kLastAppliedAnnotation =
    "kubectl.kubernetes.io/last-applied-configuration";
constexpr absl::string_view kRestartedAt = "kubectl.kubernetes.io/restartedAt";
// Each subset of them has a digest.
constexpr size_t kMaxOtherManagers = 3;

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

std::string DigestOf(uint64_t hash) {
  return absl::StrCat(absl::Hex(static_cast<uint32_t>(MixHashes(hash, 0) >> 32),
                                absl::kZeroPad8));
}

// What one manager has set of a value: a part of its managedFields, or of the
// configuration that it last applied.
struct Owner {
  Owner OfMember(absl::string_view key) const {
    return {is_applied ? fields[key] : fields[absl::StrCat("f:", key)],
            is_applied, is_kept};
  }

  Owner OfElement(JsonValue element, size_t index) const {
    if (is_applied) {
      const std::vector<JsonValue> all = fields.Elements();
      // Volume mounts can share a name, and most lists have none.
      const char* key = element["mountPath"].is_null() ? "name" : "mountPath";
      if (element[key].is_null())
        return {index < all.size() ? all[index] : JsonValue(), true, is_kept};
      const auto found =
          std::ranges::find(all, element[key].text(),
                            [&](JsonValue each) { return each[key].text(); });
      return {found == all.end() ? JsonValue() : *found, true, is_kept};
    }
    for (auto [key, member] : fields.Members()) {
      if (!absl::ConsumePrefix(&key, "k:")) continue;
      const auto parsed = JsonDocument::Parse(key);
      if (parsed.ok() &&
          std::ranges::all_of(parsed->root().Members(), [&](const auto& part) {
            return element[part.first].text() == part.second.text();
          }))
        return {member, false, is_kept};
    }
    return {};
  }

  // If no owner does, the value is owned as a whole.
  bool NamesParts() const {
    return is_applied ? !fields.is_null()
                      : fields.size() > (fields["."].is_null() ? 0 : 1);
  }

  JsonValue fields;
  bool is_applied = false;
  bool is_kept = false;
};
using Owners = std::vector<Owner>;

// The owners of one part of a value. Nothing if none that is kept has set it.
std::optional<Owners> OwnersOfPart(const Owners& of_whole, auto step) {
  Owners owners;
  if (std::ranges::none_of(of_whole, &Owner::NamesParts)) return owners;
  for (const Owner& owner : of_whole) {
    if (const Owner part = step(owner); !part.fields.is_null())
      owners.push_back(part);
  }
  if (std::ranges::none_of(owners, &Owner::is_kept)) return std::nullopt;
  return owners;
}

// Zero for a value that is as good as absent. It leaves out what only owners
// that are not kept have set, and any member called `ignored`.
uint64_t NormalizedHash(const TemplateField& field, const Owners& owners,
                        absl::string_view ignored) {
  const JsonValue value = field.value;
  if (value.is_scalar())
    return IsDefault(field) ? 0
                            : MixHashes(HashOfText(NormalizedText(field)), 1);
  uint64_t hash = 0;
  for (size_t i = 0; const JsonValue element : value.Elements()) {
    const auto own = OwnersOfPart(owners, [&](const Owner& owner) {
      return owner.OfElement(element, i);
    });
    ++i;
    if (!own) continue;
    hash = MixHashes(hash + 1,
                     element.is_scalar()
                         ? HashOfText(NormalizedText({.value = element}))
                         : NormalizedHash({.key = field.key, .value = element},
                                          *own, ignored));
  }
  for (const auto& member : value.Members()) {
    const absl::string_view key = member.first;
    const auto own = OwnersOfPart(
        owners, [&](const Owner& owner) { return owner.OfMember(key); });
    const uint64_t part =
        own && key != ignored
            ? NormalizedHash({field.key, value, key, member.second}, *own,
                             ignored)
            : 0;
    if (part != 0)
      hash += MixHashes(
          HashOfText(key == "serviceAccount" ? "serviceAccountName" : key),
          part);
  }
  // An empty selector selects everything, and an absent one nothing.
  const bool is_selector =
      field.key == "labelSelector" || field.key == "namespaceSelector";
  return hash + (is_selector && !value.is_null() ? 1 : 0);
}

// An apply keeps what other managers have set, whether or not the manifest has
// it too. The manager that applies is the one that made the workload, and so
// owns its selector or its first container.
void AddDigestsByManager(JsonValue object, std::set<std::string>& digests) {
  const JsonValue pod_template = object["spec"]["template"];
  Owners owners;
  std::vector<size_t> others;
  for (const JsonValue entry : object["metadata"]["managedFields"].Elements()) {
    const JsonValue spec = entry["fieldsV1"]["f:spec"];
    if (spec["f:template"].is_null()) continue;
    const Owner owner{spec["f:template"]};
    const JsonValue first =
        pod_template["spec"]["containers"].Elements().front();
    const bool applies =
        !spec["f:selector"].is_null() || !owner.OfMember("spec")
                                              .OfMember("containers")
                                              .OfElement(first, 0)
                                              .fields["."]
                                              .is_null();
    if (!applies && others.size() < kMaxOtherManagers)
      others.push_back(owners.size());
    owners.push_back({owner.fields, false, applies});
  }
  if (others.size() == owners.size()) return;
  for (size_t subset = 0; subset < size_t{1} << others.size(); ++subset) {
    for (size_t i = 0; i < others.size(); ++i)
      owners[others[i]].is_kept = (subset >> i & 1) != 0;
    digests.insert(
        DigestOf(NormalizedHash({.value = pod_template}, owners, "")));
  }
}

}  // namespace

std::string TemplateDigest(JsonValue pod_template) {
  return DigestOf(HashOfValue(pod_template));
}

std::string NormalizedDigest(JsonValue pod_template) {
  return DigestOf(NormalizedHash({.value = pod_template}, {}, ""));
}

void NoteSameTemplates(Kind kind, JsonValue object,
                       google::protobuf::Message& message) {
  if (!HasRevisions(kind)) return;
  const JsonValue pod_template = object["spec"]["template"];
  // The API server always sets it, and a snapshot never keeps it.
  if (pod_template["spec"]["dnsPolicy"].is_null() ||
      pod_template["spec"]["containers"].Elements().empty())
    return;
  std::set<std::string> digests = {NormalizedDigest(pod_template)};
  const JsonValue metadata = object["metadata"];
  // kubectl prints no managedFields unless it is asked to.
  if (!metadata["managedFields"].is_null()) {
    AddDigestsByManager(object, digests);
  } else if (const auto applied = JsonDocument::Parse(
                 metadata["annotations"][kLastAppliedAnnotation].text());
             applied.ok()) {
    const Owner applier{.fields = applied->root()["spec"]["template"],
                        .is_applied = true,
                        .is_kept = true};
    digests.insert(
        DigestOf(NormalizedHash({.value = pod_template}, {applier}, "")));
  } else {
    digests.insert(
        DigestOf(NormalizedHash({.value = pod_template}, {}, kRestartedAt)));
  }
  (*MetadataOf(message)
        .mutable_annotations())[std::string(kSameTemplatesAnnotation)] =
      absl::StrJoin(digests, ",");
}

bool KnowsSameTemplates(const k8s::ObjectMeta& stored) {
  return !FindAnnotation(stored, kSameTemplatesAnnotation).empty();
}

std::optional<bool> IsSameTemplate(absl::string_view normalized_digest,
                                   const k8s::ObjectMeta& stored) {
  if (normalized_digest.empty() || !KnowsSameTemplates(stored))
    return std::nullopt;
  return absl::StrContains(FindAnnotation(stored, kSameTemplatesAnnotation),
                           normalized_digest);
}

std::string AppliedDigest(const k8s::ObjectMeta& metadata) {
  const auto applied =
      JsonDocument::Parse(FindAnnotation(metadata, kLastAppliedAnnotation));
  if (applied.ok()) return TemplateDigest(applied->root()["spec"]["template"]);
  return std::string(FindAnnotation(metadata, kDigestAnnotation));
}

}  // namespace lodestone
