// Tells which kinds a snapshot was saved without, and its cluster's version.
//
// A file that holds no object of an optional kind may be of a cluster that has
// none, or may have been saved without that kind. Every namespace has a
// ServiceAccount, so files with one are taken to be whole. Where that would be
// wrong, a file names its unlisted kinds in an object of the kind Snapshot. A
// dump that has a typed list for each kind lacks any kind that it has none for.
// Cluster Autoscaler's status is one object that most clusters lack, so only a
// statement or a dump makes it unlisted.

#ifndef LODESTONE_KUBE_SNAPSHOT_KINDS_H_
#define LODESTONE_KUBE_SNAPSHOT_KINDS_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "codec/json.h"
#include "model/kind.h"
#include "model/version.h"

namespace lodestone {

class SnapshotKinds {
 public:
  // An object, or a typed list that may be empty.
  void Saw(Kind kind) { seen_[kind] = true; }
  void SawDump() { is_dump_ = true; }
  // Some namespaces' pods were left out.
  void LacksPods() { lacks_pods_ = true; }
  // Reads an object of the kind Snapshot.
  absl::Status ReadStatement(JsonValue object);

  KindSet Unlisted() const;
  // Empty if no statement gave one.
  const Version& version() const { return version_; }

  // Such an object in JSON. It is empty if there is no time or version to
  // state, and `unlisted` is what a reader would assume.
  std::string StatementOf(const KindSet& unlisted,
                          std::optional<absl::Time> taken_at,
                          const Version& version) const;

 private:
  KindSet seen_;
  std::optional<KindSet> stated_;
  Version version_;
  bool is_dump_ = false;
  bool lacks_pods_ = false;
};

}  // namespace lodestone

#endif  // LODESTONE_KUBE_SNAPSHOT_KINDS_H_
