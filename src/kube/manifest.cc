#include "kube/manifest.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "base/text_file.h"
#include "codec/decode.h"
#include "codec/stream.h"
#include "model/kind.h"

namespace lodestone {
namespace {

constexpr size_t kNowhere = absl::string_view::npos;

// Malformed JSON up to this size gets a second reading as YAML, which allows
// comments, trailing commas and "---".
constexpr size_t kMaxLenientJson = size_t{4} << 20;

absl::string_view GroupOf(absl::string_view api_version) {
  const size_t slash = api_version.find('/');
  return slash == kNowhere ? "" : api_version.substr(0, slash);
}

// An object's kind and API group, which an item takes from its typed list.
struct Type {
  absl::string_view kind;
  absl::string_view api_version;

  static Type Of(JsonValue object, Type inherited) {
    const Type own{object["kind"].text(), object["apiVersion"].text()};
    if (!own.kind.empty()) return own;
    return {inherited.kind,
            own.api_version.empty() ? inherited.api_version : own.api_version};
  }

  bool IsBuiltIn() const {
    const absl::string_view group = GroupOf(api_version);
    // A custom resource's group always has a dot.
    if (!absl::StrContains(group, '.')) return true;
    const std::optional<Kind> known = KindNamed(kind, kAllKinds);
    return known ? group == GroupOf(InfoOf(*known).api_version)
                 : absl::EndsWith(group, ".k8s.io");
  }
  // Such as "pod", which would otherwise be passed over as some other kind.
  bool IsMisspelt() const {
    return !absl::ascii_isupper(kind.front()) ||
           !std::all_of(kind.begin(), kind.end(), absl::ascii_isalnum) ||
           std::any_of(kKinds.begin(), kKinds.end(), [&](const KindInfo& info) {
             return kind.size() == info.name.size() && kind != info.name &&
                    absl::EqualsIgnoreCase(kind, info.name);
           });
  }
  bool IsList() const {
    return kind == "List" ||
           (absl::EndsWith(kind, "List") &&
            (IsBuiltIn() || KindNamed(OfItems().Name(), kAllKinds)));
  }
  // As a ManifestVisitor gets it.
  std::string Name() const {
    return IsBuiltIn() ? std::string(kind)
                       : absl::StrCat(kind, ".", GroupOf(api_version));
  }
  Type OfItems() const {
    return {absl::StripSuffix(kind, "List"), api_version};
  }
};

absl::Status VisitObjects(JsonValue value, Type inherited,
                          ManifestVisitor visit,
                          const ClusterFileOptions& how) {
  if (value.is_null()) return absl::OkStatus();
  if (value.type() == JsonType::kArray) {
    return value.ForEachElement([&](JsonValue item) {
      return VisitObjects(item, inherited, visit, how);
    });
  }
  if (value.is_scalar()) {
    if (how.skips_other_values) return absl::OkStatus();
    return ErrorAt(value.offset(),
                   absl::StrCat("expected a Kubernetes object, got ",
                                Quoted(value.text())));
  }
  const Type type = Type::Of(value, inherited);
  if (type.kind.empty()) {
    if (value.size() == 0 || how.skips_other_values) return absl::OkStatus();
    return ErrorAt(value.offset(), "not a Kubernetes object: it has no kind");
  }
  if (type.IsBuiltIn() && type.IsMisspelt()) {
    if (how.skips_other_values) return absl::OkStatus();
    return ErrorAt(value.offset(),
                   absl::StrCat("Kubernetes has no kind ", Quoted(type.kind)));
  }
  if (!type.IsList())
    return WithOffset(visit(type.Name(), value), value.offset());
  if (how.on_list && type.kind != "List") how.on_list(type.OfItems().Name());
  return VisitObjects(value["items"], type.OfItems(), visit, how);
}

// `read` is ReadJson or ReadYaml.
absl::Status ReadObjects(auto read, absl::string_view text,
                         ManifestVisitor visit, const ClusterFileOptions& how,
                         StreamOptions options) {
  options.take = [&](JsonValue head, JsonValue item) -> absl::StatusOr<bool> {
    const Type list = Type::Of(head, {});
    // kubectl prints the kind last, so whole objects must stand for it.
    const bool in_list =
        list.kind.empty()
            ? item["apiVersion"].is_scalar() && item["kind"].is_scalar()
            : list.IsList() &&
                  (list.kind == "List" || !list.api_version.empty());
    if (in_list)
      RETURN_IF_ERROR(VisitObjects(item, list.OfItems(), visit, how));
    return in_list;
  };
  return read(
      text, [&](JsonValue root) { return VisitObjects(root, {}, visit, how); },
      options);
}

// Where a line begins that got into the file by accident, and what it is.
std::optional<std::pair<size_t, absl::string_view>> FindStrayLine(
    absl::string_view text) {
  const bool json = LooksLikeJson(text) || absl::StrContains(text, "\"kind\":");
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    const absl::string_view start = absl::StripLeadingAsciiWhitespace(line);
    const size_t offset = line.data() - text.data();
    if (absl::StartsWith(line, "Warning:"))
      return {
          {offset, "a \"Warning:\" line was saved with the output; remove it"}};
    if (json && (absl::StartsWith(start, "//") ||
                 absl::StartsWith(start, "/*") || absl::StartsWith(start, "#")))
      return {
          {offset, "invalid JSON: it cannot have comments; remove this line"}};
  }
  return std::nullopt;
}

absl::Status ReadAnyManifest(absl::string_view text, ManifestVisitor visit,
                             const Warn& warn, const ClusterFileOptions& how) {
  const auto ignore = [](JsonValue) { return absl::OkStatus(); };
  const bool yaml =
      !LooksLikeJson(text) ||
      (text.size() <= kMaxLenientJson && !ReadJson(text, ignore).ok() &&
       ReadYaml(text, ignore, {.allow_duplicate_keys = true}).ok());
  StreamOptions options;
  if (warn) {
    options.keys_as_in_kubectl = true;
    options.on_duplicate_key = [&](JsonValue key) {
      warn(key.offset(), DuplicateKeyWarning(key));
    };
  }
  bool visitor_failed = false;
  const auto watched = [&](absl::string_view kind, JsonValue object) {
    absl::Status status = visit(kind, object);
    visitor_failed = !status.ok();
    return status;
  };
  absl::Status status =
      ReadObjects(yaml ? ReadYaml : ReadJson, text, watched, how, options);
  if (status.ok() || visitor_failed) return status;
  const auto stray = FindStrayLine(text);
  return stray ? ErrorAt(stray->first, stray->second) : status;
}

}  // namespace

absl::Status ReadManifest(absl::string_view text, ManifestVisitor visit,
                          const Warn& warn) {
  return ReadAnyManifest(text, visit, warn, {});
}

absl::Status ReadClusterFile(absl::string_view text, ManifestVisitor visit,
                             const ClusterFileOptions& options) {
  return ReadAnyManifest(text, visit, nullptr, options);
}

absl::Status ReadManifestText(absl::string_view text, absl::string_view source,
                              ManifestVisitor visit) {
  return ReadText(text, source, [&](absl::string_view utf8) {
    return ReadManifest(utf8, visit);
  });
}

}  // namespace lodestone
