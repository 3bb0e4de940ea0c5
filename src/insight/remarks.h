#ifndef LODESTONE_INSIGHT_REMARKS_H_
#define LODESTONE_INSIGHT_REMARKS_H_

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/symbol.h"
#include "google/protobuf/repeated_field.h"
#include "index/object_store.h"
#include "model/kind.h"
#include "rules/framework/reason.h"

namespace lodestone {

// What an answer says besides its verdict. Nothing is said twice.
class Remarks {
 public:
  using Sentences = google::protobuf::RepeatedPtrField<std::string>;

  void Note(std::string sentence) { AddOnce(std::move(sentence), notes_); }
  void NotJudged(std::string sentence) {
    AddOnce(std::move(sentence), not_judged_);
  }
  void NotJudged(const std::vector<Reason>& reasons);
  // True if `kind` is unlisted. Then what depends on it is not judged.
  bool Lacks(const ObjectStore& objects, Kind kind);
  void Add(const Remarks& other);

  bool all_judged() const { return not_judged_.empty() && unlisted_.empty(); }

  // `answer` has the fields `notes` and `not_judged`.
  template <typename Answer>
  void WriteTo(Answer& answer) const {
    for (const std::string& note : notes_) answer.add_notes(note);
    WriteNotJudged(*answer.mutable_not_judged());
  }

 private:
  static void AddOnce(std::string sentence, std::vector<std::string>& list);
  void WriteNotJudged(Sentences& sentences) const;

  std::vector<std::string> notes_;
  std::vector<std::string> not_judged_;
  // The plurals of kinds.
  std::set<Symbol> unlisted_;
};

// With a capital and a full stop.
std::string AsSentence(absl::string_view text);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_REMARKS_H_
