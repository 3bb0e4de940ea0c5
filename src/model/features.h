#ifndef LODESTONE_MODEL_FEATURES_H_
#define LODESTONE_MODEL_FEATURES_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "model/version.h"

namespace lodestone {

// The feature gates of Kubernetes that change an answer.
enum class Gate : uint8_t {
  kDraDeviceTaintRules,
  kDraExtendedResource,
  kMaxUnavailableStatefulSet,
  kNodeDeclaredFeatures,
  kStorageCapacityScoring,
  kTaintTolerationComparisonOperators,
  kVolumeLimitScaling,
};

// An unknown name is an error that lists the known ones.
absl::StatusOr<Gate> GateNamed(absl::string_view name);

// Reads "1.36" and "v1.36.2-eks-1", and nothing that is not of Kubernetes 1.
std::optional<Version> ParseKubernetesVersion(absl::string_view text);

// What the configuration says of a cluster, in place of the cluster itself.
struct FeatureOverrides {
  Version version;
  std::map<Gate, bool> gates;
};

// What a cluster's Kubernetes does, where versions differ.
class Features {
 public:
  // Minor versions.
  static constexpr int kAssumed = 34;
  static constexpr int kNewestKnown = 37;

  Features() = default;
  // `reported` is empty if the cluster has not told its version.
  Features(const Version& reported, const FeatureOverrides& overrides);

  bool IsAtLeast(int minor) const {
    return (version_.empty() ? kAssumed : version_[1]) >= minor;
  }
  bool Has(Gate gate) const { return (gates_ >> static_cast<int>(gate)) & 1; }

  // A sentence if the version is newer than kNewestKnown, and else empty.
  std::string VersionNote() const;

  bool operator==(const Features&) const = default;

 private:
  Version version_;
  // A bit for each that is on.
  uint32_t gates_ = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_MODEL_FEATURES_H_
