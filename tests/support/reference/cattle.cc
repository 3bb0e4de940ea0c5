// Rancher Cattle's rules.

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tests/support/reference/scene.h"

namespace lodestone::reference {
namespace {

constexpr char kServiceLabel[] = "io.rancher.stack_service.name";

using Pairs = std::vector<std::pair<std::string, std::string>>;

bool IsOwnedBy(const k8s::Pod& pod, absl::string_view kind) {
  const k8s::OwnerReference* owner = ControllerOf(pod);
  return owner != nullptr && owner->kind() == kind;
}

std::string ServiceOf(const k8s::Pod& pod) {
  if (const auto* named = Find(pod.metadata().annotations(), kServiceLabel)) {
    return *named;
  }
  const k8s::OwnerReference* owner = ControllerOf(pod);
  if (owner == nullptr) return "";
  const std::string* hash = Find(pod.metadata().labels(), "pod-template-hash");
  if (hash == nullptr || owner->kind() != "ReplicaSet") return owner->name();
  return std::string(absl::StripSuffix(owner->name(), "-" + *hash));
}

Pairs LabelsOf(const k8s::Pod& pod) {
  Pairs pairs(pod.metadata().labels().begin(), pod.metadata().labels().end());
  const std::string& ns = pod.metadata().namespace_();
  pairs.emplace_back("io.rancher.stack.name", ns);
  if (const std::string service = ServiceOf(pod); !service.empty()) {
    pairs.emplace_back(kServiceLabel, ns + "/" + service);
  }
  return pairs;
}

Pairs LabelsOf(const k8s::Node& node) {
  Pairs pairs(node.metadata().labels().begin(), node.metadata().labels().end());
  const auto imply = [&](const std::string& name, absl::string_view value) {
    const std::string key = "io.rancher.host." + name;
    if (!value.empty() && Label(node, key) == nullptr) {
      pairs.emplace_back(key, value);
    }
  };
  const k8s::NodeSystemInfo& info = node.status().nodeinfo();
  const std::vector<std::string> kernel =
      absl::StrSplit(info.kernelversion(), absl::ByAnyChar(".-"));
  if (kernel.size() > 1) {
    imply("linux_kernel_version", kernel[0] + "." + kernel[1]);
  }
  if (absl::string_view runtime = info.containerruntimeversion();
      absl::ConsumePrefix(&runtime, "docker://")) {
    const std::vector<std::string> parts = absl::StrSplit(runtime, '.');
    if (parts.size() > 1) imply("docker_version", parts[0] + "." + parts[1]);
  }
  const std::string& provider = node.spec().providerid();
  if (const size_t end = provider.find("://"); end != std::string::npos) {
    imply("provider", provider.substr(0, end));
  }
  for (const std::string level : {"region", "zone"}) {
    const std::string* value = Label(node, "topology.kubernetes.io/" + level);
    if (value == nullptr) {
      value = Label(node, "failure-domain.beta.kubernetes.io/" + level);
    }
    if (value != nullptr) imply(level, *value);
  }
  return pairs;
}

std::vector<std::string> Items(const std::string& list) {
  std::vector<std::string> items = absl::StrSplit(list, ',');
  for (std::string& item : items) absl::StripAsciiWhitespace(&item);
  return items;
}

// `item` is "key=value" or "key". A bare service name is one of `ns`.
bool Has(const Pairs& labels, const std::string& item, const std::string& ns) {
  std::pair<std::string, std::string> wanted =
      absl::StrSplit(item, absl::MaxSplits('=', 1));
  if (absl::EqualsIgnoreCase(wanted.first, kServiceLabel) &&
      !absl::StrContains(wanted.second, '/')) {
    wanted.second = ns + "/" + wanted.second;
  }
  return absl::c_any_of(labels, [&](const auto& label) {
    return absl::EqualsIgnoreCase(label.first, wanted.first) &&
           (!absl::StrContains(item, '=') ||
            absl::EqualsIgnoreCase(label.second, wanted.second));
  });
}

bool Holds(const Scene& scene, const k8s::Node& node, absl::string_view field,
           const std::string& item) {
  const std::string& ns = scene.pod->metadata().namespace_();
  if (field == "host_label") return Has(LabelsOf(node), item, ns);
  return absl::c_any_of(scene.placed, [&](const Placed& other) {
    if (other.node != &node) return false;
    if (field == "container_label") return Has(LabelsOf(*other.pod), item, ns);
    return absl::EqualsIgnoreCase(item, other.pod->metadata().name()) ||
           absl::EqualsIgnoreCase(item, FullName(other.pod->metadata()));
  });
}

bool Admits(const k8s::Node& node, const k8s::Pod& pod) {
  const std::string* list =
      Find(node.metadata().annotations(), "io.rancher.scheduler.require_any");
  if (list == nullptr || IsOwnedBy(pod, "DaemonSet") ||
      pod.metadata().annotations().contains("kubernetes.io/config.mirror")) {
    return true;
  }
  return absl::c_any_of(Items(*list), [&](const std::string& item) {
    return Has(LabelsOf(pod), item, pod.metadata().namespace_());
  });
}

}  // namespace

void JudgeCattle(const Scene& scene, const k8s::Node& node, Verdict& verdict) {
  const k8s::Pod& pod = *scene.pod;
  const auto fail = [&](const char* rule) {
    verdict.reasons.push_back({rule});
  };
  if (!Admits(node, pod)) fail("Cattle");
  const std::string* flag =
      Find(pod.metadata().annotations(), "io.rancher.scheduler.global");
  const bool global = flag != nullptr && *flag == "true";
  if (global && !IsOwnedBy(pod, "DaemonSet")) fail("ValidRules");

  for (const auto& [key, value] : pod.metadata().annotations()) {
    absl::string_view field = key;
    if (!absl::ConsumePrefix(&field, "io.rancher.scheduler.affinity/")) {
      continue;
    }
    const bool negated = absl::ConsumeSuffix(&field, "_ne");
    const bool soft = absl::ConsumeSuffix(&field, "_soft");
    if (field != "host_label" && field != "container_label" &&
        field != "container") {
      fail("ValidRules");
      continue;
    }
    if (global && (soft || field != "host_label")) continue;
    const std::string expanded =
        absl::StrReplaceAll(absl::StrReplaceAll(value, {{"$${", "${"}}),
                            {{"${stack_name}", pod.metadata().namespace_()},
                             {"${service_name}", ServiceOf(pod)}});
    for (const std::string& item : Items(expanded)) {
      if (item.empty() || item[0] == '=') {
        fail("ValidRules");
      } else if (Holds(scene, node, field, item) != negated) {
        continue;
      } else if (soft) {
        verdict.shortfall += kUnmetCost;
      } else {
        fail("Cattle");
      }
    }
  }
}

}  // namespace lodestone::reference
