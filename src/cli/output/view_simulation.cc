#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "base/counts.h"
#include "cli/output/screen.h"
#include "cli/output/views.h"

namespace lodestone {
namespace {

using Eviction = v1::SimulateResponse::Eviction;
using Result = v1::SimulateResponse::Result;
// A domain by its values from the top down: zone, rack, node.
using Path = std::vector<std::string>;

constexpr size_t kMaxRows = 10;
constexpr size_t kMaxChanges = 5;
constexpr size_t kMaxObstacles = 5;
constexpr size_t kMaxPodNames = 3;

// Where a workload's pods land, at each depth of the topology.
class Landing {
 public:
  Landing(const Result& result, const Repeated<std::string>& keys)
      : levels_(keys.size() + 1) {
    for (const std::string& key : keys) titles_.push_back(TitleOfKey(key));
    titles_.emplace_back("NODE");
    for (const auto& placement : result.placements()) {
      if (placement.node_name().empty()) continue;
      Path path;
      for (int i = 0; i <= keys.size(); ++i) {
        path.push_back(i == keys.size()               ? placement.node_name()
                       : i < placement.domains_size() ? placement.domains(i)
                                                      : "");
        levels_[i][path].push_back(
            placement.pod().substr(placement.pod().find('/') + 1));
      }
    }
  }

  // Goes as deep as there is room for.
  void Show(Screen& screen) const {
    if (levels_[0].empty()) return;
    size_t depth = levels_.size() - 1;
    const auto shown = [&] {
      return screen.Shown(levels_[depth].size(), kMaxRows);
    };
    while (depth > 0 && shown() < levels_[depth].size()) --depth;
    const bool by_node = depth + 1 == levels_.size();

    std::vector<Row> rows = {Titles(depth)};
    Path last;
    for (const auto& [path, pods] : levels_[depth]) {
      if (rows.size() > shown()) break;
      Row& row = rows.emplace_back(PathCells(path, last));
      if (by_node) {
        Path names = pods;
        names.resize(screen.Shown(names.size(), kMaxPodNames));
        row.push_back({SomeOf(names, std::ssize(pods))});
      } else {
        AddCounts(path, row);
      }
      last = path;
    }
    screen.Gap();
    screen.Table(rows);
    ShowOmitted(levels_[depth].size() - shown(),
                absl::AsciiStrToLower(titles_[depth]), screen);
  }

 private:
  Row Titles(size_t depth) const {
    Path titles(titles_.begin(), titles_.end());
    titles.resize(depth + 1);
    titles.emplace_back("PODS");
    for (size_t i = depth + 1; i < titles_.size(); ++i) {
      titles.push_back(titles_[i] + "S");
    }
    if (depth + 1 == titles_.size()) return Header(titles);
    titles.emplace_back("MOST ON A NODE");
    Row row = Header(titles);
    for (size_t i = depth + 1; i < row.size(); ++i) row[i].number = true;
    return row;
  }

  // A domain is named, with its count of pods, only on its first row.
  Row PathCells(const Path& path, const Path& last) const {
    Row row;
    Path prefix;
    bool repeated = !last.empty();
    for (size_t i = 0; i < path.size(); ++i) {
      prefix.push_back(path[i]);
      repeated = repeated && last[i] == path[i];
      std::string text = path[i].empty() ? "<none>" : path[i];
      if (i + 1 < path.size()) {
        absl::StrAppend(&text, " (", Grouped(std::ssize(levels_[i].at(prefix))),
                        ")");
      }
      row.push_back({repeated ? "" : text});
    }
    return row;
  }

  // The pods in the domain at `path`, and the smaller domains that they use.
  void AddCounts(const Path& path, Row& row) const {
    int64_t most = 0;
    for (size_t i = path.size() - 1; i < levels_.size(); ++i) {
      int64_t domains = 0;
      most = 0;
      for (auto entry = levels_[i].lower_bound(path);
           entry != levels_[i].end() &&
           std::equal(path.begin(), path.end(), entry->first.begin());
           ++entry) {
        ++domains;
        most = std::max<int64_t>(most, std::ssize(entry->second));
      }
      row.push_back(Number(i + 1 == path.size() ? most : domains));
    }
    row.push_back(Number(most));
  }

  Path titles_;
  // The pods' names in each domain.
  std::vector<std::map<Path, std::vector<std::string>>> levels_;
};

std::string HowManyFit(const Result& result) {
  const int wanted = result.placements_size();
  const int placed = result.placed_count();
  const bool sure = placed == 0 || result.not_judged().empty();
  const absl::string_view verb = !sure         ? "may fit"
                                 : placed <= 1 ? "fits"
                                               : "fit";
  if (result.suspended()) return "it is suspended";
  if (wanted == 0) return "there is no pod to place";
  if (placed == wanted && OutcomeNamed(result.outcome()) == Outcome::kBlocked)
    return wanted == 1 ? "its pod does not start" : "not all of its pods start";
  if (placed == 0 && !result.why_not().obstacles().empty())
    return wanted == 1 ? "its pod is blocked" : "its pods are blocked";
  if (placed < wanted && OutcomeNamed(result.outcome()) == Outcome::kNotJudged)
    return placed > 0 ? absl::StrCat(Grouped(placed), " of ", Grouped(wanted),
                                     " pods get a node, and the rest may")
           : wanted == 1 ? "its pod may get a node"
                         : "its pods may get nodes";
  if (wanted == 1)
    return absl::StrCat("its pod ", verb, placed == 1 ? "" : " nowhere");
  if (placed == wanted)
    return absl::StrCat(wanted == 2 ? "both" : "all " + Grouped(wanted),
                        " pods ", verb);
  return absl::StrCat(placed == 0 ? "none" : Grouped(placed), " of ",
                      Grouped(wanted), " pods ", verb);
}

// The pods that get a node only by preempting or waiting.
void ShowPreemptionsAndWaits(const Result& result, Screen& screen) {
  std::vector<Row> rows;
  for (const auto& placement : result.placements()) {
    if (!placement.victims().empty() || placement.after_seconds() > 0)
      rows.push_back({{placement.pod()},
                      {DescribePlacement(placement, screen), Tone::kWarning}});
  }
  const size_t count = rows.size();
  rows.resize(screen.Shown(count, kMaxPodNames));
  screen.Table(rows);
  ShowOmitted(count - rows.size(), "pod", screen);
}

void ShowHeadroom(const Result& result, Screen& screen) {
  if (!result.has_headroom()) return;
  const std::string room = absl::StrCat(
      result.headroom() == 0 ? "no" : Grouped(result.headroom()), " more");
  screen.Gap();
  if (!result.has_headroom_limit()) {
    screen.Line(absl::StrCat("There is room for at least ", room, "."),
                Tone::kStrong, 2);
    return;
  }
  screen.Line(absl::StrCat("There is room for ", room, "."), Tone::kStrong, 2);
  screen.Line(absl::StrCat(result.headroom_limit().obstacles().empty()
                               ? "Then, nodes by cause: "
                               : "Then: ",
                           CausesInBrief(result.headroom_limit(), screen)),
              Tone::kPlain, 2);
}

void ShowResult(const Result& result, const Repeated<std::string>& keys,
                const SharedSentences& shared, bool in_brief, Screen& screen) {
  const auto left = std::ranges::find_if(
      result.placements(), [](const auto& p) { return p.node_name().empty(); });
  const bool whole = left == result.placements().end();
  ShowWorkload(result, screen);
  if (!in_brief || !whole) Landing(result, keys).Show(screen);
  if (!whole) {
    if (result.placements_size() > 1) {
      screen.Gap();
      screen.Line(absl::StrCat("The first pod left over is ", left->pod(), "."),
                  Tone::kStrong);
    }
    ShowWhyNot(result, screen);
  }
  ShowHeadroom(result, screen);
  ShowNotJudged(shared.Without(NotJudgedOf(result)), screen);
  ShowNotes(result.notes(), screen);
}

// Worst first.
enum class Fate { kStranded, kGone, kMoved };

Fate FateOf(const Eviction& eviction) {
  if (!eviction.replaced()) return Fate::kGone;
  return eviction.new_node_name().empty() ? Fate::kStranded : Fate::kMoved;
}

Cell ReplacementOf(const Eviction& eviction) {
  const std::string& node = eviction.new_node_name();
  if (!eviction.replaced())
    return {absl::StrCat("none will be made",
                         eviction.why_not().empty() ? "" : ": ",
                         eviction.why_not()),
            Tone::kWarning};
  if (node == eviction.node_name()) {
    return {"on " + node + " again", Tone::kWarning};
  }
  if (!node.empty()) return {"on " + node};
  return FitsNowhere(eviction.why_not());
}

Row RowOf(const Eviction& eviction) {
  return {{eviction.pod()},
          {eviction.node_name()},
          {eviction.after_seconds() == 0
               ? "at once"
               : absl::StrCat("after ", eviction.after_seconds(), "s")},
          ReplacementOf(eviction)};
}

void ShowEvictions(std::vector<const Eviction*> order, absl::string_view verb,
                   Screen& screen) {
  const size_t total = order.size();
  if (total == 0) return;
  const auto fate = [](const Eviction* eviction) { return FateOf(*eviction); };
  std::ranges::stable_sort(order, {}, fate);
  std::vector<std::string> counts;
  for (const auto& [which, words] :
       {std::pair(Fate::kMoved, " replaced"),
        std::pair(Fate::kStranded, " with nowhere to go"),
        std::pair(Fate::kGone, " not replaced")}) {
    const int64_t count = std::ranges::count(order, which, fate);
    if (count > 0) counts.push_back(Grouped(count) + words);
  }
  screen.Gap();
  screen.Line(absl::StrCat(Several(total, "pod"), " ", verb,
                           fate(order[0]) == Fate::kMoved
                               ? " and replaced"
                               : ": " + absl::StrJoin(counts, ", "),
                           "."),
              fate(order[0]) == Fate::kStranded ? Tone::kBad
              : fate(order[0]) == Fate::kGone   ? Tone::kWarning
                                                : Tone::kGood);
  order.resize(screen.Shown(order.size(), kMaxRows));
  std::vector<Row> rows = {Header({"POD", "LEAVES", "WHEN", "REPLACEMENT"})};
  for (const Eviction* eviction : order) rows.push_back(RowOf(*eviction));
  screen.Gap();
  screen.Table(rows);
  ShowOmitted(total - order.size(), "pod", screen);
}

void ShowDrainObstacles(const Repeated<std::string>& obstacles,
                        Screen& screen) {
  if (obstacles.empty()) return;
  screen.Gap();
  screen.Line("The drain cannot finish.", Tone::kBad);
  const auto shown =
      static_cast<int>(screen.Shown(obstacles.size(), kMaxObstacles));
  for (int i = 0; i < shown; ++i) screen.Line(obstacles[i], Tone::kPlain, 2);
  ShowOmitted(obstacles.size() - shown, "obstacle", screen);
}

void ShowBudgets(const Repeated<v1::SimulateResponse::Budget>& budgets,
                 Screen& screen) {
  if (budgets.empty()) return;
  std::vector<Row> rows = {Header({"BUDGET", "EVICTED", "ALLOWED"})};
  for (const auto& budget : budgets) {
    rows.push_back({{budget.name()},
                    {Grouped(budget.evicted_count())},
                    {Grouped(budget.allowed_count())}});
  }
  screen.Gap();
  screen.Table(rows);
}

}  // namespace

std::string TitleOfKey(absl::string_view key) {
  return absl::AsciiStrToUpper(key.substr(key.rfind('/') + 1));
}

Cell FitsNowhere(absl::string_view why_not) {
  return {"fits nowhere: " + absl::StrReplaceAll(why_not, {{" node(s)", ""}}),
          Tone::kBad};
}

void ShowWorkload(const Result& result, Screen& screen) {
  screen.Gap();
  screen.Line(
      absl::StrCat(result.kind(), " ", result.name(), ": ", HowManyFit(result),
                   OutcomeNamed(result.outcome()) == Outcome::kFitsAfterScaleUp
                       ? " after scale-up."
                       : "."),
      ToneOf(VerdictOf(OutcomeNamed(result.outcome()))));
  ShowPreemptionsAndWaits(result, screen);
  if (result.old_count() == 0) return;
  screen.Line(absl::StrCat("The rollout ",
                           OutcomeNamed(result.outcome()) == Outcome::kNotJudged
                               ? "may get"
                               : "is",
                           " stuck, with ",
                           Several(result.old_count(), "old pod"), " left."),
              Tone::kStrong, 2);
}

void ShowSimulation(const v1::SimulateRequest& request,
                    const v1::SimulateResponse& answer, Screen& screen) {
  const size_t shown = screen.Shown(answer.changes_size(), kMaxChanges);
  for (size_t i = 0; i < shown; ++i) {
    screen.Line(answer.changes(static_cast<int>(i)));
  }
  ShowOmitted(answer.changes_size() - shown, "change", screen);
  request.grow().empty() ? ShowScaleUp(answer.new_nodes(), screen)
                         : ShowGrowth(answer, screen);
  if (!request.shrink().empty()) ShowShrinking(answer, screen);
  ShowReplacement(answer, request.surge(), screen);
  std::vector<const Eviction*> evicted;
  std::vector<const Eviction*> preempted;
  for (const Eviction& each : answer.evictions())
    (each.cause() == "preemption" ? preempted : evicted).push_back(&each);
  ShowEvictions(std::move(evicted), "evicted", screen);
  ShowEvictions(std::move(preempted), "preempted", screen);
  ShowRemedies({answer.losses().pointer_begin(), answer.losses().pointer_end()},
               screen);
  ShowDrainObstacles(answer.drain_obstacles(), screen);
  if (screen.wide()) ShowBudgets(answer.budgets(), screen);
  screen.Gap();
  if (!answer.findings().empty()) {
    screen.Line("These pods keep running, but against their rules:",
                Tone::kBad);
    ShowFindings(answer.findings(), screen);
  } else if (shown > 0 && answer.evictions().empty()) {
    screen.Line("No running pod is evicted or left against its rules.",
                Tone::kGood);
  }
  ShowPendingPods(answer.pending(), screen);
  SharedSentences shared(answer.results());
  shared.Add(NotJudgedOf(answer));
  for (const Result& result : answer.results())
    ShowResult(result, answer.topology_keys(), shared,
               request.scale_to_max() && !screen.wide(), screen);
  ShowOutages(request.fail_each(), answer.outages(), screen);
  shared.Show(screen);
  ShowNotJudged(shared.Without(NotJudgedOf(answer)), screen);
  ShowNotes(answer.notes(), screen);
}

}  // namespace lodestone
