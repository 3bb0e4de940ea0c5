// Other components' Events and pools, and the fixes.

#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "base/counts.h"
#include "base/text.h"
#include "cli/output/views.h"

namespace lodestone {
namespace {

constexpr size_t kMaxEventRows = 5;
constexpr size_t kMaxPoolRows = 6;

// What comes of the fix, in a few words.
std::string EffectOf(const v1::Summary::Fix& fix) {
  if (fix.pod_count() == 2 && fix.placed_count() == 2) return "both pods";
  if (fix.pod_count() > 1 && fix.has_placed_count())
    return absl::StrCat(fix.placed_count() == fix.pod_count()
                            ? "all"
                            : Grouped(fix.placed_count()) + " of",
                        " ", Several(fix.pod_count(), "pod"));
  if (fix.node_name().empty()) return "the rollout";
  const std::string where = fix.feasible_count() == 1
                                ? fix.node_name()
                                : Several(fix.feasible_count(), "node");
  return absl::StrCat(fix.pod_count() > 1 ? "this one pod, " : "", "on ",
                      where);
}

}  // namespace

bool Quotes(const v1::Summary& summary, absl::string_view words) {
  return !words.empty() &&
         absl::StrContains(HeadlineOf(summary), Excerpt(words));
}

std::string HeadlineOf(const v1::Summary& summary) {
  return absl::StrCat(
      summary.headline(),
      summary.headline().empty() || summary.scale_up().empty() ? "" : " ",
      summary.scale_up());
}

void ShowPools(const v1::Summary& summary, Screen& screen) {
  if (summary.pools().empty() ||
      (summary.pools_size() == 1 && Quotes(summary, summary.pools(0).why())))
    return;
  std::vector<Row> rows;
  for (const v1::Summary::Pool& pool : summary.pools())
    rows.push_back({{pool.name()},
                    {pool.outcome(),
                     pool.outcome() == "helps" ? Tone::kGood : Tone::kPlain},
                    {pool.why()}});
  rows.resize(screen.Shown(rows.size(), kMaxPoolRows));
  screen.Gap();
  screen.Line("The autoscaler's pools:");
  screen.Table(rows);
  ShowOmitted(summary.pools_size() - rows.size(), "pool", screen);
}

void ShowEvents(const v1::ExplainResponse& answer, Screen& screen) {
  std::vector<Row> rows;
  for (const v1::ExplainResponse::Event& event : answer.events()) {
    const bool is_own = event.object() == "Pod " + answer.pod();
    rows.push_back(
        {{Roughly(absl::Seconds(event.age_seconds())), Tone::kFaint},
         {event.source(), Tone::kFaint},
         {event.reason(),
          event.type() == "Warning" ? Tone::kWarning : Tone::kPlain},
         {absl::StrCat(
             is_own ? "" : event.object() + ": ",
             Quotes(answer.summary(), event.message()) && !screen.wide()
                 ? "as above"
                 : event.message(),
             event.count() > 1
                 ? absl::StrCat(" (", Several(event.count(), "time"), ")")
                 : "")}});
  }
  if (rows.empty()) return;
  const size_t count = rows.size();
  rows.resize(screen.Shown(count, kMaxEventRows));
  screen.Gap();
  screen.Line("Events, the latest first:");
  screen.Table(rows);
  ShowOmitted(count - rows.size(), "Event", screen);
}

void ShowFixes(const Repeated<v1::Summary::Fix>& fixes, Screen& screen) {
  std::vector<Row> rows;
  int tried = 0;
  for (const v1::Summary::Fix& fix : fixes) {
    // Lodestone has only another component's word for this one.
    if (fix.node_name().empty() && fix.sort() == "wait") {
      screen.Gap();
      screen.Line(absl::StrCat("Help may be on its way: ", fix.changes(0), "."),
                  Tone::kGood);
      continue;
    }
    ++tried;
    for (int i = 0; i < fix.changes_size(); ++i)
      rows.push_back({{i == 0 ? EffectOf(fix) : "", Tone::kGood},
                      {(i == 0 ? "" : "and ") + fix.changes(i)}});
  }
  if (tried == 0) return;
  screen.Gap();
  screen.Line(tried == 1 ? "This was tried, and lets it fit:"
                         : "Each of these was tried, and lets it fit:");
  screen.Table(rows);
}

}  // namespace lodestone
