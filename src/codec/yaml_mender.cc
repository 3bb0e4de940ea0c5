
#include "codec/yaml_mender.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "codec/json_writer.h"

namespace lodestone {
namespace {

// Turns tabs into spaces where they indent nothing: on blank lines, before
// comments, after a dash, and before a lone scalar at `fault`.
void MendTabs(std::string& text, size_t fault) {
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::min(text.find('\n', begin), text.size());
    const absl::string_view line =
        absl::string_view(text).substr(begin, end - begin);
    const absl::string_view lead =
        line.substr(0, line.find_first_not_of(" \t-"));
    const absl::string_view rest =
        absl::StripAsciiWhitespace(line.substr(lead.size()));
    const bool scalar = begin <= fault && fault < end &&
                        !absl::StrContains(rest, ": ") &&
                        !absl::EndsWith(rest, ":");
    if (absl::StrContains(lead, '-')
            ? lead.find('-') < lead.find('\t')
            : rest.empty() || rest[0] == '#' || scalar) {
      std::replace(&text[begin], &text[begin + lead.size()], '\t', ' ');
    }
  }
}

// libyaml forbids these, or takes them for line breaks.
std::string ReplaceRareControls(absl::string_view text) {
  std::string mended;
  while (!text.empty()) {
    const auto [code, size, valid] = FirstCharacter(text);
    const bool rare = (code >= 0x7F && code < 0xA0) || code == 0x2028 ||
                      code == 0x2029 || code == 0xFFFE || code == 0xFFFF;
    absl::StrAppend(&mended, rare ? "\uFFFD" : text.substr(0, size));
    text.remove_prefix(size);
  }
  return mended;
}

void MendAt(absl::string_view problem, size_t at, std::string& text) {
  const absl::string_view rest = absl::string_view(text).substr(at);
  if (rest[0] == '\t') {
    MendTabs(text, at);
  } else if (problem == "found unknown escape character" &&
             absl::StartsWith(rest, "\\'")) {
    text.erase(at, 1);
  } else if (problem ==
                 "did not find expected alphabetic or numeric character" &&
             !absl::ascii_isspace(rest[0])) {
    // An anchor and its aliases get the same new name.
    const Character odd = FirstCharacter(rest);
    text.replace(at, odd.size, absl::StrCat("_", odd.code, "_"));
  } else if (problem == "did not find expected node content" &&
             rest[0] == ':') {
    // As in [--listen, :8080].
    const absl::string_view value = absl::StripTrailingAsciiWhitespace(
        rest.substr(0, rest.find_first_of(",]}\n")));
    text.replace(at, value.size(), JsonWriter().String(value).Take());
  } else if (problem == "did not find expected node content" &&
             rest[0] == ',' && at > 0 &&
             text.find_last_of("[{", at) != std::string::npos) {
    text.insert(at, "~");
  } else if (problem == "found unexpected ':'") {
    text.insert(at + 1, " ");
  } else if (problem == "did not find expected <document start>") {
    const size_t last = text.find_last_not_of(" \t\r\n", at - 1);
    if (absl::EndsWith(absl::string_view(text).substr(0, last + 1), "\n...")) {
      text.replace(last - 2, 3, "---");
    } else if (text[at - 1] == '\n' && text[last] == '}' && rest[0] == '{') {
      text.insert(at, "--- ");
    }
  }
}

}  // namespace

bool YamlMender::Mend(absl::string_view problem, size_t characters) {
  if (budget_ < text_.size()) return false;
  budget_ -= text_.size();
  std::string mended = ReplaceRareControls(text_);
  if (mended == text_) {
    size_t at = 0;
    for (; characters > 0 && at < text_.size(); --characters)
      at += FirstCharacter(text_.substr(at)).size;
    if (at < text_.size()) MendAt(problem, at, mended);
    if (mended == text_) return false;
  }
  text_ = mended_ = std::move(mended);
  return true;
}

}  // namespace lodestone
