#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/counts.h"
#include "cli/output/views.h"
#include "insight/outcome.h"

namespace lodestone {
namespace {

constexpr size_t kMaxPending = 15;

bool Fails(const v1::ExplainResponse& answer) {
  return VerdictNamed(answer.verdict()) == Verdict::kFail;
}

Row PendingRow(const v1::ExplainResponse& answer, int count,
               const Screen& screen) {
  const v1::Summary& summary = answer.summary();
  const Cell pod = {answer.has_workload()
                        ? absl::StrCat(answer.workload().kind(), " ",
                                       answer.workload().name())
                        : SomeOf({answer.pod()}, count)};
  const std::string nodes = Several(summary.feasible_count(), "node");
  if (!summary.obstacles().empty())
    return {
        pod,
        {answer.node_name().empty() ? "blocked" : "on " + answer.node_name(),
         Tone::kBad},
        {summary.obstacles(0)}};
  if (!answer.not_judged().empty() && !Fails(answer))
    return {
        pod,
        {"perhaps", Tone::kWarning},
        {summary.scale_up().empty() ? "Not judged: " + NotJudgedOf(answer)[0]
                                    : HeadlineOf(summary)}};
  if (OutcomeNamed(answer.outcome()) == Outcome::kFitsAfterScaleUp)
    return {pod, {"after scale-up", Tone::kWarning}, {HeadlineOf(summary)}};
  if (summary.has_eventually())
    return {pod,
            {"later", Tone::kWarning},
            {DescribePlacement(summary.eventually(), screen)}};
  if (summary.feasible_count() > 0)
    return {pod, {nodes, Tone::kGood}, {CausesInBrief(summary, screen)}};
  return {pod,
          {"nowhere", Tone::kBad},
          {absl::StrCat(HeadlineOf(summary), " (",
                        CausesInBrief(summary, screen), ")")}};
}

}  // namespace

void ShowPending(const Repeated<v1::ExplainResponse::Replicas>& groups,
                 const Repeated<v1::ExplainResponse>& answers, Screen& screen) {
  std::map<std::string, int> counts;
  for (const auto& group : groups) counts[group.pod()] = group.count();
  std::vector<const v1::ExplainResponse*> order(answers.pointer_begin(),
                                                answers.pointer_end());
  std::ranges::stable_sort(order, {}, [&](const v1::ExplainResponse* answer) {
    return std::pair(!Fails(*answer), -counts[answer->pod()]);
  });
  order.resize(screen.Shown(order.size(), kMaxPending));

  std::vector<Row> rows = {Header({"POD", "FITS", "CAUSE"})};
  for (const v1::ExplainResponse* answer : order) {
    rows.push_back(PendingRow(*answer, counts[answer->pod()], screen));
  }
  screen.Gap();
  screen.Table(rows);
  ShowOmitted(answers.size() - order.size(), "workload", screen);
  screen.Gap();
  screen.Line("Name a pod or a workload for its details and fixes.",
              Tone::kFaint);
}

}  // namespace lodestone
