// Reads the files, folders and archives that stand for a cluster.

#ifndef LODESTONE_KUBE_SNAPSHOT_FILE_H_
#define LODESTONE_KUBE_SNAPSHOT_FILE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "codec/json.h"
#include "kube/convert.h"
#include "kube/snapshot_kinds.h"
#include "model/evidence.h"
#include "model/kind.h"
#include "model/object.h"

namespace lodestone {

// Reads the parts of one snapshot, one after another.
class SnapshotReader {
 public:
  SnapshotReader();
  ~SnapshotReader();

  // Gives `add` every object of a snapshot's kinds, and passes over the others.
  // Events that cannot bear on an answer may be passed over too.
  absl::Status ReadMessages(const std::string& path, MessageVisitor add);
  // The same for the objects of an index. The rest go into evidence().
  absl::Status Read(const std::string& path,
                    absl::FunctionRef<void(ObjectPtr)> add);

  KindSet Unlisted() const { return kinds_.Unlisted(); }
  // Of Kubernetes. Empty if the files do not tell.
  const Version& version() const { return kinds_.version(); }
  // The latest time that the files show.
  std::optional<absl::Time> taken_at() const;
  // Each Read() adds to it, so no other thread may use it until the last.
  std::shared_ptr<const Evidence> evidence() const { return evidence_; }

 private:
  // What one file or bundle turns out to hold.
  struct Contents {
    // Objects and typed lists, of the kinds that are read.
    int64_t count = 0;
    bool has_typed_list = false;
    std::set<std::string> namespaces;
    // Those of the pods of the latest file, and whether it has a list of pods.
    std::set<std::string> pod_namespaces;
    bool has_pod_list = false;
  };

  absl::Status ReadFiles(const std::string& path, MessageVisitor add,
                         Contents& contents);
  absl::Status ReadObjects(absl::string_view text, absl::string_view source,
                           bool in_bundle, MessageVisitor add,
                           Contents& contents);
  bool IsNeedlessEvent(JsonValue event) const;
  void Note(Kind kind, google::protobuf::Message& message, Contents& contents);

  SnapshotKinds kinds_;
  const std::shared_ptr<SavedEvidence> evidence_ =
      std::make_shared<SavedEvidence>();
  PerKind<std::unique_ptr<google::protobuf::Message>> messages_;
  // The hashes of the namespaces and names of the pods that have started.
  absl::flat_hash_set<size_t> started_;
  // Unix seconds.
  int64_t latest_ = 0;
};

// Reads one such object into `message`, which NewMessage(kind) made. An error
// names the object.
absl::Status DecodeObject(Kind kind, JsonValue object,
                          google::protobuf::Message& message);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_SNAPSHOT_FILE_H_
