// What other components have said of the cluster's objects.

#ifndef LODESTONE_MODEL_EVIDENCE_H_
#define LODESTONE_MODEL_EVIDENCE_H_

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "base/symbol.h"
#include "model/kind.h"
#include "model/object.h"

namespace lodestone {

struct Event : Object {
  // The object that it is about.
  Symbol about_kind;
  std::string about_name;
  std::string about_uid;

  Symbol source;
  Symbol reason;
  std::string message;
  // Unix seconds.
  int64_t last_seen = 0;
  int32_t count = 1;
  bool warning = false;
};

// The reasons of Events that only record what went well. They are never read.
inline constexpr auto kRoutineReasons =
    std::to_array<absl::string_view>({"Scheduled",
                                      "Pulled",
                                      "Created",
                                      "Started",
                                      "Killing",
                                      "AddedInterface",
                                      "SuccessfulCreate",
                                      "SuccessfulDelete",
                                      "ScalingReplicaSet",
                                      "Completed",
                                      "SawCompletedJob",
                                      "ProvisioningSucceeded",
                                      "LeaderElection",
                                      "Starting",
                                      "RegisteredNode",
                                      "NodeReady",
                                      "NodeAllocatableEnforced",
                                      "NodeHasSufficientMemory",
                                      "NodeHasNoDiskPressure",
                                      "NodeHasSufficientPID"});

// What the API server's refusal says when a quota is behind it.
inline constexpr absl::string_view kQuotaRefusal = "exceeded quota";

inline constexpr std::array kAllEvidence = {
    Kind::kPod,          Kind::kEvent,        Kind::kKueueWorkload,
    Kind::kEc2NodeClass, Kind::kEksNodeClass, Kind::kAksNodeClass};

// Gives what no index holds: Events, Kueue's Workloads, Karpenter's node
// classes, and the pods that a kubelet has refused. Thread-safe.
class Evidence {
 public:
  virtual ~Evidence() = default;

  // An Event goes by the name of the object that it is about. An empty `ns` or
  // `name` stands for all. It may block.
  virtual absl::StatusOr<std::vector<ObjectPtr>> Find(
      Kind kind, const Symbol& ns, absl::string_view name) const = 0;

  // When the cluster was as this shows it. Nothing if that is now, or unknown.
  virtual std::optional<absl::Time> taken_at() const { return std::nullopt; }
};

// Evidence in memory. It must not change once it is shared.
class SavedEvidence final : public Evidence {
 public:
  // Reads all that `source` has in `ns`, with one call for each of `kinds`.
  // Find() repeats a call's error.
  static SavedEvidence CopyOf(const Evidence& source, const Symbol& ns,
                              absl::Span<const Kind> kinds);

  // Whether `object` belongs here, and not in an index.
  static bool Takes(const Object& object);
  void Add(ObjectPtr object);
  void set_taken_at(std::optional<absl::Time> time) { taken_at_ = time; }

  absl::StatusOr<std::vector<ObjectPtr>> Find(
      Kind kind, const Symbol& ns, absl::string_view name) const override;
  std::optional<absl::Time> taken_at() const override { return taken_at_; }

 private:
  // By namespace and name. The keys view the objects' own text.
  PerKind<
      std::multimap<std::pair<absl::string_view, absl::string_view>, ObjectPtr>>
      objects_;
  PerKind<absl::Status> errors_;
  std::optional<absl::Time> taken_at_;
};

}  // namespace lodestone

#endif  // LODESTONE_MODEL_EVIDENCE_H_
