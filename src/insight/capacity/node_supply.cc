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

absl::Status NodeSupply::ReadShapes() {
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
  const NodeIdentities identities(view_.index());
  for (const NodeId node : nodes.ByName(matches)) {
    NodeTemplate like = NodeTemplate::Of(view_.index(), node, identities);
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
    shapes_.push_back(
        {.like = std::move(like), .domain = domain ? *domain : Symbol()});
  }
  return absl::OkStatus();
}

absl::Status NodeSupply::Begin() {
  if (!std::exchange(read_, true)) RETURN_IF_ERROR(ReadShapes());
  Restore();
  return absl::OkStatus();
}

void NodeSupply::Restore() {
  for (const NodeShape& shape : shapes_) {
    for (const Symbol& name : shape.copies) {
      if (!view_.nodes().Find(name.view()))
        shape.like.AddCopy(view_.index(), name);
    }
  }
}

int64_t NodeSupply::size() const {
  return std::accumulate(shapes_.begin(), shapes_.end(), int64_t{0},
                         [](int64_t sum, const NodeShape& shape) {
                           return sum + std::ssize(shape.copies);
                         });
}

bool NodeSupply::AddFor(const Pod& pod, const Symbol* failed_domain) {
  if (closed_ || pod.spec->tied_to_node || !pod.node_name.empty()) return false;
  absl::flat_hash_map<Symbol, int64_t> in_domain;
  for (const NodeShape& shape : shapes_)
    in_domain[shape.domain] += std::ssize(shape.copies);

  // The shape that holds most such pods comes first, so that few nodes are
  // needed. Ties go to the domain with the fewest new nodes, so that an outage
  // takes few of them, and then to a shape that is in use, so that the answer
  // is short.
  const auto requests = pod.spec->demand.requests.Items();
  std::vector<std::tuple<int64_t, int64_t, int64_t, NodeShape*>> ranks;
  for (NodeShape& shape : shapes_) {
    const int64_t room = RoomFor(requests, shape.like);
    if (room > 0 && !(failed_domain && shape.domain == *failed_domain))
      ranks.emplace_back(-room, in_domain[shape.domain],
                         -std::ssize(shape.copies), &shape);
  }
  std::ranges::sort(ranks);

  const int64_t members =
      view_.options().KeepsGangOf(*pod.spec)
          ? std::max(MinPodsOf(view_.index(), pod).value_or(1), 1)
          : 1;
  for (const auto& [minus_room, crowding, minus_copies, shape] : ranks) {
    if (!view_.CheckStopped().ok()) break;
    for (const int64_t count : std::set<int64_t>{
             1, (members - minus_room - 1) / -minus_room, members}) {
      if (TryCopies(*shape, count, pod)) return true;
    }
  }
  return false;
}

bool NodeSupply::TryCopies(NodeShape& shape, int64_t count, const Pod& pod) {
  if (count > kMaxNewNodes) return false;
  Savepoint added(view_.index());
  Candidates candidates = Candidates::Whole(view_);
  candidates.nodes = {};
  int serial = shape.next_serial;
  std::vector<Symbol> names;
  while (std::ssize(names) < count) {
    names.push_back(shape.like.FreeName(view_.nodes(), serial));
    candidates.nodes.Insert(shape.like.AddCopy(view_.index(), names.back()));
  }
  if (!FindPlacement(view_, pod, candidates, Fallback::kNone)) return false;
  if (size() + count > kMaxNewNodes) {
    ran_out_ = closed_ = true;
    return false;
  }
  added.Commit();
  shape.next_serial = serial;
  shape.copies.insert(shape.copies.end(), names.begin(), names.end());
  return true;
}

}  // namespace lodestone
