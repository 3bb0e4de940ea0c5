#ifndef LODESTONE_WORKLOADS_CAVEATS_H_
#define LODESTONE_WORKLOADS_CAVEATS_H_

#include <algorithm>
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

// `check` is the name by which a user waives it.
template <typename Answer>
void AddNotJudged(absl::string_view check, std::string sentence,
                  Answer& answer) {
  answer.add_not_judged(std::move(sentence));
  answer.add_not_judged_checks(std::string(check));
}

// Whether `allow` names all that the answer does not judge.
template <typename Answer>
bool IsWaived(const Answer& answer,
              const google::protobuf::RepeatedPtrField<std::string>& allow) {
  return std::ranges::all_of(answer.not_judged_checks(),
                             [&](const std::string& check) {
                               return std::ranges::count(allow, check) > 0;
                             });
}

// What an answer says besides its verdict. Nothing is said twice.
class Caveats {
 public:
  using Sentences = google::protobuf::RepeatedPtrField<std::string>;

  void Note(std::string sentence);
  // One note names all the subjects of which `clause` is said.
  void NoteAbout(std::string subject, absl::string_view clause) {
    subjects_[std::string(clause)].insert(std::move(subject));
  }
  // `check` is as for AddNotJudged(). The docs list each.
  void NotJudged(absl::string_view check, std::string sentence);
  void NotJudged(const std::vector<Reason>& reasons);
  // True if `kind` is unlisted. Then what depends on it is not judged.
  bool Lacks(const ObjectStore& objects, Kind kind);
  void Add(const Caveats& other);
  // Adds what the sender of a request or a workload could not judge.
  template <typename Message>
  void AddFrom(const Message& from) {
    for (int i = 0; i < from.not_judged_size(); ++i)
      NotJudged(i < from.not_judged_checks_size() ? from.not_judged_checks(i)
                                                  : "manifest",
                from.not_judged(i));
  }

  bool all_judged() const { return not_judged_.empty() && unlisted_.empty(); }

  void WriteNotes(Sentences& sentences) const;
  // `answer` has the fields `notes`, `not_judged` and `not_judged_checks`.
  template <typename Answer>
  void WriteTo(Answer& answer) const {
    WriteNotes(*answer.mutable_notes());
    for (const auto& [check, sentence] : not_judged_)
      AddNotJudged(check, sentence, answer);
    if (!unlisted_.empty())
      AddNotJudged("unread-kinds", AboutUnlisted(), answer);
  }

 private:
  std::string AboutUnlisted() const;

  std::vector<std::string> notes_;
  // By what is said of them.
  std::map<std::string, std::set<std::string>> subjects_;
  // Each sentence after its check.
  std::vector<std::pair<std::string, std::string>> not_judged_;
  // The plurals of kinds.
  std::set<Symbol> unlisted_;
};

// With a full stop, and a capital unless it begins with a name such as
// "shop/db".
std::string AsSentence(absl::string_view text);

}  // namespace lodestone

#endif  // LODESTONE_WORKLOADS_CAVEATS_H_
