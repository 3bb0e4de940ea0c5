#include "cli/config.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "base/text_file.h"

namespace lodestone {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Loads `text` from a file whose name ends in "f".
absl::Status Load(absl::string_view text, EngineOptions& options) {
  const std::string path =
      absl::StrCat(::testing::TempDir(), "config-", getpid(), "-f");
  std::ofstream(path) << text;
  const absl::Cleanup remove = [&] { unlink(path.c_str()); };
  return LoadConfig(path, options);
}

// `keys` start on line 3.
absl::Status Parse(const std::string& keys, EngineOptions& options) {
  return Load(
      "apiVersion: lodestone.scheduling/v1\nkind: LodestoneConfiguration\n" +
          keys,
      options);
}

TEST(ConfigTest, AppliesEveryKey) {
  EngineOptions options;
  ASSERT_EQ(Parse(R"(
schedulerNames: [a, b]
scores: {ImageLocality: 0, TaintToleration: 77}
scoringStrategy: {type: MostAllocated, resources: [{name: nvidia.com/gpu, weight: 5}, {name: cpu}]}
balancedResources: [cpu, ephemeral-storage]
hardPodAffinityWeight: 0
defaultConstraints:
- {maxSkew: 2, topologyKey: rack, whenUnsatisfiable: DoNotSchedule, minDomains: 3, nodeAffinityPolicy: Ignore, nodeTaintsPolicy: Honor}
reservationTimeout: 1m30s
maxStaleness: 5s
)",
                  options),
            absl::OkStatus());
  using ::testing::FieldsAre;
  const Profile& profile = options.profile;
  EXPECT_THAT(options.scheduler_names, ElementsAre("a", "b"));
  EXPECT_EQ(profile.scores.size(), Profile::Default().scores.size() - 1);
  EXPECT_THAT(profile.scores, testing::Contains(FieldsAre(testing::_, 77)));
  EXPECT_EQ(profile.strategy, Profile::Strategy::kMostAllocated);
  EXPECT_THAT(profile.fit_resources,
              ElementsAre(FieldsAre(Symbol("nvidia.com/gpu"), 5),
                          FieldsAre(Symbol("cpu"), 1)));
  EXPECT_THAT(profile.balanced_resources,
              ElementsAre(Symbol("cpu"), Symbol("ephemeral-storage")));
  EXPECT_EQ(profile.hard_pod_affinity_weight, 0);
  EXPECT_THAT(profile.default_constraints,
              ElementsAre(FieldsAre(SelectorRef(), Symbol("rack"), 2, true, 3,
                                    false, true, false)));
  EXPECT_EQ(options.reservation_timeout, absl::Seconds(90));
  EXPECT_EQ(options.max_staleness, absl::Seconds(5));
}

TEST(ConfigTest, AnEmptyListDiffersFromAnAbsentOne) {
  EngineOptions absent;
  ASSERT_EQ(Parse("filters:\n", absent), absl::OkStatus());
  EXPECT_EQ(absent.profile.filters, Profile::Default().filters);
  EXPECT_TRUE(absent.profile.system_default_constraints);

  EngineOptions empty;
  ASSERT_EQ(Parse("filters: []\ndefaultConstraints: []", empty),
            absl::OkStatus());
  EXPECT_LT(empty.profile.filters.size(), absent.profile.filters.size());
  EXPECT_FALSE(empty.profile.system_default_constraints);
  EXPECT_TRUE(empty.profile.default_constraints.empty());
}

TEST(ConfigTest, RefusesWhatIsWrongByNameAndChangesNothing) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"filter: []", "f:3: filter: unknown field (known: apiVersion, "},
      {"filters: [NodeAfinity]", "NodeAfinity"},
      {"scores: {Nope: 1}", "f:3: scores.Nope: "},
      {"scores: {ImageLocality: -1}",
       "scores.ImageLocality: expected 0 to 1000000"},
      {"scores: {ImageLocality: }", "ImageLocality: expected an integer"},
      {"schedulerNames: []", "schedulerNames: must not be empty"},
      {"schedulerNames: ['a, b']",
       "schedulerNames[0]: expected one scheduler's name"},
      {"scoringStrategy: {type: Packed}",
       "scoringStrategy.type: expected LeastAllocated or MostAllocated"},
      {"scoringStrategy: {type: LeastFragmented}",
       "scoringStrategy.resources: missing; expected the devices to pack"},
      {"scoringStrategy: {type: LeastFragmented, resources: [{name: cpu}]}",
       "resources[0].name: expected a device"},
      {"scoringStrategy: {resources: [{name: cpu, weight: 101}]}",
       "resources[0].weight: expected 1 to 100"},
      {"balancedResources: [cpu, cpu]",
       "balancedResources[1]: cpu is listed twice"},
      {"balancedResources: []", "balancedResources: must not be empty"},
      {"hardPodAffinityWeight: 101",
       "hardPodAffinityWeight: expected 0 to 100"},
      {"defaultConstraints:\n- {topologyKey: a}",
       "f:4: defaultConstraints[0].maxSkew: missing"},
      {"defaultConstraints: [{maxSkew: 1, topologyKey: a, whenUnsatisfiable: "
       "ScheduleAnyway, minDomains: 2}]",
       "minDomains: needs whenUnsatisfiable: DoNotSchedule"},
      {"defaultConstraints: [&a {maxSkew: 1, topologyKey: a, "
       "whenUnsatisfiable: ScheduleAnyway}, *a]",
       "defaultConstraints[1]: repeats"},
      {"maxStaleness: 180", "maxStaleness: expected a duration"},
      {"reservationTimeout: 0s", "reservationTimeout: expected a duration"},
  };
  for (const auto& [keys, error] : cases) {
    EngineOptions options;
    EXPECT_THAT(Parse(keys, options).ToString(), HasSubstr(error));
    EXPECT_EQ(options.reservation_timeout, EngineOptions().reservation_timeout);
  }
}

TEST(ConfigTest, RefusesAnotherVersionBeforeLookingAtItsKeys) {
  EngineOptions options;
  EXPECT_THAT(
      Load(R"({"apiVersion": "lodestone.scheduling/v2", "new": 1})", options)
          .ToString(),
      ::testing::EndsWith(
          R"(f:1: apiVersion: expected lodestone.scheduling/v1, got "lodestone.scheduling/v2")"));
  EXPECT_THAT(Load("", options).ToString(), HasSubstr("apiVersion: missing"));
}

TEST(ConfigTest, TheManualsExampleIsValid) {
  const auto check = [](absl::string_view page) {
    page.remove_prefix(page.find("```yaml") + 7);
    EngineOptions options;
    return Load(page.substr(0, page.find("```")), options);
  };
  EXPECT_EQ(ReadTextFile("docs/configuration.md", check), absl::OkStatus());
}

}  // namespace
}  // namespace lodestone
