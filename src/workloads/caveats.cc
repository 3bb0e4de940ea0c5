#include "workloads/caveats.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/counts.h"
#include "base/symbol.h"
#include "index/object_store.h"
#include "model/kind.h"
#include "rules/framework/claims.h"
#include "rules/framework/reason.h"

namespace lodestone {
namespace {

// Each replica can add one of its own, about its own claim.
constexpr size_t kMaxSentences = 12;

}  // namespace

void Caveats::Note(std::string sentence) {
  if (notes_.size() < kMaxSentences &&
      std::ranges::count(notes_, sentence) == 0)
    notes_.push_back(std::move(sentence));
}

void Caveats::NotJudged(absl::string_view check, std::string sentence) {
  // The limit is for each check, so that no waiver hides another check.
  size_t count = 0;
  for (const auto& [other_check, other] : not_judged_) {
    if (other == sentence) return;
    if (other_check == check) ++count;
  }
  if (count < kMaxSentences)
    not_judged_.emplace_back(check, std::move(sentence));
}

void Caveats::NotJudged(const std::vector<Reason>& reasons) {
  for (const Reason& reason : reasons) {
    if (IsAboutUnlistedKind(reason)) {
      unlisted_.insert(reason.operand);
    } else {
      NotJudged(reason.cause->check, AsSentence(reason.Message()));
    }
  }
}

bool Caveats::Lacks(const ObjectStore& objects, Kind kind) {
  if (objects.IsUnlisted(kind)) unlisted_.emplace(InfoOf(kind).resource);
  return objects.IsUnlisted(kind);
}

void Caveats::Add(const Caveats& other) {
  for (const std::string& note : other.notes_) Note(note);
  for (const auto& [check, sentence] : other.not_judged_)
    NotJudged(check, sentence);
  for (const auto& [clause, subjects] : other.subjects_)
    subjects_[clause].insert(subjects.begin(), subjects.end());
  unlisted_.insert(other.unlisted_.begin(), other.unlisted_.end());
}

void Caveats::WriteNotes(Sentences& sentences) const {
  sentences.Add(notes_.begin(), notes_.end());
  for (const auto& [clause, subjects] : subjects_) {
    const int64_t others = std::ssize(subjects) - 1;
    *sentences.Add() = absl::StrCat(
        *subjects.begin(), others > 0 ? " and " + Several(others, "other") : "",
        ": ", clause, ".");
  }
}

std::string Caveats::AboutUnlisted() const {
  const std::string kinds = absl::StrJoin(
      unlisted_, ", ",
      [](std::string* out, const Symbol& kind) { out->append(kind.str()); });
  return absl::StrCat("What depends on ", kinds, ", which could not be read.");
}

std::string AsSentence(absl::string_view text) {
  std::string sentence = absl::StrCat(absl::StripSuffix(text, "."), ".");
  const absl::string_view first_word = text.substr(0, text.find(' '));
  if (!absl::StrContains(first_word, '/'))
    sentence[0] = absl::ascii_toupper(sentence[0]);
  return sentence;
}

}  // namespace lodestone
