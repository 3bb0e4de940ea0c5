#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/counts.h"
#include "cli/output/views.h"

namespace lodestone {
namespace {

constexpr size_t kMaxFindings = 6;

bool IsViolation(const v1::Finding& finding) {
  return finding.severity() == "violation";
}

// Each such pod or template has to be corrected, so none is left out.
bool HasInvalidRules(const v1::Finding& finding) {
  return finding.check() == "InvalidRules";
}

// "3 pods and the template".
std::string WhereItIs(const v1::Finding& finding) {
  std::string pods = Several(finding.pod_count(), "pod");
  if (!finding.in_template()) return pods;
  return finding.pod_count() == 0 ? "the template" : pods + " and the template";
}

void AddRows(const v1::Finding& finding, bool every_example,
             std::vector<Row>& rows) {
  rows.push_back(
      {{finding.severity(), IsViolation(finding) ? Tone::kBad : Tone::kWarning},
       {absl::StrCat(finding.subject(), " (", finding.check(), ", ",
                     WhereItIs(finding), ")"),
        Tone::kStrong}});
  rows.push_back({{}, {finding.message()}});
  if (HasInvalidRules(finding)) {
    if (finding.pod_count() > 0)
      rows.push_back({{}, {absl::StrJoin(finding.pods(), ", "), Tone::kFaint}});
    return;
  }
  for (const v1::Finding::Example& example : finding.examples()) {
    if (example.detail().empty() && !every_example) break;
    rows.push_back(
        {{},
         {absl::StrCat(example.pod(), example.node_name().empty() ? "" : " on ",
                       example.node_name(),
                       example.detail().empty() ? "" : ": ", example.detail()),
          Tone::kFaint}});
    if (!every_example) break;
  }
}

}  // namespace

void ShowFindings(const Repeated<v1::Finding>& findings, Screen& screen) {
  const size_t shown = screen.Shown(findings.size(), kMaxFindings);
  std::vector<Row> rows;
  std::map<std::string, int> others;
  for (size_t i = 0; const v1::Finding& finding : findings) {
    if (i++ < shown || HasInvalidRules(finding)) {
      AddRows(finding, screen.wide(), rows);
    } else {
      ++others[finding.check()];
    }
  }
  screen.Gap();
  screen.Table(rows);
  if (others.empty()) return;
  const auto counted = [](std::string* out, const auto& entry) {
    absl::StrAppend(out, Grouped(entry.second), " more of ", entry.first);
  };
  screen.Line(absl::StrCat("and ", absl::StrJoin(others, ", ", counted),
                           "; see -o wide"),
              Tone::kFaint, 2);
}

void ShowAudit(const v1::AuditResponse& answer, absl::string_view scope,
               Screen& screen) {
  if (answer.pod_count() == 0 && answer.findings().empty()) {
    screen.Line(absl::StrCat("There is no pod ", scope, "."));
    ShowNotes(answer.notes(), screen);
    return;
  }
  const int64_t violations =
      std::ranges::count_if(answer.findings(), IsViolation);
  const int64_t warnings = answer.findings_size() - violations;
  std::vector<std::string> counts;
  if (violations > 0) counts.push_back(Several(violations, "violation"));
  if (warnings > 0) counts.push_back(Several(warnings, "warning"));
  screen.Line(
      absl::StrCat(
          "Checked ", Several(answer.pod_count(), "pod"), " ", scope, ": ",
          counts.empty() ? "nothing is wrong" : absl::StrJoin(counts, " and "),
          "."),
      ToneOf(VerdictNamed(answer.verdict())));
  ShowFindings(answer.findings(), screen);
  ShowNotes(answer.notes(), screen);
}

}  // namespace lodestone
