#include <cstddef>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/counts.h"
#include "cli/output/views.h"

namespace lodestone {
namespace {

void ShowLabelled(absl::string_view label,
                  const Repeated<std::string>& sentences, Screen& screen) {
  std::vector<Row> rows;
  for (const std::string& sentence : sentences)
    rows.push_back({{std::string(label), Tone::kWarning}, {sentence}});
  screen.Gap();
  screen.Table(rows, 0);
}

}  // namespace

Tone ToneOf(Verdict verdict) {
  if (verdict == Verdict::kPass) return Tone::kGood;
  return verdict == Verdict::kWarn ? Tone::kWarning : Tone::kBad;
}

void ShowNotes(const Repeated<std::string>& notes, Screen& screen) {
  ShowLabelled("Note:", notes, screen);
}

void ShowNotJudged(const Repeated<std::string>& sentences, Screen& screen) {
  ShowLabelled("Not judged:", sentences, screen);
}

void SharedSentences::Add(const Repeated<std::string>& sentences) {
  for (const std::string& sentence : sentences) ++counts_[sentence];
}

Repeated<std::string> SharedSentences::Without(
    const Repeated<std::string>& sentences) const {
  Repeated<std::string> own;
  for (const std::string& sentence : sentences) {
    if (!counts_.contains(sentence) || counts_.at(sentence) == 1)
      *own.Add() = sentence;
  }
  return own;
}

void SharedSentences::Show(Screen& screen) const {
  Repeated<std::string> shared;
  for (const auto& [sentence, count] : counts_) {
    if (count > 1) *shared.Add() = sentence;
  }
  ShowNotJudged(shared, screen);
}

void ShowOmitted(size_t count, absl::string_view noun, Screen& screen) {
  if (count == 0) return;
  screen.Line(absl::StrCat("and ", Several(count, absl::StrCat("more ", noun)),
                           "; see -o wide"),
              Tone::kFaint, 2);
}

}  // namespace lodestone
