#include "insight/capacity/node_supply.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "base/status_macros.h"
#include "engine/gangs/gang.h"
#include "index/savepoint.h"
#include "insight/placement.h"

namespace lodestone {
namespace {

// How many pods like this one a new node could hold, by their requests alone.
int64_t RoomFor(const std::vector<std::pair<Symbol, int64_t>>& requests,
                const NodeTemplate& like) {
  int64_t room = like.node.max_pods - std::ssize(like.daemons);
  for (const auto& [name, request] : requests) {
    int64_t free = like.node.allocatable.Get(name);
    for (const Pod& daemon : like.daemons)
      free -= daemon.spec->demand.requests.Get(name);
    room = std::min(room, free / request);
  }
  return room;
}

}  // namespace

absl::Status NodeSupply::ReadSorts() {
  const NodeTable& nodes = view_.nodes();
  ASSIGN_OR_RETURN(const NodeSet matches, SelectNodes(nodes, request_.grow()));
  std::vector<LabelSelector> failures;
  for (const std::string& text : request_.failures()) {
    if (nodes.Find(text)) continue;
    ASSIGN_OR_RETURN(failures.emplace_back(), ParseSelector(text));
  }
  const Symbol key =
      request_.fail_each().empty() ? ZoneKey() : Symbol(request_.fail_each());
  // Labels are shared by all who have them, so their address stands for them.
  absl::flat_hash_map<std::tuple<const Label*, TaintSet, Resources, int64_t>,
                      Labels>
      seen;
  for (const NodeId node : nodes.ByName(matches)) {
    NodeTemplate like = NodeTemplate::Of(view_.index(), node);
    const Labels& labels = like.node.labels;
    if (!seen.try_emplace({labels.begin(), like.node.taints,
                           like.node.allocatable, like.node.max_pods},
                          labels)
             .second ||
        std::ranges::any_of(failures, [&](const LabelSelector& failure) {
          return failure.Matches(labels);
        }))
      continue;
    const Symbol* domain = labels.Find(key);
    sorts_.push_back(
        {.like = std::move(like), .domain = domain ? *domain : Symbol()});
  }
  return absl::OkStatus();
}

absl::Status NodeSupply::Begin() {
  if (!std::exchange(read_, true)) RETURN_IF_ERROR(ReadSorts());
  Restore();
  return absl::OkStatus();
}

void NodeSupply::Restore() {
  for (const Sort& sort : sorts_) {
    for (const Symbol& name : sort.copies) {
      if (!view_.nodes().Find(name.view()))
        sort.like.AddCopy(view_.index(), name);
    }
  }
}

int64_t NodeSupply::size() const {
  return std::accumulate(sorts_.begin(), sorts_.end(), int64_t{0},
                         [](int64_t sum, const Sort& sort) {
                           return sum + std::ssize(sort.copies);
                         });
}

bool NodeSupply::AddFor(const Pod& pod, const Symbol* failed_domain) {
  if (closed_ || pod.spec->tied_to_node || !pod.node_name.empty()) return false;
  absl::flat_hash_map<Symbol, int64_t> in_domain;
  for (const Sort& sort : sorts_)
    in_domain[sort.domain] += std::ssize(sort.copies);

  // The roomiest sort makes for the fewest nodes, even domains for the fewest
  // that an outage takes, and a sort that is in use for a short answer.
  const auto requests = pod.spec->demand.requests.Items();
  std::vector<std::tuple<int64_t, int64_t, int64_t, Sort*>> ranks;
  for (Sort& sort : sorts_) {
    const int64_t room = RoomFor(requests, sort.like);
    if (room > 0 && !(failed_domain && sort.domain == *failed_domain))
      ranks.emplace_back(-room, in_domain[sort.domain],
                         -std::ssize(sort.copies), &sort);
  }
  std::ranges::sort(ranks);

  const int64_t members =
      view_.options().KeepsGangOf(*pod.spec)
          ? std::max(MinPodsOf(view_.index(), pod).value_or(1), 1)
          : 1;
  for (const auto& [minus_room, crowding, minus_copies, sort] : ranks) {
    if (!view_.CheckStopped().ok()) break;
    for (const int64_t count : std::set<int64_t>{
             1, (members - minus_room - 1) / -minus_room, members}) {
      if (TryCopies(*sort, count, pod)) return true;
    }
  }
  return false;
}

bool NodeSupply::TryCopies(Sort& sort, int64_t count, const Pod& pod) {
  if (count > kMaxNewNodes) return false;
  Savepoint added(view_.index());
  Candidates candidates = Candidates::Whole(view_);
  candidates.nodes = {};
  int serial = sort.next_serial;
  std::vector<Symbol> names;
  while (std::ssize(names) < count) {
    names.push_back(sort.like.FreeName(view_.nodes(), serial));
    candidates.nodes.Insert(sort.like.AddCopy(view_.index(), names.back()));
  }
  if (!FindPlacement(view_, pod, candidates, Resort::kNothing)) return false;
  if (size() + count > kMaxNewNodes) {
    ran_out_ = closed_ = true;
    return false;
  }
  added.Commit();
  sort.next_serial = serial;
  sort.copies.insert(sort.copies.end(), names.begin(), names.end());
  return true;
}

}  // namespace lodestone
