// The engine's answers as people see them. Unless the screen is wide, their
// length does not grow with the cluster's size.

#ifndef LODESTONE_CLI_OUTPUT_VIEWS_H_
#define LODESTONE_CLI_OUTPUT_VIEWS_H_

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "cli/output/screen.h"
#include "insight/outcome.h"
#include "lodestone/v1/insight.pb.h"

namespace lodestone {

template <typename T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

// Each sentence of `not_judged`, with the name that waives it.
Repeated<std::string> NotJudgedOf(const auto& answer) {
  Repeated<std::string> lines = answer.not_judged();
  for (int i = 0; i < std::min(lines.size(), answer.not_judged_checks_size());
       ++i)
    absl::StrAppend(&lines[i], " (--allow ", answer.not_judged_checks(i), ")");
  return lines;
}

// What is not judged of several workloads alike. It is shown once, after them.
class SharedSentences {
 public:
  SharedSentences() = default;
  // Each of `answers` has the field `not_judged`.
  explicit SharedSentences(const auto& answers) {
    for (const auto& answer : answers) Add(NotJudgedOf(answer));
  }

  void Add(const Repeated<std::string>& sentences);
  Repeated<std::string> Without(const Repeated<std::string>& sentences) const;
  void Show(Screen& screen) const;

 private:
  std::map<std::string, int> counts_;
};

// `node` is the one that was asked about, or empty.
void ShowExplanation(const v1::ExplainResponse& answer, absl::string_view node,
                     const SharedSentences& shared, Screen& screen);
// A line for each of `answers`: the first explain `groups` of pods, and the
// rest workloads.
void ShowPending(const Repeated<v1::ExplainResponse::Replicas>& groups,
                 const Repeated<v1::ExplainResponse>& answers, Screen& screen);
void ShowSimulation(const v1::SimulateRequest& request,
                    const v1::SimulateResponse& answer, Screen& screen);
// `scope` is such as "in the cluster".
void ShowAudit(const v1::AuditResponse& answer, absl::string_view scope,
               Screen& screen);
void ShowMoves(const v1::RebalanceResponse& answer, absl::string_view scope,
               Screen& screen);

// The parts that those share.

// The nodes that a search found to add or to remove.
void ShowGrowth(const v1::SimulateResponse& answer, Screen& screen);
void ShowScaleUp(const Repeated<v1::SimulateResponse::NewNodes>& added,
                 Screen& screen);
void ShowReplacement(const v1::SimulateResponse& answer, int surge,
                     Screen& screen);
void ShowShrinking(const v1::SimulateResponse& answer, Screen& screen);
void ShowPendingPods(const Repeated<v1::SimulateResponse::PendingPod>& pods,
                     Screen& screen);
void ShowOutages(absl::string_view key,
                 const Repeated<v1::SimulateResponse::Outage>& outages,
                 Screen& screen);
// Tells the pods that a volume ties to lost nodes from those that a fix saves.
void ShowRemedies(
    const std::vector<const v1::SimulateResponse::Outage::Loss*>& losses,
    Screen& screen);

// A column's title for a node label: "topology.kubernetes.io/zone" gives
// "ZONE".
std::string TitleOfKey(absl::string_view key);
// "fits nowhere: 2 Insufficient cpu".
Cell FitsNowhere(absl::string_view why_not);

Tone ToneOf(Verdict verdict);

// How many of a workload's pods fit, and how far its rollout gets.
void ShowWorkload(const v1::SimulateResponse::Result& result, Screen& screen);
// "on n1 by preempting shop/a".
std::string DescribePlacement(const v1::SimulateResponse::Placement& placement,
                              const Screen& screen);
// Whether the headline has these words of another component's already.
bool Quotes(const v1::Summary& summary, absl::string_view words);
// With what the autoscalers will do.
std::string HeadlineOf(const v1::Summary& summary);
void ShowPools(const v1::Summary& summary, Screen& screen);
void ShowEvents(const v1::ExplainResponse& answer, Screen& screen);
void ShowFixes(const Repeated<v1::Summary::Fix>& fixes, Screen& screen);
// The obstacles and causes of a pod that gets no node, and the fixes.
void ShowWhyNot(const v1::SimulateResponse::Result& result, Screen& screen);
// "4 Insufficient cpu; 1 had untolerated taint", cut short if it is long.
std::string CausesInBrief(const v1::Summary& summary, const Screen& screen);
void ShowFindings(const Repeated<v1::Finding>& findings, Screen& screen);
void ShowNotes(const Repeated<std::string>& notes, Screen& screen);
void ShowNotJudged(const Repeated<std::string>& sentences, Screen& screen);
// Says that `count` of something were left out, if any were.
void ShowOmitted(size_t count, absl::string_view noun, Screen& screen);

}  // namespace lodestone

#endif  // LODESTONE_CLI_OUTPUT_VIEWS_H_
