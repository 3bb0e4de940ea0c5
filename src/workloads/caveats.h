#ifndef LODESTONE_WORKLOADS_CAVEATS_H_
#define LODESTONE_WORKLOADS_CAVEATS_H_

#include <map>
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
class Caveats {
 public:
  using Sentences = google::protobuf::RepeatedPtrField<std::string>;

  void Note(std::string sentence) { AddOnce(std::move(sentence), notes_); }
  // One note names all the subjects of which `clause` is said.
  void NoteAbout(std::string subject, absl::string_view clause) {
    subjects_[std::string(clause)].insert(std::move(subject));
  }
  void NotJudged(std::string sentence) {
    AddOnce(std::move(sentence), not_judged_);
  }
  void NotJudged(const std::vector<Reason>& reasons);
  // True if `kind` is unlisted. Then what depends on it is not judged.
  bool Lacks(const ObjectStore& objects, Kind kind);
  void Add(const Caveats& other);

  bool all_judged() const { return not_judged_.empty() && unlisted_.empty(); }

  void WriteNotes(Sentences& sentences) const;
  // `answer` has the fields `notes` and `not_judged`.
  template <typename Answer>
  void WriteTo(Answer& answer) const {
    WriteNotes(*answer.mutable_notes());
    WriteNotJudged(*answer.mutable_not_judged());
  }

 private:
  static void AddOnce(std::string sentence, std::vector<std::string>& list);
  void WriteNotJudged(Sentences& sentences) const;

  std::vector<std::string> notes_;
  // By what is said of them.
  std::map<std::string, std::set<std::string>> subjects_;
  std::vector<std::string> not_judged_;
  // The plurals of kinds.
  std::set<Symbol> unlisted_;
};

// With a full stop, and a capital unless it begins with a name such as
// "shop/db".
std::string AsSentence(absl::string_view text);

}  // namespace lodestone

#endif  // LODESTONE_WORKLOADS_CAVEATS_H_
