#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/counts.h"
#include "cli/output/views.h"

namespace lodestone {
namespace {

using Outage = v1::SimulateResponse::Outage;

constexpr size_t kMaxCapacityRows = 10;
constexpr size_t kMaxLosses = 3;

std::string FirstOf(const Repeated<std::string>& names, size_t room,
                    const Screen& screen) {
  const auto shown = static_cast<int>(screen.Shown(names.size(), room));
  return SomeOf({names.begin(), names.begin() + shown}, names.size());
}

// `rows` begin with a header.
void ShowFirstRows(std::vector<Row> rows, absl::string_view noun,
                   Screen& screen) {
  const size_t count = rows.size() - 1;
  if (count == 0) return;
  rows.resize(1 + screen.Shown(count, kMaxCapacityRows));
  screen.Gap();
  screen.Table(rows);
  ShowOmitted(count - (rows.size() - 1), noun, screen);
}

int64_t CountOf(const Repeated<v1::SimulateResponse::NewNodes>& added) {
  int64_t count = 0;
  for (const auto& each : added) count += each.count();
  return count;
}

// The nodes that each outage calls for.
void ShowScaleUps(absl::string_view key, const Repeated<Outage>& outages,
                  Screen& screen) {
  std::vector<Row> rows = {
      Header({"WITHOUT " + TitleOfKey(key), "THE AUTOSCALER ADDS"})};
  for (const Outage& outage : outages) {
    const std::string added = absl::StrJoin(
        outage.new_nodes(), ", ", [](std::string* out, const auto& each) {
          absl::StrAppend(out, Grouped(each.count()), " of the ", each.pool(),
                          each.zone().empty() ? "" : " in ", each.zone());
        });
    if (!added.empty()) rows.push_back({{outage.domain()}, {added}});
  }
  ShowFirstRows(std::move(rows), "domain", screen);
}

void AddLosses(const Outage& outage, const Screen& screen,
               std::vector<Row>& rows) {
  const auto shown =
      static_cast<int>(screen.Shown(outage.losses_size(), kMaxLosses));
  for (int i = 0; i < shown; ++i) {
    const Outage::Loss& loss = outage.losses(i);
    rows.push_back({{i == 0 ? outage.domain() : ""},
                    {loss.subject() + (loss.preempted() ? " (preempted)" : "")},
                    Number(loss.pod_count()),
                    loss.replaced() ? FitsNowhere(loss.why())
                                    : Cell{"none will be made: " + loss.why(),
                                           Tone::kWarning}});
  }
  if (shown < outage.losses_size())
    rows.push_back(
        {{},
         {"and " + Several(outage.losses_size() - shown, "more workload"),
          Tone::kFaint}});
}

}  // namespace

void ShowGrowth(const v1::SimulateResponse& answer, Screen& screen) {
  const int64_t left = answer.pods_without_node();
  const int needed = answer.nodes_needed();
  screen.Gap();
  if (needed > 0) {
    screen.Line(
        absl::StrCat(
            "Add ", Several(needed, "node"), ". ",
            answer.nodes_needed_at_least() == needed
                ? "No fewer will do."
                : absl::StrCat("Fewer may do, but not fewer than ",
                               Grouped(answer.nodes_needed_at_least()), ".")),
        Tone::kStrong);
  } else if (left == 0) {
    screen.Line("No node needs to be added.", Tone::kGood);
  }
  if (left > 0)
    screen.Line(absl::StrCat("No number of such nodes helps ",
                             Several(left, "pod"), "."),
                Tone::kBad);

  std::vector<std::string> titles = {"COUNT", "LIKE"};
  for (const std::string& key : answer.topology_keys())
    titles.push_back(TitleOfKey(key));
  std::vector<Row> rows = {Header(titles)};
  rows[0][0].number = true;
  for (const auto& added : answer.new_nodes()) {
    Row& row = rows.emplace_back(Row{Number(added.count()), {added.like()}});
    for (const std::string& domain : added.domains())
      row.push_back({domain.empty() ? "<none>" : domain});
  }
  ShowFirstRows(std::move(rows), "row", screen);
}

void ShowScaleUp(const Repeated<v1::SimulateResponse::NewNodes>& added,
                 Screen& screen) {
  if (added.empty()) return;
  std::vector<Row> rows = {Header({"COUNT", "POOL", "ZONE", "CPU", "MEMORY"})};
  rows[0][0].number = true;
  for (const auto& each : added) {
    const auto amount = [&](const char* name) {
      return each.allocatable().contains(name) ? each.allocatable().at(name)
                                               : "0";
    };
    rows.push_back({Number(each.count()),
                    {each.pool()},
                    {each.zone().empty() ? "<none>" : each.zone()},
                    {amount("cpu")},
                    {amount("memory")}});
  }
  screen.Gap();
  screen.Line(absl::StrCat("The autoscaler adds ",
                           Several(CountOf(added), "node"), "."),
              Tone::kStrong);
  ShowFirstRows(std::move(rows), "row", screen);
}

void ShowReplacement(const v1::SimulateResponse& answer, int surge,
                     Screen& screen) {
  if (!answer.has_replacement()) return;
  const v1::SimulateResponse::NodeReplacement& replacement =
      answer.replacement();
  const int count = replacement.node_count();
  screen.Gap();
  if (replacement.stuck_node().empty()) {
    screen.Line(
        absl::StrCat(
            count == 1
                ? "The node is replaced"
                : absl::StrCat(count == 2 ? "Both nodes"
                                          : "All " + Several(count, "node"),
                               " are replaced, ",
                               Grouped(std::clamp(surge, 1, count)),
                               " at a time"),
            "."),
        Tone::kGood);
    return;
  }
  screen.Line(
      replacement.budget().empty()
          ? absl::StrCat("The replacement sticks at ", replacement.stuck_node(),
                         ". Nothing stops the drain, but a pod is then left "
                         "without a node.")
          : absl::StrCat("The replacement sticks at ", replacement.stuck_node(),
                         ", after ", Grouped(replacement.replaced_count()),
                         " of ", Several(count, "node"), "."),
      Tone::kBad);
  screen.Line(replacement.why(), Tone::kPlain, 2);
}

void ShowRemedies(const std::vector<const Outage::Loss*>& losses,
                  Screen& screen) {
  std::vector<Row> tied = {
      Header({"TIED TO THE LOST NODES", "BY THE VOLUME OF"})};
  std::vector<Row> saved = {
      Header({"SAVED BY A CHANGE", "PODS", "CHANGE (EACH WAS TRIED)"})};
  std::set<std::pair<std::string, std::string>> shown;
  for (const Outage::Loss* loss : losses) {
    if (!loss->tied_by_claim().empty() &&
        shown.emplace(loss->subject(), loss->tied_by_claim()).second)
      tied.push_back(
          {{loss->subject()},
           {absl::StrCat(
               loss->tied_by_claim(),
               loss->pod_count() > 1
                   ? " and " + Several(loss->pod_count() - 1, "other claim")
                   : "")}});
    const size_t count = screen.Shown(loss->fixes_size(), kMaxLosses);
    for (size_t i = 0; i < count; ++i) {
      const v1::Summary::Fix& fix = loss->fixes(static_cast<int>(i));
      const std::string text = absl::StrJoin(fix.changes(), ", and ");
      if (!shown.emplace(loss->subject(), text).second) continue;
      saved.push_back(
          {{loss->subject()},
           {absl::StrCat(fix.has_placed_count() ? Grouped(fix.placed_count())
                                                : "at least 1",
                         " of ", Grouped(fix.pod_count()))},
           {text}});
    }
  }
  ShowFirstRows(std::move(tied), "row", screen);
  ShowFirstRows(std::move(saved), "change", screen);
}

void ShowShrinking(const v1::SimulateResponse& answer, Screen& screen) {
  const int count = answer.removable_nodes_size();
  const std::string bound =
      answer.removable_at_most() == count
          ? (count == 0 ? "" : " No more can.")
          : absl::StrCat(" More may be possible, but not more than ",
                         Grouped(answer.removable_at_most()), ".");
  screen.Gap();
  screen.Line(absl::StrCat(count == 0 ? "No node" : Several(count, "node"),
                           " can be removed.", bound),
              Tone::kStrong);
  if (count > 0)
    screen.Line(
        absl::StrCat(
            count == 1 ? "Drain "
                       : "Cordon them all, and then drain them in this order: ",
            FirstOf(answer.removable_nodes(), kMaxCapacityRows, screen), "."),
        Tone::kPlain, 2);
  std::vector<Row> rows = {Header({"KEPT", "BECAUSE"})};
  for (const auto& kept : answer.kept_nodes())
    rows.push_back(
        {{FirstOf(kept.node_names(), kMaxLosses, screen)}, {kept.why()}});
  ShowFirstRows(std::move(rows), "reason", screen);
}

void ShowPendingPods(const Repeated<v1::SimulateResponse::PendingPod>& pods,
                     Screen& screen) {
  if (pods.empty()) return;
  std::vector<Row> rows = {Header({"POD", "GOES"})};
  for (const auto& pod : pods) {
    if (pod.node_name().empty())
      rows.push_back({{pod.pod()}, FitsNowhere(pod.why_not())});
  }
  const int64_t placed = pods.size() - (std::ssize(rows) - 1);
  for (const auto& pod : pods) {
    if (!pod.node_name().empty())
      rows.push_back({{pod.pod()}, {"on " + pod.node_name()}});
  }
  screen.Gap();
  screen.Line(absl::StrCat("Of ", Several(pods.size(), "pending pod"), ", ",
                           placed == 0 ? "none" : Grouped(placed),
                           placed <= 1 ? " gets" : " get", " a node."),
              placed == pods.size() ? Tone::kGood : Tone::kWarning);
  ShowFirstRows(std::move(rows), "pod", screen);
}

void ShowOutages(absl::string_view key, const Repeated<Outage>& outages,
                 Screen& screen) {
  if (outages.empty()) return;
  std::vector<const Outage*> harmful;
  Repeated<std::string> needed;
  bool judged = true;
  for (const Outage& outage : outages) {
    if (!outage.losses().empty()) harmful.push_back(&outage);
    if (!outage.survivable()) *needed.Add() = outage.domain();
    judged &= outage.outcome() != NameOf(OutageOutcome::kNotJudged);
  }
  const bool scales_up = std::ranges::any_of(outages, [](const Outage& outage) {
    return !outage.new_nodes().empty();
  });
  const std::string domains =
      absl::StrCat(Several(outages.size(), "domain"), " of ", key);
  screen.Gap();
  screen.Line(
      needed.empty()
          ? absl::StrCat("Any one of the ", domains,
                         judged ? " can" : " can perhaps",
                         scales_up ? " be lost, after scale-up." : " be lost.")
          : absl::StrCat("Of the ", domains, ", ", Grouped(needed.size()),
                         " cannot be lost: ",
                         FirstOf(needed, kMaxCapacityRows, screen), "."),
      !needed.empty() ? Tone::kBad
      : judged        ? Tone::kGood
                      : Tone::kWarning);
  ShowScaleUps(key, outages, screen);
  const Outage& worst =
      *std::ranges::max_element(outages, {}, &Outage::preempted_count);
  if (worst.preempted_count() > 0)
    screen.Line(
        absl::StrCat("Replacements preempt other pods: most of all without ",
                     worst.domain(), ", where it is ",
                     Grouped(worst.preempted_count()), "."),
        Tone::kWarning);
  if (harmful.empty()) return;
  std::ranges::stable_sort(harmful, {}, &Outage::survivable);
  const size_t shown = screen.Shown(harmful.size(), kMaxCapacityRows / 2);
  std::vector<Row> rows = {
      Header({TitleOfKey(key), "WORKLOAD", "PODS", "REPLACEMENT"})};
  for (size_t i = 0; i < shown; ++i) AddLosses(*harmful[i], screen, rows);
  screen.Gap();
  screen.Table(rows);
  ShowOmitted(harmful.size() - shown, "domain", screen);
  std::vector<const Outage::Loss*> losses;
  for (const Outage* outage : harmful)
    losses.insert(losses.end(), outage->losses().pointer_begin(),
                  outage->losses().pointer_end());
  ShowRemedies(losses, screen);
}

}  // namespace lodestone
