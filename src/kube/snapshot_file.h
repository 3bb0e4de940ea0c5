// Reads the files that stand for a cluster.
//
// A file that holds no object of an optional kind may be of a cluster that has
// none, or may have been saved without that kind. Every namespace has a
// ServiceAccount, so files with one are taken to be whole. Where that would be
// wrong, a file names its unlisted kinds in an object of the kind Snapshot.

#ifndef LODESTONE_KUBE_SNAPSHOT_FILE_H_
#define LODESTONE_KUBE_SNAPSHOT_FILE_H_

#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "codec/json.h"
#include "kube/convert.h"
#include "model/kind.h"
#include "model/object.h"

namespace lodestone {

// Tells which kinds were not saved, as it sees what was.
class SnapshotKinds {
 public:
  void Saw(Kind kind) { seen_[kind] = true; }
  // Reads an object of the kind Snapshot.
  void ReadStatement(JsonValue object);

  KindSet Unlisted() const;
  // Such an object in JSON, or empty if `unlisted` is what a reader would
  // assume.
  std::string StatementOf(const KindSet& unlisted) const;

 private:
  KindSet seen_;
  std::optional<KindSet> stated_;
};

// Both give `add` every object of a snapshot's kinds, and pass over the others.
absl::Status ReadSnapshotMessages(const std::string& path, SnapshotKinds& kinds,
                                  MessageVisitor add);
absl::Status ReadSnapshotFile(const std::string& path, SnapshotKinds& kinds,
                              absl::FunctionRef<void(ObjectPtr)> add);

// Reads one such object into `message`, which NewMessage(kind) made. An error
// names the object.
absl::Status DecodeObject(Kind kind, JsonValue object,
                          google::protobuf::Message& message);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_SNAPSHOT_FILE_H_
