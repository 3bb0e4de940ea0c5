#include "rules/framework/demand_cache.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "rules/framework/evaluate.h"
#include "rules/framework/node_classes.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

constexpr size_t kMaxEntries = 64;
// For all entries' nodes together.
constexpr size_t kMaxStandings = 1 << 20;
constexpr NodeId kNoNode = std::numeric_limits<NodeId>::max();

}  // namespace

const DemandCache::Entry& DemandCache::Refresh(const CompiledPod& incoming) {
  static const auto& filters = *new auto(RulesWhere(
      [](const Rule& rule) { return rule.reads_only_demand && rule.filter; }));
  const NodeTable& nodes = incoming.nodes();
  const bool packs =
      incoming.profile().strategy == Profile::Strategy::kLeastFragmented;
  const Resources packed =
      packs ? incoming.index().mix().RequestsOf(incoming.pod()) : Resources();
  Entry& entry = entries_.Find(
      std::clamp<size_t>(kMaxStandings / (nodes.size() + 1), 4, kMaxEntries),
      [&](const Entry& each) {
        return each.profile == &incoming.profile() &&
               each.demand == incoming.spec().demand && each.packed == packed;
      },
      [&] {
        return Entry{&incoming.profile(), incoming.spec().demand, packed};
      });
  if (packs) {
    const uint64_t mix = incoming.index().mix().Learn();
    if (std::exchange(entry.mix_version, mix) != mix) entry.version = 0;
  }
  if (entry.version == nodes.version()) return entry;

  const NodeSet changed =
      nodes.ChangedSince(std::exchange(entry.version, nodes.version()));
  entry.passing -= changed;
  const std::vector<NodeId> ids = (changed & nodes.all()).ToVector();
  if (ids.empty()) return entry;
  const FeasibleNodes scored(ids);
  entry.passing |= RunFilters(incoming, filters, scored.all()).passed();
  if (entry.by_node.size() <= ids.back()) entry.by_node.resize(ids.back() + 1);
  const TieBreak tie_break(incoming);
  for (const NodeId node : ids)
    entry.by_node[node] = {.fullness = tie_break.Of(node),
                           .name_hash = nodes[node].name.folded_hash()};
  for (const auto& [rule, weight] : incoming.profile().scores) {
    if (!rule->reads_only_demand) continue;
    std::vector<int64_t> scores(ids.size());
    rule->score(incoming, scored, absl::MakeSpan(scores));
    for (size_t i = 0; i < ids.size(); ++i)
      entry.by_node[ids[i]].score += weight * scores[i];
  }
  return entry;
}

NodeId DemandCache::Best(const CompiledPod& incoming,
                         const Findings& findings) {
  const std::vector<Standing>& by_node = Refresh(incoming).by_node;
  const NodeSet preferred = findings.Preferred();
  NodeClasses classes(findings.passed());
  classes.Split(preferred);
  for (const auto& [rule, weight] : incoming.profile().scores) {
    if (!rule->reads_only_demand) rule->split(incoming, classes);
  }

  // Within a class, nodes rank as BestAmong() ranks them.
  struct Leader {
    int64_t score = -1;
    double fullness = 0;
    uint64_t scatter = 0;
    NodeId node = kNoNode;
  };
  std::vector<Leader> leaders(classes.count());
  const uint64_t seed = FoldedHash(incoming.pod().name);
  findings.passed().ForEach([&](NodeId node) {
    const Standing& own = by_node[node];
    Leader& leader = leaders[classes.ClassOf(node)];
    if (own.score < leader.score ||
        (own.score == leader.score && own.fullness < leader.fullness))
      return;
    const uint64_t scatter = MixHashes(seed, own.name_hash);
    if (own.score == leader.score && own.fullness == leader.fullness &&
        scatter <= leader.scatter)
      return;
    leader = {own.score, own.fullness, scatter, node};
  });
  std::vector<NodeId> nodes;
  for (const Leader& leader : leaders) {
    if (leader.node != kNoNode) nodes.push_back(leader.node);
  }
  std::ranges::sort(nodes);
  return BestAmong(incoming, {nodes, findings.passed()}, preferred);
}

}  // namespace lodestone
