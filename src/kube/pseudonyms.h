#ifndef LODESTONE_KUBE_PSEUDONYMS_H_
#define LODESTONE_KUBE_PSEUDONYMS_H_

#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/random/random.h"
#include "absl/strings/string_view.h"

namespace lodestone {

// Replaces each word by random letters, and always by the same. The table is
// the key, and is never written out.
//
// Controllers join names with dashes, and the rules follow those joins. So a
// word's pseudonym does not depend on where it stands, and what lies between
// words stays.
class Pseudonyms {
 public:
  // For a name or a value. Numbers of up to five digits stay, as they may be
  // ordinals, but not four in a row, which may be an address.
  std::string OfName(absl::string_view name);
  // For the key of a label, taint or resource, or the name of a component.
  // Those that are well known stay.
  std::string OfKey(absl::string_view key);
  // One word for the whole text. A word for each would let it be deciphered.
  std::string OfText(absl::string_view text);

 private:
  std::string OfWords(absl::string_view text, bool in_key);
  std::string OfWord(absl::string_view word);

  absl::BitGen random_;
  // By the word in lower case.
  absl::flat_hash_map<std::string, std::string> table_;
  absl::flat_hash_set<std::string> used_;
};

}  // namespace lodestone

#endif  // LODESTONE_KUBE_PSEUDONYMS_H_
