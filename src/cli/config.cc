#include "cli/config.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/symbol.h"
#include "base/text.h"
#include "base/text_file.h"
#include "codec/decode.h"
#include "codec/json.h"
#include "lodestone/v1/config.pb.h"
#include "model/features.h"
#include "model/labels.h"
#include "model/spread.h"
#include "rules/framework/profile.h"
#include "rules/framework/resource_view.h"

namespace lodestone {
namespace {

using ::lodestone::v1::Configuration;

constexpr absl::string_view kApiVersion = "lodestone.scheduling/v1";
constexpr absl::string_view kKind = "LodestoneConfiguration";
constexpr int64_t kMaxInt = std::numeric_limits<int32_t>::max();

// A place in the file. It knows what the decoded message does not: its line,
// and whether a list is empty or absent.
class Place {
 public:
  explicit Place(JsonValue root) : value_(root), offset_(root.offset()) {}

  Place operator[](absl::string_view key) const {
    return Inner(value_[key],
                 absl::StrCat(path_, path_.empty() ? "" : ".", key));
  }
  std::vector<Place> Elements() const {
    std::vector<Place> elements;
    for (const JsonValue element : value_.Elements()) {
      elements.push_back(
          Inner(element, absl::StrCat(path_, "[", elements.size(), "]")));
    }
    return elements;
  }

  bool given() const { return !value_.is_null(); }
  absl::string_view text() const { return value_.text(); }

  absl::Status Error(absl::string_view cause) const {
    return ErrorAt(offset_, absl::StrCat(path_, ": ", cause));
  }
  absl::Status Blame(const absl::Status& status) const {
    return status.ok() ? status : Error(status.message());
  }
  absl::Status Expect(bool holds, absl::string_view what) const {
    if (holds) return absl::OkStatus();
    return Error(given()
                     ? absl::StrCat("expected ", what, ", got ", Quoted(text()))
                     : absl::StrCat("missing; expected ", what));
  }
  absl::Status ExpectOneOf(
      std::initializer_list<absl::string_view> words) const {
    return Expect(std::find(words.begin(), words.end(), text()) != words.end(),
                  absl::StrJoin(words, " or "));
  }
  absl::Status ExpectRange(int64_t number, int64_t low, int64_t high) const {
    return Expect(given() && number >= low && number <= high,
                  high == kMaxInt ? absl::StrCat(low, " or more")
                                  : absl::StrCat(low, " to ", high));
  }

 private:
  Place Inner(JsonValue value, std::string path) const {
    Place inner(value);
    if (!inner.given()) inner.offset_ = offset_;
    inner.path_ = std::move(path);
    return inner;
  }

  JsonValue value_;
  size_t offset_;
  std::string path_;
};

absl::Status ReadSchedulerNames(const Place& list,
                                std::vector<std::string>& names) {
  if (!list.given()) return absl::OkStatus();
  names.clear();
  for (const Place& name : list.Elements()) {
    RETURN_IF_ERROR(name.Expect(
        !name.text().empty() &&
            std::all_of(
                name.text().begin(), name.text().end(),
                [](char c) { return absl::ascii_isgraph(c) && c != ','; }),
        "one scheduler's name"));
    names.emplace_back(name.text());
  }
  if (!names.empty()) return absl::OkStatus();
  return list.Error("must not be empty; leave it out to serve every scheduler");
}

// `config` is the whole file, or one of its profiles.
absl::Status ReadWeights(const auto& config, const Place& root,
                         Profile& profile) {
  // Sorted, so that the profile and the first error are the same on every run.
  std::vector<std::pair<std::string, int32_t>> scores(config.scores().begin(),
                                                      config.scores().end());
  std::sort(scores.begin(), scores.end());
  for (const auto& [name, weight] : scores) {
    const Place score = root["scores"][name];
    RETURN_IF_ERROR(score.ExpectRange(weight, 0, 1'000'000));
    RETURN_IF_ERROR(score.Blame(profile.SetWeight(name, weight)));
  }
  if (const Place weight = root["hardPodAffinityWeight"]; weight.given()) {
    RETURN_IF_ERROR(weight.ExpectRange(config.hardpodaffinityweight(), 0, 100));
    profile.hard_pod_affinity_weight = config.hardpodaffinityweight();
  }
  return absl::OkStatus();
}

absl::Status AddResourceName(const Place& name, std::vector<Symbol>& names) {
  RETURN_IF_ERROR(name.Expect(IsLabelKey(name.text()), "a resource name"));
  Symbol symbol(name.text());
  if (std::find(names.begin(), names.end(), symbol) != names.end()) {
    return name.Error(absl::StrCat(name.text(), " is listed twice"));
  }
  names.push_back(std::move(symbol));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Place>> ResourceList(const Place& list) {
  std::vector<Place> elements = list.Elements();
  if (list.given() && elements.empty()) {
    return list.Error(
        "must not be empty; to turn the score off, weigh it 0 in scores");
  }
  return elements;
}

absl::Status ReadStrategy(const Configuration::ScoringStrategy& strategy,
                          const Place& place, Profile& profile) {
  if (const Place type = place["type"]; type.given()) {
    RETURN_IF_ERROR(type.ExpectOneOf(
        {"LeastAllocated", "MostAllocated", "LeastFragmented"}));
    using enum Profile::Strategy;
    profile.SetStrategy(type.text() == "MostAllocated"     ? kMostAllocated
                        : type.text() == "LeastFragmented" ? kLeastFragmented
                                                           : kLeastAllocated);
  }
  const bool packs = profile.strategy == Profile::Strategy::kLeastFragmented;
  ASSIGN_OR_RETURN(const std::vector<Place> places,
                   ResourceList(place["resources"]));
  if (!places.empty()) profile.fit_resources.clear();
  std::vector<Symbol> names;
  auto entry = places.begin();
  for (const Configuration::Resource& resource : strategy.resources()) {
    RETURN_IF_ERROR(AddResourceName((*entry)["name"], names));
    RETURN_IF_ERROR((*entry)["name"].Expect(
        !packs || ResourceView(names.back()).extended(),
        "a device such as nvidia.com/gpu, since LeastFragmented counts cpu and "
        "memory by itself"));
    if (resource.has_weight()) {
      RETURN_IF_ERROR(
          (*entry)["weight"].ExpectRange(resource.weight(), 1, 100));
    }
    profile.fit_resources.push_back(
        {names.back(), resource.has_weight() ? resource.weight() : 1});
    ++entry;
  }
  return place["resources"].Expect(
      !profile.fit_resources.empty(),
      "the devices to pack, as in [{name: nvidia.com/gpu}]");
}

absl::Status ReadBalancedResources(const Place& list, Profile& profile) {
  ASSIGN_OR_RETURN(const std::vector<Place> names, ResourceList(list));
  if (!names.empty()) profile.balanced_resources.clear();
  for (const Place& name : names) {
    RETURN_IF_ERROR(AddResourceName(name, profile.balanced_resources));
  }
  return absl::OkStatus();
}

absl::Status ReadPolicy(const Place& policy, bool& honor) {
  if (!policy.given()) return absl::OkStatus();
  honor = policy.text() == "Honor";
  return policy.ExpectOneOf({"Honor", "Ignore"});
}

absl::StatusOr<SpreadConstraint> ReadConstraint(
    const Configuration::DefaultConstraint& given, const Place& place) {
  RETURN_IF_ERROR(place["maxSkew"].ExpectRange(given.maxskew(), 1, kMaxInt));
  RETURN_IF_ERROR(place["topologyKey"].Expect(IsLabelKey(given.topologykey()),
                                              "a label key"));
  RETURN_IF_ERROR(place["whenUnsatisfiable"].ExpectOneOf(
      {"DoNotSchedule", "ScheduleAnyway"}));
  SpreadConstraint constraint{
      .topology_key = Symbol(given.topologykey()),
      .max_skew = given.maxskew(),
      .required = given.whenunsatisfiable() == "DoNotSchedule"};
  if (const Place domains = place["minDomains"]; domains.given()) {
    RETURN_IF_ERROR(domains.ExpectRange(given.mindomains(), 1, kMaxInt));
    if (!constraint.required)
      return domains.Error("needs whenUnsatisfiable: DoNotSchedule");
    constraint.min_domains = given.mindomains();
  }
  RETURN_IF_ERROR(
      ReadPolicy(place["nodeAffinityPolicy"], constraint.honor_node_affinity));
  RETURN_IF_ERROR(
      ReadPolicy(place["nodeTaintsPolicy"], constraint.honor_taints));
  return constraint;
}

absl::Status ReadConstraints(const auto& config, const Place& list,
                             Profile& profile) {
  if (!list.given()) return absl::OkStatus();
  profile.system_default_constraints = false;
  profile.default_constraints.clear();
  auto given = config.defaultconstraints().begin();
  for (const Place& place : list.Elements()) {
    ASSIGN_OR_RETURN(SpreadConstraint constraint,
                     ReadConstraint(*given++, place));
    for (const SpreadConstraint& other : profile.default_constraints) {
      if (other.topology_key == constraint.topology_key &&
          other.required == constraint.required) {
        return place.Error(
            "repeats an earlier topologyKey and whenUnsatisfiable");
      }
    }
    profile.default_constraints.push_back(std::move(constraint));
  }
  return absl::OkStatus();
}

absl::Status ReadScoring(const auto& config, const Place& place,
                         Profile& profile) {
  RETURN_IF_ERROR(ReadStrategy(config.scoringstrategy(),
                               place["scoringStrategy"], profile));
  RETURN_IF_ERROR(ReadWeights(config, place, profile));
  RETURN_IF_ERROR(ReadBalancedResources(place["balancedResources"], profile));
  return ReadConstraints(config, place["defaultConstraints"], profile);
}

absl::Status ReadProfiles(const Configuration& config, const Place& list,
                          EngineOptions& options) {
  auto given = config.profiles().begin();
  for (const Place& place : list.Elements()) {
    const Place name = place["schedulerName"];
    RETURN_IF_ERROR(
        name.Expect(IsDnsSubdomain(name.text()), "a scheduler's name"));
    const auto [entry, is_new] =
        options.profiles.try_emplace(Symbol(name.text()), options.profile);
    if (!is_new)
      return name.Error(absl::StrCat(name.text(), " is listed twice"));
    RETURN_IF_ERROR(ReadScoring(*given++, place, entry->second));
  }
  return absl::OkStatus();
}

absl::Status ReadDuration(const Place& place, absl::Duration& duration) {
  if (!place.given()) return absl::OkStatus();
  return place.Expect(absl::ParseDuration(place.text(), &duration) &&
                          duration >= absl::Seconds(1) &&
                          duration <= absl::Hours(24),
                      "a duration from 1s to 24h, such as 90s or 5m");
}

absl::Status ReadFeatures(const Configuration& config, const Place& root,
                          FeatureOverrides& features) {
  if (const Place place = root["kubernetesVersion"]; place.given()) {
    const std::optional<Version> version = ParseKubernetesVersion(place.text());
    if (!version) return place.Expect(false, "a version such as \"1.36\"");
    features.version = *version;
  }
  // Sorted, so that the first error is the same on every run.
  for (const auto& [name, is_on] : std::map<std::string, bool>(
           config.featuregates().begin(), config.featuregates().end())) {
    const absl::StatusOr<Gate> gate = GateNamed(name);
    RETURN_IF_ERROR(root["featureGates"][name].Blame(gate.status()));
    features.gates[*gate] = is_on;
  }
  return absl::OkStatus();
}

absl::Status Apply(JsonValue document, EngineOptions& options) {
  const Place root(document);
  // First, since another version or kind of file would have other keys.
  RETURN_IF_ERROR(root["apiVersion"].ExpectOneOf({kApiVersion}));
  RETURN_IF_ERROR(root["kind"].ExpectOneOf({kKind}));
  Configuration config;
  RETURN_IF_ERROR(Decode(document, config, UnknownFields::kReject));

  RETURN_IF_ERROR(
      ReadSchedulerNames(root["schedulerNames"], options.scheduler_names));
  if (const Place filters = root["filters"]; filters.given()) {
    RETURN_IF_ERROR(filters.Blame(options.profile.SelectFilters(
        {config.filters().begin(), config.filters().end()})));
  }
  RETURN_IF_ERROR(ReadScoring(config, root, options.profile));
  RETURN_IF_ERROR(ReadProfiles(config, root["profiles"], options));
  RETURN_IF_ERROR(ReadFeatures(config, root, options.features));
  RETURN_IF_ERROR(
      ReadDuration(root["reservationTimeout"], options.reservation_timeout));
  RETURN_IF_ERROR(ReadDuration(root["maxStaleness"], options.max_staleness));
  // With less, a healthy but idle cluster could not be heard from in time.
  return root["maxStaleness"].Expect(options.max_staleness >= absl::Seconds(5),
                                     "a duration of at least 5s");
}

}  // namespace

absl::Status LoadConfig(const std::string& path, EngineOptions& options) {
  EngineOptions changed = options;
  RETURN_IF_ERROR(ReadTextFile(path, [&](absl::string_view text) {
    return ReadDocument(text,
                        [&](JsonValue root) { return Apply(root, changed); });
  }));
  options = std::move(changed);
  return absl::OkStatus();
}

}  // namespace lodestone
