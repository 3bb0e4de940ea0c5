#include "model/features.h"

#include <array>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/text.h"

namespace lodestone {
namespace {

struct GateInfo {
  Gate gate;
  absl::string_view name;
  // The minor version from which it is on by default.
  std::optional<int> on_from;
};

constexpr auto kGates = std::to_array<GateInfo>({
    {Gate::kDraDeviceTaintRules, "DRADeviceTaintRules", 37},
    {Gate::kDraExtendedResource, "DRAExtendedResource", 36},
    {Gate::kMaxUnavailableStatefulSet, "MaxUnavailableStatefulSet", 37},
    {Gate::kNodeDeclaredFeatures, "NodeDeclaredFeatures", 36},
    {Gate::kStorageCapacityScoring, "StorageCapacityScoring", 37},
    {Gate::kTaintTolerationComparisonOperators,
     "TaintTolerationComparisonOperators"},
    {Gate::kVolumeLimitScaling, "VolumeLimitScaling", 37},
});

// Kubernetes 1.35.4 turned the gate off again.
bool WasOnEarly(Gate gate, const Version& version) {
  return gate == Gate::kMaxUnavailableStatefulSet && version.size() > 2 &&
         version[1] == 35 && version[2] < 4;
}

}  // namespace

absl::StatusOr<Gate> GateNamed(absl::string_view name) {
  std::vector<absl::string_view> known;
  for (const GateInfo& info : kGates) {
    if (info.name == name) return info.gate;
    known.push_back(info.name);
  }
  return Invalid("unknown feature gate ", Quoted(name), "; choose from ",
                 absl::StrJoin(known, ", "));
}

std::optional<Version> ParseKubernetesVersion(absl::string_view text) {
  std::optional<Version> version = ParseVersion(text);
  if (!version || version->size() < 2 || version->front() != 1)
    return std::nullopt;
  if (version->size() > 3) version->resize(3);
  return version;
}

Features::Features(const Version& reported, const FeatureOverrides& overrides)
    : version_(overrides.version.empty() ? reported : overrides.version) {
  for (const GateInfo& info : kGates) {
    const auto given = overrides.gates.find(info.gate);
    if (given == overrides.gates.end()
            ? (info.on_from && IsAtLeast(*info.on_from)) ||
                  WasOnEarly(info.gate, version_)
            : given->second)
      gates_ |= 1U << static_cast<int>(info.gate);
  }
}

std::string Features::VersionNote() const {
  if (!IsAtLeast(kNewestKnown + 1)) return "";
  return absl::StrCat("The cluster runs Kubernetes 1.", version_[1],
                      ", and this Lodestone knows the rules up to 1.",
                      kNewestKnown, ". Any that are newer are not judged.");
}

}  // namespace lodestone
