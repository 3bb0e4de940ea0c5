#ifndef LODESTONE_KUBE_SNAPSHOT_WRITER_H_
#define LODESTONE_KUBE_SNAPSHOT_WRITER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "google/protobuf/message.h"
#include "model/kind.h"
#include "model/version.h"

namespace lodestone {

// Holds a snapshot back until it is whole: part of a cluster would be believed.
class SnapshotWriter {
 public:
  struct Options {
    bool yaml = false;
    bool anonymize = false;
    KindSet unlisted;
    std::optional<absl::Time> taken_at;
    Version version;
  };

  // Keeps what Lodestone reads of it, instead of any earlier object of its
  // name.
  void Add(Kind kind, const google::protobuf::Message& message);
  int64_t count(Kind kind) const { return counts_[kind]; }

  // Leaves out the Events of objects that are not stuck.
  void Write(const Options& options, std::ostream& out) const;

 private:
  // Messages take several times the memory of their encoding.
  struct Item {
    std::unique_ptr<google::protobuf::Message> Parse() const;

    Kind kind;
    std::string bytes;
  };

  std::vector<const Item*> ItemsToKeep() const;

  std::vector<Item> items_;
  // By kind, namespace and name.
  absl::flat_hash_map<std::tuple<Kind, std::string, std::string>, size_t>
      positions_;
  PerKind<int64_t> counts_;
};

}  // namespace lodestone

#endif  // LODESTONE_KUBE_SNAPSHOT_WRITER_H_
