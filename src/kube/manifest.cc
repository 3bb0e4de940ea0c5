#include "kube/manifest.h"

#include <glog/logging.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "base/text_file.h"
#include "codec/decode.h"
#include "codec/yaml.h"
#include "google/protobuf/message.h"
#include "kube/convert.h"
#include "model/kind.h"

namespace lodestone {
namespace {

constexpr size_t kNowhere = absl::string_view::npos;

// Malformed JSON up to this size gets a second reading as YAML, which allows
// comments, trailing commas and "---". yaml-cpp holds all of such a text.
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
    const std::optional<Kind> known = KindNamed(kind);
    return known ? group == GroupOf(InfoOf(*known).api_version)
                 : absl::EndsWith(group, ".k8s.io");
  }
  // Such as "pod", which would otherwise be passed over as some other kind.
  bool IsMisspelt() const {
    return !absl::ascii_isupper(kind.front()) ||
           !std::all_of(kind.begin(), kind.end(), absl::ascii_isalnum) ||
           std::any_of(kKinds.begin(), kKinds.end(), [&](const KindInfo& info) {
             return kind != info.name &&
                    absl::EqualsIgnoreCase(kind, info.name);
           });
  }
  bool IsList() const {
    return kind == "List" || (absl::EndsWith(kind, "List") && IsBuiltIn());
  }
  Type OfItems() const {
    return {absl::StripSuffix(kind, "List"), api_version};
  }
};

absl::Status VisitObjects(JsonValue value, Type inherited,
                          ManifestVisitor visit) {
  if (value.is_null()) return absl::OkStatus();
  if (value.type() == JsonType::kArray) {
    return value.ForEachElement(
        [&](JsonValue item) { return VisitObjects(item, inherited, visit); });
  }
  if (value.is_scalar()) {
    return ErrorAt(value.offset(),
                   absl::StrCat("expected a Kubernetes object, got ",
                                Quoted(value.text())));
  }
  const Type type = Type::Of(value, inherited);
  if (type.kind.empty()) {
    if (value.size() == 0) return absl::OkStatus();
    return ErrorAt(value.offset(), "not a Kubernetes object: it has no kind");
  }
  if (type.IsBuiltIn() && type.IsMisspelt()) {
    return ErrorAt(value.offset(),
                   absl::StrCat("Kubernetes has no kind ", Quoted(type.kind)));
  }
  if (type.IsList()) return VisitObjects(value["items"], type.OfItems(), visit);

  absl::Status status =
      type.IsBuiltIn()
          ? visit(type.kind, value)
          : visit(absl::StrCat(type.kind, ".", GroupOf(type.api_version)),
                  value);
  if (status.ok() || OffsetOf(status)) return status;
  return WithOffset(status, value.offset());
}

absl::Status ReadYamlManifest(absl::string_view text, ManifestVisitor visit) {
  return ReadYaml(
      text, [&](JsonValue root) { return VisitObjects(root, {}, visit); },
      [&](absl::string_view kind, JsonValue item) -> absl::StatusOr<bool> {
        // kubectl prints the kind last, so whole objects must stand for it.
        const bool in_list =
            kind.empty() ? item["apiVersion"].is_scalar() : kind == "List";
        if (!in_list || item["kind"].text().empty()) return false;
        RETURN_IF_ERROR(VisitObjects(item, {}, visit));
        return true;
      });
}

// Reads JSON values one after another, and a list's items one at a time. It
// finds their ends by brackets and quotes alone; the parser checks the rest.
class JsonManifest {
 public:
  JsonManifest(absl::string_view text, ManifestVisitor visit)
      : text_(text), visit_(visit) {}

  absl::Status Read() {
    for (size_t at = SkipSpace(0); at < text_.size(); at = SkipSpace(at)) {
      const Outline outline = OutlineAt(at);
      RETURN_IF_ERROR(outline.items.empty() ? Visit({at, outline.end}, {})
                                            : VisitByItem(at, outline));
      at = outline.end;
    }
    return absl::OkStatus();
  }

 private:
  struct Range {
    size_t begin;
    size_t end;
  };
  struct Outline {
    size_t end = 0;
    std::vector<Range> items;
  };

  char At(size_t at) const { return at < text_.size() ? text_[at] : '\0'; }

  size_t SkipSpace(size_t at) const {
    while (absl::ascii_isspace(At(at))) ++at;
    return at;
  }

  size_t SkipString(size_t at) const {
    for (++at; at < text_.size(); ++at) {
      if (text_[at] == '"') return at + 1;
      if (text_[at] == '\\') ++at;
    }
    return text_.size();
  }

  // Where the object or array that opens at `at` ends, or else the text does.
  size_t SkipBrackets(size_t at) const {
    for (size_t depth = 0; at < text_.size();) {
      const char c = text_[at];
      at = c == '"' ? SkipString(at) : at + 1;
      if (c == '{' || c == '[') ++depth;
      if ((c == '}' || c == ']') && --depth == 0) break;
    }
    return at;
  }

  // Collects the objects that lead the array that opens at `at`.
  std::vector<Range> ItemsAt(size_t at) const {
    std::vector<Range> items;
    do {
      at = SkipSpace(at + 1);
      if (At(at) != '{') break;
      items.push_back({at, SkipBrackets(at)});
      at = SkipSpace(items.back().end);
    } while (At(at) == ',');
    return items;
  }

  Outline OutlineAt(size_t at) const {
    if (At(at) != '{') {
      return {.end = At(at) == '[' ? SkipBrackets(at) : text_.size()};
    }
    Outline outline;
    absl::string_view key;
    for (++at; at < text_.size() && text_[at] != '}';) {
      const size_t start = at++;
      if (text_[start] == '"') {
        at = SkipString(start);
        key = text_.substr(start, at - start);
      } else if (text_[start] == '[' && key == "\"items\"" &&
                 outline.items.empty()) {
        outline.items = ItemsAt(start);
        if (!outline.items.empty()) at = outline.items.back().end;
      } else if (text_[start] == '{' || text_[start] == '[') {
        at = SkipBrackets(start);
      }
    }
    outline.end = std::min(at + 1, text_.size());
    return outline;
  }

  absl::string_view TextOf(Range range) const {
    return text_.substr(range.begin, range.end - range.begin);
  }

  absl::Status Visit(Range range, Type inherited) const {
    const auto document = JsonDocument::ParseFragment(TextOf(range));
    const absl::Status status =
        document.ok() ? VisitObjects(document->root(), inherited, visit_)
                      : document.status();
    return WithOffset(status, range.begin + OffsetOf(status).value_or(0));
  }

  absl::Status VisitByItem(size_t begin, const Outline& outline) const {
    // The document with one null in place of the outlined items.
    const absl::string_view head = TextOf({begin, outline.items.front().begin});
    const Range tail{outline.items.back().end, outline.end};
    const std::string envelope = absl::StrCat(head, "null", TextOf(tail));
    const auto relocate = [&](const absl::Status& status) {
      const size_t offset = OffsetOf(status).value_or(0);
      return WithOffset(status, offset <= head.size()
                                    ? begin + offset
                                    : tail.end - (envelope.size() - offset));
    };

    const auto document = JsonDocument::ParseFragment(envelope);
    if (!document.ok()) {
      // A lost quote or bracket in an item is the likelier cause.
      for (const Range item : outline.items) {
        const absl::Status status =
            JsonDocument::ParseFragment(TextOf(item)).status();
        RETURN_IF_ERROR(
            WithOffset(status, item.begin + OffsetOf(status).value_or(0)));
      }
      return relocate(document.status());
    }
    const Type type = Type::Of(document->root(), {});
    if (!type.IsList()) return Visit({begin, outline.end}, {});
    for (const Range item : outline.items) {
      RETURN_IF_ERROR(Visit(item, type.OfItems()));
    }
    return relocate(VisitObjects(document->root(), {}, visit_));
  }

  absl::string_view text_;
  ManifestVisitor visit_;
};

absl::Status ReadManifest(absl::string_view text, ManifestVisitor visit) {
  if (!LooksLikeJson(text)) return ReadYamlManifest(text, visit);
  const auto ignore = [](auto...) { return absl::OkStatus(); };
  if (text.size() <= kMaxLenientJson &&
      !JsonManifest(text, ignore).Read().ok() &&
      ReadYamlManifest(text, ignore).ok()) {
    return ReadYamlManifest(text, visit);
  }
  return JsonManifest(text, visit).Read();
}

// No API server has checked a file, and a taint of no known effect repels
// nothing.
absl::Status CheckTaints(JsonValue node) {
  return node["spec"]["taints"].ForEachElement([](JsonValue taint) {
    const absl::string_view effect = taint["effect"].text();
    if (effect == "NoSchedule" || effect == "PreferNoSchedule" ||
        effect == "NoExecute") {
      return absl::OkStatus();
    }
    return ErrorAt(taint.offset(),
                   absl::StrCat("spec.taints: expected the effect NoSchedule, "
                                "PreferNoSchedule or NoExecute, got ",
                                Quoted(effect)));
  });
}

}  // namespace

absl::Status ReadManifestText(absl::string_view text, absl::string_view source,
                              ManifestVisitor visit) {
  return ReadText(text, source, [&](absl::string_view utf8) {
    return ReadManifest(utf8, visit);
  });
}

absl::Status ReadManifestFile(const std::string& path, ManifestVisitor visit) {
  return ReadTextFile(
      path, [&](absl::string_view text) { return ReadManifest(text, visit); });
}

absl::Status Prefixed(absl::string_view prefix, const absl::Status& status,
                      JsonValue value) {
  if (status.ok()) return status;
  return ErrorAt(OffsetOf(status).value_or(value.offset()),
                 absl::StrCat(prefix, status.message()));
}

absl::Status ReadSnapshotMessages(const std::string& path, MessageVisitor add) {
  PerKind<std::unique_ptr<google::protobuf::Message>> messages;
  bool empty = true;
  const auto visit = [&](absl::string_view kind_name, JsonValue object) {
    const std::optional<Kind> kind = KindNamed(kind_name);
    if (!kind) return absl::OkStatus();
    auto& message = messages[*kind];
    if (message == nullptr) message = NewMessage(*kind);
    message->Clear();

    const absl::string_view name = object["metadata"]["name"].text();
    absl::Status status = Decode(object, *message);
    if (status.ok() && kind == Kind::kNode) status = CheckTaints(object);
    if (!status.ok()) {
      return Prefixed(absl::StrCat(kind_name, " ", Quoted(name), ": "), status,
                      object);
    }
    if (name.empty()) {
      return Invalid(kind_name, " has no metadata.name");
    }
    add(*kind, *message);
    empty = false;
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(ReadManifestFile(path, visit));
  // What a failed `kubectl get > file` leaves behind.
  LOG_IF(WARNING, empty)
      << path << " holds no nodes, pods or other objects that scheduling reads";
  return absl::OkStatus();
}

absl::Status ReadSnapshotFile(const std::string& path,
                              absl::FunctionRef<void(ObjectPtr)> add) {
  return ReadSnapshotMessages(
      path, [&](Kind kind, const google::protobuf::Message& message) {
        add(ToObject(kind, message));
      });
}

}  // namespace lodestone
