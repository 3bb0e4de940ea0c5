#include "kube/schema.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"

namespace lodestone {
namespace {

// The types of Kubernetes 1.37, as "Type field field=Type;". A field with no
// type is a string. "#" is an integer, "?" a boolean and "*" anything. "["
// before a type makes a list of it, and "{" a map.
constexpr absl::string_view kSchema =

#include "kube/schema.inc"
    ;

using Fields = std::vector<std::pair<absl::string_view, absl::string_view>>;

// Null for anything but an object's type.
const Fields* FieldsOf(absl::string_view type) {
  static const auto& types = *[] {
    auto* parsed = new absl::flat_hash_map<absl::string_view, Fields>;
    for (const absl::string_view entry :
         absl::StrSplit(kSchema, ';', absl::SkipWhitespace())) {
      const std::vector<absl::string_view> words =
          absl::StrSplit(entry, absl::ByAnyChar(" \n"), absl::SkipEmpty());
      Fields& fields = (*parsed)[words.front()];
      for (size_t i = 1; i < words.size(); ++i) {
        const Fields::value_type field = absl::StrSplit(words[i], '=');
        fields.push_back(field);
      }
    }
    return parsed;
  }();
  const auto found = types.find(type);
  return found == types.end() ? nullptr : &found->second;
}

bool Has(const Fields& fields, absl::string_view key) {
  return std::ranges::count(fields, key, &Fields::value_type::first) > 0;
}

// Empty if no field is near. The longer a name, the more slips leave it plain.
absl::string_view NearestField(const Fields& fields, absl::string_view key) {
  for (int edits = 0; edits <= 3; ++edits) {
    for (const auto& [name, type] : fields) {
      const int allowed = name.size() <= 4 ? 1 : name.size() <= 12 ? 2 : 3;
      if (edits <= allowed && IsNear(key, name, edits)) return name;
    }
  }
  return "";
}

// The path from `fields` to an object that has `key`, at most `depth` levels
// down.
std::optional<std::string> FindBelow(const Fields& fields,
                                     absl::string_view key, int depth) {
  if (Has(fields, key)) return "";
  std::optional<std::string> shortest;
  for (const auto& [name, type] : fields) {
    const bool list = absl::StartsWith(type, "[");
    const Fields* inner = FieldsOf(type.substr(list ? 1 : 0));
    if (!inner || depth == 0) continue;
    const std::optional<std::string> rest = FindBelow(*inner, key, depth - 1);
    if (!rest) continue;
    const std::string path = absl::StrCat(".", name, list ? "[]" : "", *rest);
    if (!shortest ||
        std::ranges::count(path, '.') < std::ranges::count(*shortest, '.') ||
        (name == "containers" && rest->empty()))
      shortest = path;
  }
  return shortest;
}

class Checker {
 public:
  explicit Checker(const Warn& unknown) : unknown_(unknown) {}

  absl::Status Check(absl::string_view type, JsonValue value,
                     const std::string& path) {
    if (value.is_null() || type == "*") return absl::OkStatus();
    if (absl::ConsumePrefix(&type, "[")) {
      RETURN_IF_ERROR(Expect(JsonType::kArray, "a list", value, path));
      int index = 0;
      return value.ForEachElement([&](JsonValue element) {
        return Check(type, element, absl::StrCat(path, "[", index++, "]"));
      });
    }
    if (type.empty())
      return Expect(
          JsonType::kString,
          value.is_scalar()
              ? absl::StrCat("a string; put quotes around ", value.text())
              : "a string",
          value, path);
    if (type == "#")
      return Expect(JsonType::kNumber, "an integer", value, path);
    if (type == "?")
      return Expect(JsonType::kBool, "true or false", value, path);
    RETURN_IF_ERROR(Expect(JsonType::kObject, "an object", value, path));
    if (absl::ConsumePrefix(&type, "{")) {
      return value.ForEachMember([&](absl::string_view key, JsonValue member) {
        return Check(type, member, absl::StrCat(path, ".", KeyInMessage(key)));
      });
    }
    return CheckObject(*FieldsOf(type), value, path);
  }

 private:
  static std::string Say(absl::string_view path, absl::string_view what) {
    return absl::StrCat(absl::StripPrefix(path, "."), ": ", what);
  }

  static absl::Status Expect(JsonType type, absl::string_view what,
                             JsonValue value, absl::string_view path) {
    return value.type() == type
               ? absl::OkStatus()
               : ErrorAt(value.offset(),
                         Say(path, absl::StrCat("expected ", what)));
  }

  absl::Status CheckObject(const Fields& fields, JsonValue object,
                           const std::string& path) {
    open_.emplace_back(&fields, path);
    absl::Status status = object.ForEachMember([&](absl::string_view key,
                                                   JsonValue member) {
      const std::string here = absl::StrCat(path, ".", KeyInMessage(key));
      const auto field =
          std::ranges::find(fields, key, &Fields::value_type::first);
      if (field != fields.end()) return Check(field->second, member, here);
      if (const std::string hint = HintFor(key); !hint.empty())
        return ErrorAt(member.offset(), Say(here, "unknown field; " + hint));
      unknown_(member.offset(), Say(here, "unknown field, passed over"));
      return absl::OkStatus();
    });
    open_.pop_back();
    return status;
  }

  // Empty if the key is like no field of this object, or of one near it.
  std::string HintFor(absl::string_view key) const {
    const auto& [fields, path] = open_.back();
    if (const absl::string_view near = NearestField(*fields, key);
        !near.empty())
      return absl::StrCat("did you mean ", near, "?");
    const auto belongs_in = [](absl::string_view home) {
      return home.empty() ? "it belongs at the top level"
                          : absl::StrCat("it belongs in ", home.substr(1));
    };
    if (const auto below = FindBelow(*fields, key, 1))
      return belongs_in(path + *below);
    for (size_t up = 1; up <= 2 && up < open_.size(); ++up) {
      const auto& [outer, outer_path] = open_[open_.size() - 1 - up];
      if (Has(*outer, key)) return belongs_in(outer_path);
    }
    if (const auto below = FindBelow(*fields, key, 2))
      return belongs_in(path + *below);
    return "";
  }

  const Warn& unknown_;
  // The objects that are being checked, outermost first, with their paths.
  std::vector<std::pair<const Fields*, std::string>> open_;
};

}  // namespace

absl::Status CheckFields(absl::string_view type, JsonValue value,
                         const Warn& unknown) {
  return FieldsOf(type) ? Checker(unknown).Check(type, value, "")
                        : absl::OkStatus();
}

}  // namespace lodestone
