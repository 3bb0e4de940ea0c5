#include "shadow/report.h"

#include <cmath>
#include <cstddef>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "base/counts.h"
#include "base/text.h"

namespace lodestone {
namespace {

// Rounded down, so that only all is 100%.
std::string Share(int64_t part, int64_t whole) {
  const int64_t per_mille = part * 1000 / whole;
  return absl::StrCat(per_mille / 10, ".", per_mille % 10, "%");
}

std::string Within(double seconds) {
  if (std::isinf(seconds)) return "in over half an hour";
  if (seconds >= 1) return absl::StrFormat("within %.0f s", std::ceil(seconds));
  return seconds >= 1e-3
             ? absl::StrFormat("within %.0f ms", std::ceil(seconds * 1e3))
             : absl::StrFormat("within %.0f µs", seconds * 1e6);
}

std::string Times(absl::string_view lead, const Histogram<kTimeBounds>& times) {
  if (times.Count() == 0) return "";
  return absl::StrCat(lead, " half of the pods ", Within(times.BoundOf(0.5)),
                      ", and 99% ", Within(times.BoundOf(0.99)), ".\n");
}

}  // namespace

void ShadowReport::Add(const Comparison& comparison) {
  ++results[static_cast<size_t>(comparison.result)];
  if (comparison.result == Comparison::Result::kNotJudged)
    ++doubts[static_cast<size_t>(comparison.doubt)];
  reordered += comparison.is_reordered;
  if (comparison.rank) ranks.Add(static_cast<double>(*comparison.rank));
  if (comparison.decision_time)
    decisions.Add(absl::ToDoubleSeconds(*comparison.decision_time));
  if (comparison.victims) ++victims[static_cast<size_t>(*comparison.victims)];
}

std::string ShadowReport::Summary(absl::string_view server) const {
  const int64_t total =
      std::accumulate(results.begin(), results.end(), int64_t{0});
  if (total == 0) return "No pod has been bound or marked Unschedulable yet.\n";
  const auto [agreed, disagreed, not_judged] = results;
  std::string text = absl::StrCat("Compared ", Several(total, "decision"),
                                  " of other schedulers.\n");
  const auto row = [&](absl::string_view name, int64_t count,
                       absl::string_view remark) {
    absl::StrAppendFormat(&text, "  %-10s %9s %6s%s\n", name, Grouped(count),
                          Share(count, total), remark);
  };
  row("agreed", agreed,
      reordered == 0
          ? ""
          : absl::StrCat("  ", Grouped(reordered),
                         " in another order than they were written"));
  row("disagreed", disagreed, "");
  row("not judged", not_judged,
      not_judged == 0
          ? ""
          : absl::StrCat("  ", Grouped(doubts[0]), " for order or lag, ",
                         Grouped(doubts[1]), " for their rules, ",
                         Grouped(doubts[2]), " skipped"));
  if (ranks.Count() > 0)
    absl::StrAppend(&text, "Lodestone ranks the node first for ",
                    Share(ranks.counts[0], ranks.Count()), " of the pods",
                    ranks.BoundOf(0.9) > 1
                        ? absl::StrCat(", and among the first ",
                                       ranks.BoundOf(0.9), " for 90%")
                        : "",
                    ".\n");
  absl::StrAppend(&text, Times("The schedulers bound", waits),
                  Times("Lodestone decided on", decisions));
  if (const auto [same, equal, milder, harsher] = victims;
      same + equal + milder + harsher > 0)
    absl::StrAppend(&text, "Lodestone's victims are the same in ",
                    Several(same, "preemption"), ", as many in ",
                    Grouped(equal), ", fewer or less important in ",
                    Grouped(milder), ", and worse in ", Grouped(harsher),
                    ".\n");
  for (size_t i = 0; i < kept.size(); ++i) {
    const Pod& pod = kept[i]->pod();
    absl::StrAppend(
        &text, "\n", i + 1, ". ",
        Printable(absl::StrCat(pod.FullName(), " ", kept[i]->text())), "\n");
    // The API server allows nothing in these names that a shell would act on.
    if (!server.empty())
      absl::StrAppend(&text,
                      Printable(absl::StrCat(
                          "   lodestone explain pod/", pod.name, " -n ",
                          pod.ns.view(), " --node ", kept[i]->node().view(),
                          " --server ", server, "/shadow/", i + 1)),
                      "\n");
  }
  if (disagreed > std::ssize(kept))
    absl::StrAppend(&text, "\nThe log has the other ",
                    Several(disagreed - std::ssize(kept), "disagreement"),
                    ".\n");
  return text;
}

}  // namespace lodestone
