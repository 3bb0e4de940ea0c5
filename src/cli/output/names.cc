#include "cli/output/names.h"

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "model/kind.h"

namespace lodestone {
namespace {

constexpr auto kShortNames = std::to_array<std::pair<Kind, absl::string_view>>(
    {{Kind::kPod, "po"},
     {Kind::kDeployment, "deploy"},
     {Kind::kReplicaSet, "rs"},
     {Kind::kReplicationController, "rc"},
     {Kind::kStatefulSet, "sts"},
     {Kind::kDaemonSet, "ds"},
     {Kind::kJob, "job"},
     {Kind::kCronJob, "cj"}});

// ".apps", or empty for the core group.
std::string GroupSuffix(Kind kind) {
  const absl::string_view version = InfoOf(kind).api_version;
  const size_t slash = version.find('/');
  return slash == absl::string_view::npos
             ? ""
             : absl::StrCat(".", version.substr(0, slash));
}

// `full_name` is "namespace/name".
std::string NameAsInKubectl(absl::string_view kind,
                            absl::string_view full_name) {
  const std::optional<Kind> known = KindNamed(kind);
  return absl::StrCat(absl::AsciiStrToLower(kind),
                      known ? GroupSuffix(*known) : "", "/",
                      full_name.substr(full_name.find('/') + 1));
}

}  // namespace

std::optional<Kind> KindOfWord(absl::string_view word) {
  const std::string lower = absl::AsciiStrToLower(word);
  for (const auto& [kind, short_name] : kShortNames) {
    const absl::string_view bare =
        absl::StripSuffix(absl::StripSuffix(lower, GroupSuffix(kind)), ".v1");
    if (bare == short_name || bare == InfoOf(kind).resource ||
        absl::EqualsIgnoreCase(bare, InfoOf(kind).name))
      return kind;
  }
  return std::nullopt;
}

std::vector<std::string> NamesIn(const v1::ExplainResponse& answer) {
  return {answer.has_workload() ? NameAsInKubectl(answer.workload().kind(),
                                                  answer.workload().name())
                                : NameAsInKubectl("Pod", answer.pod())};
}

std::vector<std::string> NamesIn(const v1::Explanations& answers) {
  std::vector<std::string> names;
  for (const auto& group : answers.pending()) {
    for (const std::string& pod : group.names())
      names.push_back(NameAsInKubectl("Pod", pod));
  }
  for (int i = answers.pending_size(); i < answers.items_size(); ++i)
    names.push_back(NamesIn(answers.items(i)).front());
  return names;
}

std::vector<std::string> NamesIn(const v1::SimulateResponse& answer) {
  std::vector<std::string> names;
  for (const std::string& node : answer.removable_nodes())
    names.push_back("node/" + node);
  if (answer.has_removable_at_most()) return names;
  for (const auto& eviction : answer.evictions())
    names.push_back(NameAsInKubectl("Pod", eviction.pod()));
  for (const auto& result : answer.results())
    names.push_back(NameAsInKubectl(result.kind(), result.name()));
  return names;
}

std::vector<std::string> NamesIn(const v1::AuditResponse& answer) {
  std::vector<std::string> names;
  std::set<absl::string_view> seen;
  for (const v1::Finding& finding : answer.findings()) {
    const std::pair<absl::string_view, absl::string_view> subject =
        absl::StrSplit(finding.subject(), ' ');
    if (seen.insert(finding.subject()).second)
      names.push_back(NameAsInKubectl(subject.first, subject.second));
  }
  return names;
}

std::vector<std::string> NamesIn(const v1::RebalanceResponse& answer) {
  std::vector<std::string> names;
  for (const auto& move : answer.moves())
    names.push_back(NameAsInKubectl("Pod", move.pod()));
  return names;
}

}  // namespace lodestone
