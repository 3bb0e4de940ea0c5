#include "insight/advice/fix.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "insight/placement.h"
#include "insight/simulate/node_edits.h"

namespace lodestone {
namespace {

// In the order of Change::Sort.
constexpr std::array<absl::string_view, 7> kSortNames = {
    "wait", "correct", "rollout", "mend", "move", "loosen", "enter"};
constexpr size_t kMaxFixes = 5;

v1::Summary::Fix ToMessage(const Fix& fix, int wanted) {
  v1::Summary::Fix message;
  for (const Change& change : fix.changes) message.add_changes(change.text);
  message.set_feasible_count(fix.feasible_count);
  message.set_node_name(fix.node.str());
  message.set_sort(std::string(kSortNames[static_cast<size_t>(fix.sort())]));
  message.set_pod_count(wanted);
  if (fix.placed) message.set_placed_count(*fix.placed);
  return message;
}

// Makes a fix of one change as large as all the pods need.
void Scale(int placed, int wanted, FixTrial trial, Fix& fix) {
  const Fix unit = fix;
  const auto at = [&](int size) {
    Fix scaled = unit;
    scaled.changes = {unit.changes[0].scaled(size)};
    scaled.placed = trial(scaled);
    return scaled;
  };
  const int missing = wanted - placed;
  const int gain = unit.placed.value() - placed;
  int size = gain > 0 ? (missing + gain - 1) / gain : missing;
  if (size == 1) return;
  if (Fix larger = at(size); larger.placed > fix.placed)
    fix = std::move(larger);
  // A gang gains nothing until it is whole, so the least size is searched for.
  for (int too_small = 1;
       gain <= 0 && fix.placed > placed && size - too_small > 1;) {
    const int middle = (size + too_small) / 2;
    Fix smaller = at(middle);
    const bool is_enough = smaller.placed >= fix.placed;
    (is_enough ? size : too_small) = middle;
    if (is_enough) fix = std::move(smaller);
  }
}

}  // namespace

Change::Sort Fix::sort() const {
  return std::ranges::max(changes, {}, &Change::sort).sort;
}

PodEdit Fix::Edit() const {
  std::vector<PodEdit> edits;
  for (const Change& change : changes) {
    if (change.edit) edits.push_back(change.edit);
  }
  if (edits.empty()) return nullptr;
  return [edits](PodSpec& spec) {
    for (const PodEdit& edit : edits) edit(spec);
  };
}

bool Fix::ApplyToCluster(View& view) const {
  Index& index = view.index();
  for (const Change& change : changes) {
    if (change.raises != Resources()) continue;
    const std::optional<NodeId> id = view.nodes().Find(change.node.view());
    if (!id && !change.node.empty()) return false;
    if (change.mend) EditNodes(index, NodeSet::Of(id.value()), change.mend);
    if (change.copies > 0) {
      const NodeTemplate like = NodeTemplate::Of(index, id.value());
      for (int i = 0, serial = 1; i < change.copies; ++i)
        like.AddCopy(index, like.FreeName(view.nodes(), serial));
    }
    if (!change.move) continue;
    if (index.FindPod(change.move->ns, change.move->name) != change.move.get())
      return false;
    const PodPtr successor =
        id ? view.replacements().For(*change.move).pod : nullptr;
    Remove(view, *change.move);
    if (successor) index.Upsert(successor->On(change.node));
  }
  return true;
}

void TryOnAllPods(int placed, int wanted, FixTrial trial,
                  std::vector<Fix>& fixes) {
  for (Fix& fix : fixes) {
    // A wait that a pool has announced changes nothing that could be tried.
    if (!fix.placed && !fix.node.empty()) fix.placed = trial(fix);
    if (fix.placed && fix.placed < wanted && fix.changes.size() == 1 &&
        fix.changes[0].scaled)
      Scale(placed, wanted, trial, fix);
  }
  std::erase_if(fixes, [&](const Fix& fix) {
    return fix.placed && fix.placed <= placed;
  });
}

void WriteFixes(std::vector<Fix> fixes, int wanted, v1::Summary& summary) {
  std::ranges::stable_sort(fixes, {}, [&](const Fix& fix) {
    return std::tuple(fix.placed.value_or(wanted) < wanted, fix.sort(),
                      fix.changes.size(), -fix.placed.value_or(0),
                      -fix.feasible_count);
  });
  summary.clear_fixes();
  for (size_t i = 0; i < fixes.size(); ++i) {
    // A new node is worth knowing of, whatever else would help.
    if (i < kMaxFixes || fixes[i].changes[0].copies > 0)
      *summary.add_fixes() = ToMessage(fixes[i], wanted);
  }
}

void InsertFix(const Fix& fix, v1::Summary& summary) {
  auto& fixes = *summary.mutable_fixes();
  *fixes.Add() = ToMessage(fix, 0);
  const auto rank = [&](int i) {
    return std::ranges::find(kSortNames, absl::string_view(fixes[i].sort()));
  };
  for (int i = fixes.size() - 1; i > 0 && rank(i) < rank(i - 1); --i)
    fixes.SwapElements(i, i - 1);
}

}  // namespace lodestone
