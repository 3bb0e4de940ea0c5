#include "insight/remarks.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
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

void Remarks::AddOnce(std::string sentence, std::vector<std::string>& list) {
  if (list.size() < kMaxSentences && std::ranges::count(list, sentence) == 0)
    list.push_back(std::move(sentence));
}

void Remarks::NotJudged(const std::vector<Reason>& reasons) {
  for (const Reason& reason : reasons) {
    if (IsAboutUnlistedKind(reason)) {
      unlisted_.insert(reason.operand);
    } else {
      NotJudged(AsSentence(reason.Message()));
    }
  }
}

bool Remarks::Lacks(const ObjectStore& objects, Kind kind) {
  if (objects.IsUnlisted(kind)) unlisted_.emplace(InfoOf(kind).resource);
  return objects.IsUnlisted(kind);
}

void Remarks::Add(const Remarks& other) {
  for (const std::string& note : other.notes_) Note(note);
  for (const std::string& sentence : other.not_judged_) NotJudged(sentence);
  unlisted_.insert(other.unlisted_.begin(), other.unlisted_.end());
}

void Remarks::WriteNotJudged(Sentences& sentences) const {
  for (const std::string& sentence : not_judged_) *sentences.Add() = sentence;
  if (unlisted_.empty()) return;
  const std::string kinds = absl::StrJoin(
      unlisted_, ", ",
      [](std::string* out, const Symbol& kind) { out->append(kind.str()); });
  *sentences.Add() =
      absl::StrCat("What depends on ", kinds, ", which could not be read.");
}

std::string AsSentence(absl::string_view text) {
  std::string sentence = absl::StrCat(absl::StripSuffix(text, "."), ".");
  sentence[0] = absl::ascii_toupper(sentence[0]);
  return sentence;
}

}  // namespace lodestone
