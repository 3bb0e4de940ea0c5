#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/quantity.h"
#include "k8s/cluster.pb.h"
#include "kube/convert.h"
#include "kube/convert_eviction.h"
#include "kube/convert_evidence.h"
#include "kube/convert_parts.h"
#include "model/node.h"

namespace lodestone {
namespace {

void ReadAllocatable(const k8s::NodeStatus& status, Node& node) {
  // The API server's default, for manifests that have not been through it.
  const auto& quantities =
      status.allocatable().empty() ? status.capacity() : status.allocatable();
  for (const auto& [name, quantity] : quantities) {
    const Nanos amount = ParseQuantity(quantity.string()).value_or(0);
    // A request too large to represent is clamped to kMaxAmount, and must not
    // fit.
    const int64_t units = std::min(ToAmount(name, amount), kMaxAmount - 1);
    if (name == "pods") {
      node.max_pods = units;
    } else {
      node.allocatable.Add(Symbol(name), units);
    }
  }
}

void ReadCapacity(const k8s::NodeStatus& status, Node& node) {
  if (status.capacity().empty()) node.capacity = node.allocatable;
  for (const auto& [name, quantity] : status.capacity()) {
    if (name == "pods") continue;
    Symbol resource(name);
    node.capacity.Add(
        resource, ToAmount(name, ParseQuantity(quantity.string()).value_or(0)));
    if (absl::StrContains(name, '/') && node.allocatable.Get(resource) == 0)
      node.unavailable.push_back(std::move(resource));
  }
  std::ranges::sort(node.unavailable, std::less());
}

Interned<std::vector<Image>> ToImages(const k8s::NodeStatus& status) {
  std::vector<Image> images;
  for (const k8s::ContainerImage& image : status.images()) {
    for (const std::string& name : image.names()) {
      images.emplace_back(
          Symbol(name), std::clamp<int64_t>(image.sizebytes(), 0, kMaxAmount));
    }
  }
  if (images.empty()) return {};
  std::stable_sort(
      images.begin(), images.end(),
      [](const Image& a, const Image& b) { return a.first < b.first; });
  images.erase(std::unique(images.begin(), images.end(),
                           [](const Image& a, const Image& b) {
                             return a.first == b.first;
                           }),
               images.end());
  images.shrink_to_fit();
  return Interned<std::vector<Image>>::Of(std::move(images));
}

std::string MajorMinor(absl::string_view text) {
  const std::optional<Version> version = ParseVersion(text);
  if (!version || version->size() < 2) return "";
  // The digits as written: Docker's 19.03 is not 19.3.
  const absl::string_view digits = "0123456789";
  const size_t scheme = text.find("://");
  text.remove_prefix(text.find_first_of(
      digits, scheme == absl::string_view::npos ? 0 : scheme));
  return std::string(
      text.substr(0, text.find_first_not_of(digits, text.find('.') + 1)));
}

Labels ImpliedLabels(const k8s::Node& message, const Node& node) {
  std::vector<Label> implied;
  const auto imply = [&](absl::string_view name, absl::string_view value) {
    const CattleLabel set{.key = Symbol(absl::StrCat("io.rancher.host.", name)),
                          .any_value = true};
    if (!value.empty() && !set.Matches(node.labels)) {
      implied.emplace_back(set.key, Symbol(value));
    }
  };
  imply("linux_kernel_version", MajorMinor(node.kernel_version.view()));
  if (absl::StartsWith(node.runtime_version.view(), "docker://")) {
    imply("docker_version", MajorMinor(node.runtime_version.view()));
  }
  const absl::string_view provider = message.spec().providerid();
  if (const size_t end = provider.find("://"); end != absl::string_view::npos) {
    imply("provider", provider.substr(0, end));
  }
  for (const absl::string_view name : {"region", "zone"}) {
    const Symbol* value =
        node.labels.Find(Symbol(absl::StrCat("topology.kubernetes.io/", name)));
    if (!value) {
      value = node.labels.Find(
          Symbol(absl::StrCat("failure-domain.beta.kubernetes.io/", name)));
    }
    if (value) imply(name, value->view());
  }
  return Labels(std::move(implied));
}

}  // namespace

NodePtr ToNode(const k8s::Node& message) {
  auto node = std::make_shared<Node>();
  ReadIdentity(Kind::kNode, message.metadata(), *node);
  node->labels = Labels::From(message.metadata().labels());
  node->taints = ToTaints(message.spec().taints());
  node->unschedulable = message.spec().unschedulable();
  node->opt_out = OptOutOfNode(message.metadata());
  node->terminating = message.metadata().has_deletiontimestamp();
  node->created = message.metadata().creationtimestamp().seconds();
  for (const k8s::NodeCondition& condition : message.status().conditions()) {
    if (IsTrouble(condition))
      node->troubles.push_back({Symbol(condition.type()),
                                Symbol(condition.reason()),
                                condition.message()});
  }
  ReadAllocatable(message.status(), *node);
  ReadCapacity(message.status(), *node);
  node->machine_owner =
      Symbol(FindAnnotation(message.metadata(), kMachineOwnerAnnotation));
  node->images = ToImages(message.status());
  if (const auto& names = message.status().declaredfeatures(); !names.empty())
    node->declared_features = Interned<std::vector<Symbol>>::Of(
        std::vector<Symbol>(names.begin(), names.end()));

  const k8s::NodeSystemInfo& info = message.status().nodeinfo();
  node->kubelet_version = Symbol(info.kubeletversion());
  node->kernel_version = Symbol(info.kernelversion());
  node->runtime_version = Symbol(info.containerruntimeversion());
  node->implied_labels = ImpliedLabels(message, *node);

  node->require_any = Symbol(absl::StripAsciiWhitespace(
      FindAnnotation(message.metadata(), "io.rancher.scheduler.require_any")));
  for (const absl::string_view item :
       absl::StrSplit(node->require_any.view(), ',')) {
    if (auto label = CattleLabel::Parse(item)) {
      node->required_labels.push_back(*std::move(label));
    }
  }
  return node;
}

Taint ToTaint(const k8s::Taint& taint) {
  return {Symbol(taint.key()), Symbol(taint.value()),
          ParseEffect(taint.effect())};
}

TaintSet ToTaints(const google::protobuf::RepeatedPtrField<k8s::Taint>& given) {
  if (given.empty()) return {};
  std::vector<Taint> taints;
  for (const k8s::Taint& taint : given) taints.push_back(ToTaint(taint));
  return TaintSet::Of(std::move(taints));
}

}  // namespace lodestone
