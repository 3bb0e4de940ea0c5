#include "kube/autoscaler_status.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "codec/decode.h"
#include "kube/convert_parts.h"

namespace lodestone {
namespace {

using Group = k8s::AutoscalerStatus::Group;

constexpr absl::string_view kLastUpdatedAnnotation =
    "cluster-autoscaler.kubernetes.io/last-updated";
constexpr absl::string_view kTextHeading = "Cluster-autoscaler status at ";

// The number after the first "NAME=". Zero if there is none.
int32_t NumberAfter(absl::string_view name, absl::string_view line) {
  for (absl::string_view word : absl::StrSplit(line, absl::ByAnyChar(" (),"))) {
    if (int32_t number = 0; absl::ConsumePrefix(&word, name) &&
                            absl::ConsumePrefix(&word, "=") &&
                            absl::SimpleAtoi(word, &number))
      return number;
  }
  return 0;
}

void ReadHealth(absl::string_view value,
                k8s::AutoscalerStatus::Health& health) {
  health.set_status(std::string(value.substr(0, value.find(' '))));
  health.mutable_nodecounts()->set_longunregistered(
      NumberAfter("longUnregistered", value));
  health.set_cloudprovidertarget(NumberAfter("cloudProviderTarget", value));
  health.set_minsize(NumberAfter("minSize", value));
  health.set_maxsize(NumberAfter("maxSize", value));
}

// Its lines are such as "Health:  Healthy (ready=3 ...)", under a group's name.
k8s::AutoscalerStatus ReadStatusText(absl::string_view text) {
  k8s::AutoscalerStatus status;
  status.set_autoscalerstatus("Running");
  Group* group = status.mutable_clusterwide();
  absl::string_view section;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    line = absl::StripAsciiWhitespace(line);
    if (absl::ConsumePrefix(&line, kTextHeading)) {
      status.set_time(std::string(absl::StripSuffix(line, ":")));
      continue;
    }
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(line, absl::MaxSplits(':', 1));
    const absl::string_view key = parts.first;
    const absl::string_view value = absl::StripAsciiWhitespace(parts.second);
    if (key == "Initializing") status.set_autoscalerstatus("Initializing");
    if (key == "Name")
      (group = status.add_nodegroups())->set_name(std::string(value));
    if (key == "Health") ReadHealth(value, *group->mutable_health());
    if (key == "ScaleUp")
      group->mutable_scaleup()->set_status(
          std::string(value.substr(0, value.find(' '))));
    if (key == "LastTransitionTime" && section == "ScaleUp" &&
        ParseGoTime(value) > 0)
      group->mutable_scaleup()->mutable_lasttransitiontime()->set_seconds(
          ParseGoTime(value));
    if (!absl::StartsWith(key, "Last")) section = key;
  }
  return status;
}

}  // namespace

k8s::AutoscalerStatus ReadAutoscalerStatus(const k8s::ConfigMap& map) {
  const auto text = map.data().find(kAutoscalerStatusKey);
  k8s::AutoscalerStatus status;
  if (text == map.data().end()) return status;
  if (absl::StartsWith(absl::StripLeadingAsciiWhitespace(text->second),
                       kTextHeading)) {
    status = ReadStatusText(text->second);
  } else if (!DecodeText(text->second, status).ok()) {
    status.Clear();
  } else if (!status.has_autoscalerstatus() && !status.nodegroups().empty()) {
    status.set_autoscalerstatus("Running");
  }
  if (const absl::string_view updated =
          FindAnnotation(map.metadata(), kLastUpdatedAnnotation);
      !updated.empty())
    status.set_time(std::string(updated));
  return status;
}

int64_t ParseGoTime(absl::string_view text) {
  std::vector<absl::string_view> words = absl::StrSplit(text, ' ');
  words.resize(3);
  absl::Time time;
  return absl::ParseTime("%Y-%m-%d %H:%M:%E*S %z", absl::StrJoin(words, " "),
                         &time, nullptr)
             ? absl::ToUnixSeconds(time)
             : 0;
}

}  // namespace lodestone
