// The rules of the annotation lodestone.scheduling/rules.

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "codec/decode.h"
#include "lodestone/v1/rules.pb.h"
#include "tests/support/reference/scene.h"

namespace lodestone::reference {
namespace {

// Each Excess() says how far a node is from meeting an entry; zero meets it.

template <typename Entry>
k8s::PodAffinityTerm TermOf(const Entry& entry) {
  k8s::PodAffinityTerm term;
  term.set_topologykey(entry.topologykey());
  *term.mutable_namespaces() = entry.namespaces();
  if (entry.has_labelselector()) {
    *term.mutable_labelselector() = entry.labelselector();
  }
  if (entry.has_namespaceselector()) {
    *term.mutable_namespaceselector() = entry.namespaceselector();
  }
  return term;
}

int64_t Excess(const Scene& scene, const v1::MaxPerDomain& entry,
               const k8s::Node& node) {
  if (Label(node, entry.topologykey()) == nullptr) return 0;
  const k8s::PodAffinityTerm term = TermOf(entry);
  const int self = Selects(*scene.cluster, term, *scene.pod, *scene.pod);
  return std::max<int64_t>(
      0, CountInDomain(scene, term, node) + self - entry.maxpods());
}

int64_t Excess(const Scene& scene, const v1::PodAffinity& entry,
               const k8s::Node& node) {
  if (Label(node, entry.topologykey()) == nullptr) return 1;
  const k8s::PodAffinityTerm term = TermOf(entry);
  if (CountInDomain(scene, term, node) > 0) return 0;
  const bool first = absl::c_none_of(scene.placed, [&](const Placed& other) {
    return Label(*other.node, entry.topologykey()) != nullptr &&
           Selects(*scene.cluster, term, *scene.pod, *other.pod);
  });
  return first && Selects(*scene.cluster, term, *scene.pod, *scene.pod) ? 0 : 1;
}

// Empty if `text` is no version.
std::vector<int64_t> ReadVersion(absl::string_view text) {
  if (const size_t end = text.find("://"); end != absl::string_view::npos) {
    text.remove_prefix(end + 3);
  }
  absl::ConsumePrefix(&text, "v");
  std::vector<int64_t> version;
  for (absl::string_view part : absl::StrSplit(
           text.substr(0, text.find_first_not_of("0123456789.")), '.')) {
    int64_t number = 0;
    if (!absl::SimpleAtoi(part, &number)) break;
    version.push_back(number);
  }
  return version;
}

int64_t Excess(const Scene& /*scene*/, const v1::NodeVersion& entry,
               const k8s::Node& node) {
  const k8s::NodeSystemInfo& info = node.status().nodeinfo();
  const std::string* text = Label(node, entry.key());
  if (entry.field() == "kubeletVersion") text = &info.kubeletversion();
  if (entry.field() == "kernelVersion") text = &info.kernelversion();
  if (entry.field() == "containerRuntimeVersion") {
    text = &info.containerruntimeversion();
  }
  std::vector<int64_t> actual = ReadVersion(text != nullptr ? *text : "");
  if (actual.empty()) return 1;
  const std::vector<int64_t> bound = ReadVersion(entry.value());
  actual.resize(bound.size());
  const std::map<std::string, bool> holds = {{"SemverGt", actual > bound},
                                             {"SemverGe", actual >= bound},
                                             {"SemverEq", actual == bound},
                                             {"SemverLe", actual <= bound},
                                             {"SemverLt", actual < bound}};
  return holds.at(entry.operator_()) ? 0 : 1;
}

int64_t Excess(const Scene& scene, const v1::TopologySpread& entry,
               const k8s::Node& node) {
  Constraint constraint;
  constraint.set_maxskew(entry.maxskew());
  constraint.set_topologykey(entry.topologykey());
  constraint.set_mindomains(entry.mindomains());
  constraint.set_nodeaffinitypolicy(entry.nodeaffinitypolicy());
  constraint.set_nodetaintspolicy(entry.nodetaintspolicy());
  *constraint.mutable_matchlabelkeys() = entry.matchlabelkeys();
  if (entry.has_labelselector()) {
    *constraint.mutable_labelselector() = entry.labelselector();
  }
  return SkewExcess(scene, constraint, {constraint}, node).value_or(1000);
}

bool IsRelaxed(const Scene& scene, const std::string& relax_after) {
  const k8s::ObjectMeta& metadata = scene.pod->metadata();
  absl::Duration wait;
  return metadata.has_creationtimestamp() &&
         absl::ParseDuration(relax_after, &wait) &&
         scene.now >=
             absl::FromUnixSeconds(metadata.creationtimestamp().seconds()) +
                 wait;
}

}  // namespace

void JudgeAnnotation(const Scene& scene, const k8s::Node& node,
                     Verdict& verdict) {
  const std::string* text =
      Find(scene.pod->metadata().annotations(), "lodestone.scheduling/rules");
  if (text == nullptr) return;
  v1::Rules rules;
  if (!DecodeText(*text, rules, UnknownFields::kReject).ok()) {
    verdict.reasons.push_back({"ValidRules"});
    return;
  }
  const auto judge = [&](const char* rule, const auto& entries) {
    for (const auto& entry : entries) {
      const int64_t excess = Excess(scene, entry, node);
      if (IsRelaxed(scene, entry.relaxafter())) {
        verdict.shortfall += excess * kUnmetCost;
      } else if (excess > 0) {
        verdict.reasons.push_back({rule});
      }
    }
  };
  judge("MaxPerDomain", rules.maxperdomain());
  judge("NodeVersion", rules.nodeversions());
  judge("IndependentAffinity", rules.podaffinity());
  judge("RelaxingSpread", rules.topologyspread());
  if (!rules.strictpreferences()) return;
  for (const Preference& preference : Preferences(scene, node)) {
    if (!preference.met) verdict.shortfall += preference.weight;
  }
}

}  // namespace lodestone::reference
