#ifndef LODESTONE_KUBE_ANONYMIZE_H_
#define LODESTONE_KUBE_ANONYMIZE_H_

#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"
#include "kube/pseudonyms.h"

namespace lodestone {

// Takes the names out of a snapshot's objects, and leaves all that a verdict
// rests on. Any text is taken for a name unless its field is known to hold
// something else, so a new field gives nothing away.
class Anonymizer {
 public:
  // It must see every object before it replaces anything.
  void Study(const google::protobuf::Message& message);
  // `message` has been redacted.
  void Replace(google::protobuf::Message& message);

 private:
  std::string OfField(const google::protobuf::Message& message,
                      const std::string& key, absl::string_view field,
                      const std::string& text);
  std::string OfValue(const std::string& key, const std::string& value);
  std::string OfCattleItems(absl::string_view items, bool are_labels);
  std::string OfRules(const std::string& text);

  Pseudonyms pseudonyms_;
  // The keys whose values some rule compares as numbers or versions.
  absl::flat_hash_set<std::string> compared_;
};

}  // namespace lodestone

#endif  // LODESTONE_KUBE_ANONYMIZE_H_
