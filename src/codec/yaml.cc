#include <yaml.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "absl/hash/hash.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "codec/json.h"
#include "codec/number.h"
#include "codec/stream.h"
#include "codec/tape_builder.h"
#include "codec/yaml_mender.h"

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

absl::Status SyntaxError(const yaml_parser_t& parser, absl::string_view text,
                         const TapeBuilder& builder) {
  if (parser.error == YAML_MEMORY_ERROR)
    return absl::ResourceExhaustedError("out of memory");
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
  if (const size_t valid = ValidUtf8Prefix(text); valid < text.size())
    return builder.Refuse(valid, "the text is not UTF-8");
  for (size_t i = 0; i < text.size(); ++i) {
    const auto c = static_cast<uint8_t>(text[i]);
    if (c < ' ' && c != '\n' && c != '\r' && c != '\t')
      return builder.Refuse(i,
                            "control character " + Quoted(text.substr(i, 1)));
  }

  // After a mend the parser starts over. If it does not repeat the kinds of
  // event that the builder has had, the mend has changed the structure before
  // the fault, and the error stands.
  YamlMender mender(text);
  LineStarts lines(text);
  absl::Status error;
  for (size_t added = 0, added_digest = 0;;) {
    yaml_parser_t parser;
    if (yaml_parser_initialize(&parser) == 0)
      return absl::ResourceExhaustedError("out of memory");
    const absl::Cleanup release = [&] { yaml_parser_delete(&parser); };
    const absl::string_view input = mender.text().empty() ? "" : mender.text();
    yaml_parser_set_input_string(
        &parser, reinterpret_cast<const uint8_t*>(input.data()), input.size());
    yaml_event_t event;
    for (size_t seen = 0, digest = 0; yaml_parser_parse(&parser, &event) != 0;
         ++seen) {
      const absl::Cleanup forget = [&] { yaml_event_delete(&event); };
      if (seen == added && digest != added_digest) return error;
      if (event.type == YAML_STREAM_END_EVENT)
        return seen < added ? error : absl::OkStatus();
      digest = absl::HashOf(digest, event.type);
      if (seen < added) continue;
      ++added;
      added_digest = digest;
      RETURN_IF_ERROR(
          AddEvent(event, lines.Of(event.start_mark.line), builder));
    }
    error = SyntaxError(parser, text, builder);
    if (!mender.Mend(TextOf(parser.problem), parser.problem_mark.index))
      return error;
  }
}

}  // namespace lodestone
