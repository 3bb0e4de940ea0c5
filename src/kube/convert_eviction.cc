#include "kube/convert_eviction.h"

#include <algorithm>
#include <array>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "kube/convert_parts.h"

namespace lodestone {
namespace {

constexpr absl::string_view kPreferNoEviction =
    "descheduler.alpha.kubernetes.io/prefer-no-eviction";
constexpr absl::string_view kEvict = "descheduler.alpha.kubernetes.io/evict";
constexpr absl::string_view kDoNotDisrupt = "karpenter.sh/do-not-disrupt";
constexpr absl::string_view kSafeToEvict =
    "cluster-autoscaler.kubernetes.io/safe-to-evict";
constexpr absl::string_view kDisposableVolumes =
    "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";
constexpr absl::string_view kScaleDownDisabled =
    "cluster-autoscaler.kubernetes.io/scale-down-disabled";

bool Has(const k8s::ObjectMeta& metadata, absl::string_view key) {
  return std::ranges::any_of(metadata.annotations(), [&](const auto& entry) {
    return entry.first == key;
  });
}

void ReadOptOut(const k8s::ObjectMeta& metadata, EvictionWishes& wishes) {
  const absl::string_view undisturbed = FindAnnotation(metadata, kDoNotDisrupt);
  if (Has(metadata, kPreferNoEviction)) {
    wishes.opt_out = Symbol(kPreferNoEviction);
  } else if (FindAnnotation(metadata, kSafeToEvict) == "false") {
    wishes.opt_out = Symbol(kSafeToEvict);
  } else if (!undisturbed.empty() && undisturbed != "false") {
    wishes.opt_out = Symbol(kDoNotDisrupt);
    // A value that is no duration protects the pod for good.
    if (absl::Duration time; absl::ParseDuration(undisturbed, &time))
      wishes.opt_out_for = time;
  }
}

bool IsLocal(const k8s::VolumeSource& source) {
  return source.has_hostpath() || source.has_ephemeral() ||
         (source.has_emptydir() && source.emptydir().medium() != "Memory");
}

bool IsDisposable(const k8s::ObjectMeta& metadata, const std::string& volume) {
  for (const absl::string_view name :
       absl::StrSplit(FindAnnotation(metadata, kDisposableVolumes), ',')) {
    if (absl::StripAsciiWhitespace(name) == volume) return true;
  }
  return Has(metadata, kEvict) ||
         FindAnnotation(metadata, kSafeToEvict) == "true";
}

}  // namespace

void ReadEvictionWishes(const k8s::Pod& pod, EvictionWishes& wishes) {
  ReadOptOut(pod.metadata(), wishes);
  for (const k8s::Volume& volume : pod.spec().volumes()) {
    if (!IsLocal(volume.volumesource()) ||
        IsDisposable(pod.metadata(), volume.name()))
      continue;
    const bool is_empty_dir = volume.volumesource().has_emptydir();
    if (is_empty_dir && !wishes.local_volume.empty()) continue;
    wishes.local_volume = Symbol(volume.name());
    wishes.is_empty_dir = is_empty_dir;
    if (!is_empty_dir) return;
  }
}

Symbol OptOutOfNode(const k8s::ObjectMeta& metadata) {
  for (const absl::string_view key : {kDoNotDisrupt, kScaleDownDisabled}) {
    if (FindAnnotation(metadata, key) == "true") return Symbol(key);
  }
  return {};
}

bool IsEvictionAnnotation(absl::string_view key) {
  constexpr std::array kKeys = {kPreferNoEviction,  kEvict,
                                kDoNotDisrupt,      kSafeToEvict,
                                kDisposableVolumes, kScaleDownDisabled};
  return std::ranges::count(kKeys, key) > 0;
}

}  // namespace lodestone
