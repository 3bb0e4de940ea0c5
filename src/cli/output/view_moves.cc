#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/counts.h"
#include "cli/output/views.h"

namespace lodestone {
namespace {

constexpr size_t kMaxMoves = 20;
constexpr size_t kMaxUnmended = 6;

void ShowMoveTable(const Repeated<v1::RebalanceResponse::Move>& moves,
                   Screen& screen) {
  const auto shown = static_cast<int>(screen.Shown(moves.size(), kMaxMoves));
  std::vector<Row> rows = {Header({"POD", "FROM", "TO", "MENDS"})};
  for (int i = 0; i < shown; ++i)
    rows.push_back({{moves[i].pod()},
                    {moves[i].from()},
                    {moves[i].to()},
                    {absl::StrJoin(moves[i].rules(), ", ")}});
  screen.Gap();
  screen.Table(rows);
  ShowOmitted(moves.size() - shown, "move", screen);
}

void ShowUnmended(const Repeated<v1::RebalanceResponse::Unmended>& unmended,
                  Screen& screen) {
  const auto shown =
      static_cast<int>(screen.Shown(unmended.size(), kMaxUnmended));
  screen.Gap();
  screen.Line("These cannot be mended:", Tone::kBad);
  for (int i = 0; i < shown; ++i) {
    const auto& each = unmended[i];
    screen.Line(
        absl::StrCat(each.subject(), " (", absl::StrJoin(each.rules(), ", "),
                     ", ", Several(each.pods_size(), "pod"), ")"),
        Tone::kStrong, 2);
    screen.Line(each.why(), Tone::kPlain, 4);
  }
  ShowOmitted(unmended.size() - shown, "workload", screen);
}

}  // namespace

void ShowMoves(const v1::RebalanceResponse& answer, absl::string_view scope,
               Screen& screen) {
  const auto& moves = answer.moves();
  const bool passes = VerdictNamed(answer.verdict()) == Verdict::kPass;
  const std::string verdict =
      !moves.empty() ? Several(moves.size(), "move") + " would mend their rules"
      : passes       ? "none needs to move"
                     : "no move helps";
  screen.Line(
      absl::StrCat("Checked ", Several(answer.pod_count(), "running pod"), " ",
                   scope, ": ", verdict, "."),
      passes ? Tone::kGood : Tone::kWarning);
  if (!moves.empty()) ShowMoveTable(moves, screen);
  if (!answer.unmended().empty()) ShowUnmended(answer.unmended(), screen);
  if (!moves.empty()) {
    const int64_t opted_in =
        std::ranges::count(moves, true, &v1::RebalanceResponse::Move::opted_in);
    screen.Gap();
    screen.Line(absl::StrCat("Nothing was changed. `serve --rebalance` moves "
                             "the pods that opt in: ",
                             opted_in == 0              ? "none"
                             : opted_in == moves.size() ? "all"
                                                        : Grouped(opted_in),
                             " of these."),
                Tone::kFaint);
  }
  ShowNotes(answer.notes(), screen);
}

}  // namespace lodestone
