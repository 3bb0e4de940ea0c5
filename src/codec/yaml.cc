#include <yaml.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/string_view.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "codec/json.h"
#include "codec/number.h"
#include "codec/stream.h"
#include "codec/tape_builder.h"

namespace lodestone {
namespace {

// Comes with YAML copied from a web page, and is no white space to a parser.
constexpr absl::string_view kNoBreakSpace = "\u00A0";

absl::string_view TextOf(const void* text) {
  return text ? static_cast<const char*>(text) : "";
}

JsonType TypeOf(absl::string_view text, bool bare, absl::string_view tag) {
  if (bare && (text.empty() || text == "~" || text == "null" ||
               text == "Null" || text == "NULL"))
    return JsonType::kNull;
  const bool typed = bare || tag == YAML_INT_TAG || tag == YAML_FLOAT_TAG ||
                     tag == YAML_BOOL_TAG;
  if (typed && ParseBool(text)) return JsonType::kBool;
  return typed && IsYamlNumber(text) ? JsonType::kNumber : JsonType::kString;
}

absl::Status AddEvent(const yaml_event_t& event, size_t offset,
                      TapeBuilder& builder) {
  switch (event.type) {
    case YAML_SCALAR_EVENT: {
      const auto& scalar = event.data.scalar;
      const absl::string_view text(reinterpret_cast<const char*>(scalar.value),
                                   scalar.length);
      const bool bare = scalar.style == YAML_PLAIN_SCALAR_STYLE && !scalar.tag;
      if (bare && absl::StartsWith(text, kNoBreakSpace) &&
          builder.AwaitsKey()) {
        return builder.Refuse(offset, "indented with a no-break space");
      }
      return builder.Scalar(offset, TypeOf(text, bare, TextOf(scalar.tag)),
                            bare && text == TapeBuilder::kMergeKey
                                ? TapeBuilder::kMergeKey
                                : text,
                            TextOf(scalar.anchor));
    }
    case YAML_ALIAS_EVENT:
      return builder.Alias(offset, TextOf(event.data.alias.anchor));
    case YAML_SEQUENCE_START_EVENT:
      return builder.Open(offset, JsonType::kArray,
                          TextOf(event.data.sequence_start.anchor));
    case YAML_MAPPING_START_EVENT:
      return builder.Open(offset, JsonType::kObject,
                          TextOf(event.data.mapping_start.anchor));
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
      return builder.Close();
    default:
      return absl::OkStatus();
  }
}

// Finds where lines start, in one pass if they are asked for in order.
class LineStarts {
 public:
  explicit LineStarts(absl::string_view text) : text_(text) {}

  size_t Of(size_t line) {
    if (line < line_) line_ = start_ = 0;
    for (; line_ < line; ++line_)
      start_ = std::min(text_.find('\n', start_), text_.size() - 1) + 1;
    return start_;
  }

 private:
  const absl::string_view text_;
  size_t line_ = 0;
  size_t start_ = 0;
};

// Names a cause that is hard to see, on that line or the one before.
absl::string_view HintAt(absl::string_view text, size_t line) {
  LineStarts starts(text);
  const size_t begin = starts.Of(std::max<size_t>(line, 1) - 1);
  const absl::string_view lines =
      text.substr(begin, starts.Of(line + 1) - begin);
  if (absl::StrContains(lines, kNoBreakSpace)) return " (a no-break space?)";
  if (absl::StrContains(lines, '\t')) return " (indented with a tab?)";
  if (absl::StrContains(lines, "// ")) return " (a // comment?)";
  if (absl::StrContains(lines, "```")) return " (a Markdown fence?)";
  return "";
}

// For a character that YAML does not allow anywhere.
absl::Status CharacterError(absl::string_view text, size_t offset,
                            const TapeBuilder& builder) {
  if (const size_t valid = ValidUtf8Prefix(text); valid < text.size())
    return builder.Refuse(valid, "the text is not UTF-8");
  const Character found = FirstCharacter(text.substr(offset));
  return builder.Refuse(
      offset, absl::StrFormat(
                  "control character U+%04X%s", found.code,
                  found.code == 0 ? " (UTF-16 with no byte order mark?)" : ""));
}

absl::Status SyntaxError(const yaml_parser_t& parser, absl::string_view text,
                         const TapeBuilder& builder) {
  if (parser.error == YAML_MEMORY_ERROR)
    return absl::ResourceExhaustedError("out of memory");
  if (parser.error == YAML_READER_ERROR && parser.problem_offset < text.size())
    return CharacterError(text, parser.problem_offset, builder);
  const absl::string_view problem = TextOf(parser.problem);
  const bool unclosed =
      TextOf(parser.context) == "while scanning a quoted scalar" &&
      absl::StartsWith(problem, "found unexpected");
  // These two are noticed far from where they began.
  const size_t line =
      unclosed || TextOf(parser.context) == "while scanning a simple key"
          ? parser.context_mark.line
          : parser.problem_mark.line;
  return builder.Refuse(LineStarts(text).Of(line),
                        unclosed ? "a quote is never closed"
                                 : absl::StrCat(problem, HintAt(text, line)));
}

}  // namespace

absl::Status ReadYaml(absl::string_view text, ValueVisitor visit,
                      const StreamOptions& options) {
  TapeBuilder builder("YAML", text.size(), visit, options);
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0)
    return absl::ResourceExhaustedError("out of memory");
  const absl::Cleanup release = [&] { yaml_parser_delete(&parser); };
  // It does not take a null pointer.
  yaml_parser_set_input_string(
      &parser,
      reinterpret_cast<const uint8_t*>(text.empty() ? "" : text.data()),
      text.size());
  LineStarts lines(text);
  yaml_event_t event;
  while (yaml_parser_parse(&parser, &event) != 0) {
    const absl::Cleanup forget = [&] { yaml_event_delete(&event); };
    if (event.type == YAML_STREAM_END_EVENT) return absl::OkStatus();
    RETURN_IF_ERROR(AddEvent(event, lines.Of(event.start_mark.line), builder));
  }
  return SyntaxError(parser, text, builder);
}

}  // namespace lodestone
