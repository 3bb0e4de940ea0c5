#include <algorithm>
#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "base/counts.h"
#include "cli/output/views.h"

namespace lodestone {
namespace {

using Cause = v1::Summary::Cause;

constexpr size_t kMaxCauses = 5;
// Lines for all the causes' examples, though each cause has at least one.
constexpr size_t kExampleLines = 9;

constexpr size_t kMaxNamesWidth = 24;
constexpr size_t kMaxBriefCauses = 2;
constexpr size_t kMaxVictims = 3;

std::string WithoutSubject(absl::string_view message) {
  return std::string(absl::StripPrefix(message, "node(s) "));
}

std::string NodeNamesOf(const Cause::Example& example) {
  std::vector<std::string> names(example.node_names().begin(),
                                 example.node_names().end());
  while (names.size() > 1 &&
         SomeOf(names, example.node_count()).size() > kMaxNamesWidth) {
    names.pop_back();
  }
  return SomeOf(names, example.node_count());
}

void ShowCause(const Cause& cause, size_t examples, size_t count_width,
               Screen& screen) {
  std::string count = Grouped(cause.node_count());
  count.insert(0, count_width - count.size(), ' ');
  std::string title =
      absl::StrCat(WithoutSubject(cause.message()), " (", cause.rule());
  if (cause.sole_count() > 0 && cause.sole_count() < cause.node_count()) {
    absl::StrAppend(&title, "; the only cause on ",
                    Grouped(cause.sole_count()));
  }
  screen.Table({{{count, Tone::kStrong}, {title + ")", Tone::kStrong}}});
  std::vector<Row> rows;
  for (const Cause::Example& example : cause.examples()) {
    if (rows.size() == examples || example.detail().empty()) break;
    rows.push_back({{NodeNamesOf(example), Tone::kFaint}, {example.detail()}});
  }
  screen.Table(rows, count_width + 4);
}

void ShowCauses(const v1::Summary& summary, size_t example_lines,
                Screen& screen) {
  const Repeated<Cause>& causes = summary.causes();
  if (causes.empty()) return;
  screen.Gap();
  const bool overlap = std::ranges::any_of(causes, [](const Cause& cause) {
    return cause.sole_count() < cause.node_count();
  });
  screen.Line(
      absl::StrCat(summary.feasible_count() > 0 ? "The other nodes" : "Nodes",
                   " by cause", overlap ? " (some have several):" : ":"));
  const size_t shown = screen.Shown(causes.size(), kMaxCauses);
  const size_t examples =
      screen.wide() ? SIZE_MAX : std::max<size_t>(example_lines / shown, 1);
  size_t count_width = 0;
  for (const Cause& cause : causes) {
    count_width = std::max(count_width, Grouped(cause.node_count()).size());
  }
  std::set<std::string> other_rules;
  for (size_t i = 0; const Cause& cause : causes) {
    if (i++ < shown) {
      ShowCause(cause, examples, count_width, screen);
    } else {
      other_rules.insert(cause.rule());
    }
  }
  if (other_rules.empty()) return;
  screen.Line(
      absl::StrCat("and ", Several(causes.size() - shown, "rarer cause"),
                   " from ", absl::StrJoin(other_rules, ", "), "; see -o wide"),
      Tone::kFaint, 2);
}

// A column for each of the best nodes, and a row for each rule that scores.
void ShowScores(const Repeated<v1::NodeVerdict>& best, Screen& screen) {
  std::set<std::string> rules;
  bool falls_short = false;
  for (const v1::NodeVerdict& node : best) {
    falls_short |= node.shortfall() != 0;
    for (const auto& [rule, score] : node.scores()) {
      if (score != 0 || screen.wide()) rules.insert(rule);
    }
  }
  std::vector<Row> rows;
  const auto add = [&](const Cell& title, auto cell_of) {
    Row& row = rows.emplace_back(Row{title});
    for (const v1::NodeVerdict& node : best) row.push_back(cell_of(node));
  };
  add({"SCORE", Tone::kFaint}, [](const v1::NodeVerdict& node) {
    return Cell{.text = node.name(), .tone = Tone::kStrong, .number = true};
  });
  for (const std::string& rule : rules) {
    add({rule}, [&](const v1::NodeVerdict& node) {
      const auto score = node.scores().find(rule);
      return Number(score == node.scores().end() ? 0 : score->second);
    });
  }
  add({"total", Tone::kStrong}, [](const v1::NodeVerdict& node) {
    return Number(node.total(), Tone::kStrong);
  });
  if (falls_short) {
    add({"strict shortfall (lowest wins)"},
        [](const v1::NodeVerdict& node) { return Number(node.shortfall()); });
  }
  screen.Gap();
  screen.Table(rows);
}

void ShowEveryNode(const Repeated<v1::NodeVerdict>& nodes, Screen& screen) {
  if (nodes.empty()) return;
  std::vector<Row> rows = {Header({"NODE", "VERDICT", "DETAIL"})};
  for (const v1::NodeVerdict& node : nodes) {
    if (node.feasible()) {
      rows.push_back({{node.name()},
                      {"fits", Tone::kGood},
                      {absl::StrCat("scores ", Grouped(node.total()))}});
    }
    for (const v1::NodeVerdict::Reason& reason : node.reasons()) {
      rows.push_back(
          {{node.name()},
           {reason.rule(), Tone::kBad},
           {reason.detail().empty() ? reason.message() : reason.detail()}});
    }
  }
  screen.Gap();
  screen.Table(rows);
}

// A pod that is never created is held against no node.
bool WasJudged(const v1::Summary& summary) {
  return summary.feasible_count() > 0 || !summary.causes().empty();
}

void ShowCausesAndFixes(const v1::Summary& summary, Screen& screen) {
  ShowPools(summary, screen);
  if (summary.feasible_count() == 0) ShowCauses(summary, kExampleLines, screen);
  ShowFixes(summary.fixes(), screen);
  if (summary.fixes().empty() && summary.feasible_count() == 0 &&
      WasJudged(summary) && !summary.has_eventually()) {
    screen.Gap();
    screen.Line("No small and safe change was found that lets it fit.");
  }
}

// The first obstacle is the headline.
void ShowHints(const v1::Summary& summary, Screen& screen) {
  for (int i = 1; i < summary.obstacles_size(); ++i)
    screen.Line(summary.obstacles(i), Tone::kStrong, 2);
  for (const std::string& hint : summary.hints())
    screen.Line(hint, Tone::kPlain, 2);
}

std::string WhereItFits(const v1::Summary& summary) {
  const int fitting = summary.feasible_count();
  std::string text =
      absl::StrCat(fitting == 0 ? "none" : Grouped(fitting), " of ",
                   Several(summary.node_count(), "node"));
  if (summary.best().empty()) return text;
  return absl::StrCat(text, fitting == 1 ? ": " : ". The best is ",
                      summary.best(0).name());
}

// Such as "would fit 3 of 5 nodes".
std::string Fits(const v1::ExplainResponse& answer, absl::string_view node,
                 bool would) {
  const v1::Summary& summary = answer.summary();
  const bool fits = summary.feasible_count() > 0;
  const absl::string_view verb = fits && !answer.not_judged().empty()
                                     ? "may fit"
                                 : would ? "would fit"
                                         : "fits";
  if (node.empty()) return absl::StrCat(verb, " ", WhereItFits(summary));
  return absl::StrCat(fits    ? verb
                      : would ? "would not fit"
                              : "does not fit",
                      " on ", node);
}

// "shop/db-0 fits none of 5 nodes." `subject` names the pod.
std::string WhetherItFits(std::string subject,
                          const v1::ExplainResponse& answer,
                          absl::string_view node, const Screen& screen) {
  const v1::Summary& summary = answer.summary();
  absl::StrAppend(
      &subject, " ",
      Fits(answer, node,
           !summary.obstacles().empty() || !answer.node_name().empty()));
  if (OutcomeNamed(answer.outcome()) == Outcome::kFitsAfterScaleUp &&
      !answer.has_workload())
    absl::StrAppend(&subject, " as things stand, but fits after scale-up");
  if (summary.has_eventually())
    absl::StrAppend(&subject, " as things stand, but ",
                    answer.not_judged().empty() ? "fits " : "may fit ",
                    DescribePlacement(summary.eventually(), screen));
  return subject + ".";
}

bool WaitsForKubelet(const v1::ExplainResponse& answer) {
  return answer.stage() == NameOf(Stage::kStarted) &&
         !answer.node_name().empty();
}

void ShowHeadline(const v1::ExplainResponse& answer, absl::string_view node,
                  Screen& screen) {
  const v1::Summary& summary = answer.summary();
  const bool blocked = !summary.obstacles().empty();
  const bool fits = summary.feasible_count() > 0;
  std::string text;
  Tone tone = Tone::kBad;
  if (WaitsForKubelet(answer)) {
    text =
        absl::StrCat(answer.pod(), " has the node ", answer.node_name(),
                     blocked ? ", so scheduling is done, but it does not start."
                             : ", and is starting.");
    if (!blocked) tone = Tone::kGood;
  } else if (blocked) {
    text = answer.pod() + " is blocked.";
  } else {
    text = WhetherItFits(
        answer.node_name().empty()
            ? answer.pod()
            : absl::StrCat(answer.pod(), " runs on ", answer.node_name(),
                           ". Scheduled now, it"),
        answer, node, screen);
    if (fits || summary.has_eventually())
      tone = fits && answer.not_judged().empty() ? Tone::kGood : Tone::kWarning;
  }
  if (tone == Tone::kBad && !GetsNoNode(OutcomeNamed(answer.outcome())))
    tone = Tone::kWarning;
  screen.Line(absl::StrCat(text, HeadlineOf(summary).empty() ? "" : " ",
                           HeadlineOf(summary)),
              tone);
  ShowHints(summary, screen);
}

void ShowNodes(const v1::ExplainResponse& answer, absl::string_view node,
               Screen& screen) {
  const v1::Summary& summary = answer.summary();
  const bool is_aside = !summary.obstacles().empty() || WaitsForKubelet(answer);
  if (is_aside && WasJudged(summary)) {
    screen.Gap();
    screen.Line(WhetherItFits(
        WaitsForKubelet(answer) ? "Scheduled now, it" : "Apart from that, it",
        answer, node, screen));
  }
  if (summary.feasible_count() > 0 && (!is_aside || screen.wide())) {
    // Scores tell why one node is better than another.
    if (summary.feasible_count() > 1 || !node.empty() || screen.wide())
      ShowScores(summary.best(), screen);
    ShowCauses(summary, kExampleLines * 2 / 3, screen);
  }
  ShowCausesAndFixes(summary, screen);
  if (screen.wide()) ShowEveryNode(answer.nodes(), screen);
}

}  // namespace

std::string DescribePlacement(const v1::SimulateResponse::Placement& placement,
                              const Screen& screen) {
  std::string text = "on " + placement.node_name();
  if (placement.after_seconds() > 0)
    absl::StrAppend(
        &text, " after ",
        absl::FormatDuration(absl::Seconds(placement.after_seconds())),
        ", when relaxAfter passes", placement.victims().empty() ? "" : ",");
  if (placement.victims().empty()) return text;
  std::vector<std::string> victims(placement.victims().begin(),
                                   placement.victims().end());
  victims.resize(screen.Shown(victims.size(), kMaxVictims));
  return absl::StrCat(text, " by preempting ",
                      SomeOf(victims, placement.victims_size()));
}

void ShowExplanation(const v1::ExplainResponse& answer, absl::string_view node,
                     const SharedSentences& shared, Screen& screen) {
  if (answer.has_workload() && answer.workload().kind() != "Pod")
    ShowWorkload(answer.workload(), screen);
  ShowScaleUp(answer.new_nodes(), screen);
  screen.Gap();
  ShowHeadline(answer, node, screen);
  ShowEvents(answer, screen);
  if (!WaitsForKubelet(answer) || !node.empty() || screen.wide())
    ShowNodes(answer, node, screen);
  if (const k8s::PodCondition& condition = answer.condition();
      answer.has_condition() &&
      !Quotes(answer.summary(), condition.message())) {
    screen.Gap();
    screen.Table({{{"PodScheduled:", Tone::kFaint},
                   {absl::StrCat(condition.reason(),
                                 condition.message().empty() ? "" : ": ",
                                 condition.message()),
                    Tone::kFaint}}},
                 0);
  }
  ShowNotJudged(shared.Without(NotJudgedOf(answer)), screen);
  ShowNotes(answer.notes(), screen);
}

void ShowWhyNot(const v1::SimulateResponse::Result& result, Screen& screen) {
  const v1::Summary& summary = result.why_not();
  if (!HeadlineOf(summary).empty())
    screen.Line(HeadlineOf(summary), Tone::kStrong, 2);
  ShowHints(summary, screen);
  ShowCausesAndFixes(summary, screen);
}

std::string CausesInBrief(const v1::Summary& summary, const Screen& screen) {
  if (!summary.obstacles().empty()) return summary.obstacles(0);
  std::vector<std::string> parts;
  for (const auto& cause : summary.causes()) {
    parts.push_back(absl::StrCat(Grouped(cause.node_count()), " ",
                                 WithoutSubject(cause.message())));
  }
  if (const size_t shown = screen.Shown(parts.size(), kMaxBriefCauses);
      shown < parts.size()) {
    parts[shown] = Several(parts.size() - shown, "rarer cause");
    parts.resize(shown + 1);
  }
  return absl::StrJoin(parts, "; ");
}

}  // namespace lodestone
