#include "insight/capacity/node_supply.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "base/status_macros.h"
#include "engine/gangs/gang.h"
#include "index/savepoint.h"
#include "insight/placement.h"
#include "insight/pools/karpenter.h"
#include "insight/pools/offers.h"
#include "rules/framework/device_claims.h"

namespace lodestone {
namespace {

// Cluster Autoscaler's default.
constexpr int32_t kLowestPriorityServed = -10;

// How many pods like this one a new node could hold, by their requests alone.
int64_t RoomFor(const std::vector<std::pair<Symbol, int64_t>>& requests,
                const Node& node, absl::Span<const Pod> daemons) {
  int64_t room = node.max_pods - std::ssize(daemons);
  for (const auto& [name, request] : requests) {
    int64_t free = node.allocatable.Get(name);
    for (const Pod& daemon : daemons)
      free -= daemon.spec->demand.requests.Get(name);
    room = std::min(room, free / request);
  }
  return room;
}

}  // namespace

absl::Status NodeSupply::ReadGrownPool() {
  Pool& grown = grown_.emplace();
  const auto named = std::ranges::find(pools_, request_.grow(), &Pool::name);
  if (named != pools_.end() && !view_.nodes().Find(request_.grow())) {
    grown.sizes = named->sizes;
    for (NodeTemplate& size : grown.sizes) daemons_->PutOn(size);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const NodeSet matches,
                   SelectNodes(view_.nodes(), request_.grow()));
  const NodeIdentities identities(view_.index());
  for (const NodeId node : view_.nodes().ByName(matches))
    grown.sizes.push_back(NodeTemplate::Of(view_.index(), node, identities));
  return absl::OkStatus();
}

void NodeSupply::ReadPoolsOnce() {
  if (std::exchange(has_pools_, true)) return;
  pools_ = ReadPools(view_);
  if (!pools_.empty()) daemons_.emplace(view_, applied_);
}

absl::Status NodeSupply::Begin() {
  raised_.clear();
  swapped_.clear();
  if (!std::exchange(has_begun_, true)) {
    for (const std::string& text : request_.failures()) {
      if (view_.nodes().Find(text)) continue;
      ASSIGN_OR_RETURN(failures_.emplace_back(), ParseSelector(text));
    }
    ReadPoolsOnce();
    if (grows()) RETURN_IF_ERROR(ReadGrownPool());
  }
  Restore();
  return absl::OkStatus();
}

void NodeSupply::Restore() {
  added_.clear();
  for (NodeShape& shape : shapes_) {
    const auto is_gone = [&](const Symbol& name) {
      return !view_.nodes().Find(name.view());
    };
    if (!grows()) std::erase_if(shape.copies, is_gone);
    if (!grows() && shape.copies.empty()) shape.next_serial = 1;
    for (const Symbol& name : shape.copies) {
      if (is_gone(name)) shape.like.AddCopy(view_.index(), name);
      added_.insert(name);
    }
  }
}

int64_t NodeSupply::size() const {
  return std::accumulate(shapes_.begin(), shapes_.end(), int64_t{0},
                         [](int64_t sum, const NodeShape& shape) {
                           return sum + std::ssize(shape.copies);
                         });
}

const Pool* NodeSupply::PoolOf(const Symbol& node) const {
  const auto found = std::ranges::find_if(pools_, [&](const Pool& pool) {
    return pool.name == node.view() ||
           std::ranges::count(pool.members, node) > 0;
  });
  return found == pools_.end() ? nullptr : &*found;
}

bool NodeSupply::HasFailed(const Node& node) const {
  const Symbol* domain =
      failed_domain_ ? node.labels.Find(Symbol(request_.fail_each())) : nullptr;
  return (domain && *domain == *failed_domain_) ||
         std::ranges::any_of(failures_, [&](const LabelSelector& failure) {
           return failure.Matches(node.labels);
         });
}

bool MaySuit(const PodSpec& spec, const Node& node) {
  const auto matches = [&](const NodeTerm& term) {
    return term.labels.Matches(node.labels);
  };
  return spec.node_selector.Matches(node.labels) &&
         (!spec.required_nodes ||
          std::ranges::any_of(*spec.required_nodes, matches)) &&
         (!node.taints ||
          std::ranges::none_of(*node.taints, [&](const Taint& taint) {
            return spec.IsKeptOffBy(taint);
          }));
}

std::vector<NodeShape*> NodeSupply::OfferedBy(const Pool& pool,
                                              const Pod& pod) {
  if (const auto known = offered_.find({&pool, pod.spec});
      known != offered_.end() && (!pod.claims || !pool.any_size))
    return known->second;
  const Symbol key =
      request_.fail_each().empty() ? ZoneKey() : Symbol(request_.fail_each());
  const auto requests = PlainRequestsOf(view_.objects(), *pod.spec);
  std::vector<NodeShape*> offered;
  for (NodeTemplate& like : KnownOffers(view_, pool, pod)) {
    const Node& node = like.node;
    if (!MaySuit(*pod.spec, node) || RoomFor(requests, node, {}) <= 0) continue;
    NodeShape*& shape = known_shapes_[{&pool, node.labels.begin(), node.taints,
                                       node.allocatable, node.max_pods}];
    if (!shape) {
      const Symbol* domain = node.labels.Find(key);
      shape =
          &shapes_.emplace_back(NodeShape{.like = like,
                                          .pool = &pool,
                                          .domain = domain ? *domain : Symbol(),
                                          .has_daemons = grows()});
      if (!grows())
        shape->like.stem = pool.name.substr(pool.name.rfind('/') + 1) + "-new";
    }
    if (std::ranges::count(offered, shape) == 0) offered.push_back(shape);
  }
  return offered_[{&pool, pod.spec}] = offered;
}

std::vector<NodeShape*> NodeSupply::ShapesFor(const Pool& pool,
                                              const Pod& pod) {
  const std::vector<NodeShape*> offered = OfferedBy(pool, pod);
  if (offered.empty()) return {};
  absl::flat_hash_map<Symbol, int64_t> in_domain;
  for (const NodeShape& shape : shapes_)
    in_domain[shape.domain] += std::ssize(shape.copies);
  // The shape that holds most such pods comes first, so that few nodes are
  // needed. Ties go to the domain with the fewest new nodes, so that an outage
  // takes few of them, and then to a shape that is in use, so that the answer
  // is short.
  const auto requests = PlainRequestsOf(view_.objects(), *pod.spec);
  std::vector<std::tuple<int64_t, int64_t, int64_t, size_t>> ranks;
  for (size_t i = 0; i < offered.size(); ++i) {
    const NodeShape& shape = *offered[i];
    if (!HasFailed(shape.like.node))
      ranks.emplace_back(
          -RoomFor(requests, shape.like.node,
                   grows() ? shape.like.daemons : absl::Span<const Pod>()),
          in_domain[shape.domain], -std::ssize(shape.copies), i);
  }
  std::ranges::sort(ranks);
  std::vector<NodeShape*> ranked;
  ranked.reserve(ranks.size());
  for (const auto& [minus_room, crowding, minus_copies, i] : ranks)
    ranked.push_back(offered[i]);
  return ranked;
}

void NodeSupply::CountSwap(const Node& old, const Node& successor) {
  if (old.name == successor.name) return;
  for (const auto& [node, sign] :
       {std::pair(&old, -1), std::pair(&successor, 1)}) {
    const Pool* pool = PoolOf(Symbol(node->name));
    if (!pool) continue;
    for (const Pool::Limit& limit : pool->limits)
      swapped_[pool].Add(limit.resource, sign * limit.ShareOf(node->capacity));
  }
}

Resources NodeSupply::UsedOf(const Pool& pool) const {
  Resources used = swapped_.contains(&pool) ? swapped_.at(&pool) : Resources();
  for (const Pool::Limit& limit : pool.limits) {
    used.Add(limit.resource, limit.used);
    for (const NodeShape& shape : shapes_) {
      if (shape.pool == &pool)
        used.Add(limit.resource, std::ssize(shape.copies) *
                                     limit.ShareOf(shape.like.node.capacity));
    }
  }
  return used;
}

std::optional<Pool::Limit> NodeSupply::LimitPassed(const Pool& pool,
                                                   const Resources& each,
                                                   int64_t count) const {
  const auto raised = raised_.find(pool.Title());
  const Resources used = UsedOf(pool);
  for (Pool::Limit limit : pool.limits) {
    limit.used = used.Get(limit.resource);
    if (raised != raised_.end())
      limit.most += raised->second.Get(limit.resource);
    if (limit.used + count * limit.ShareOf(each) > limit.most) return limit;
  }
  return std::nullopt;
}

int64_t NodeSupply::CountLeftOver(const Pod& pod) {
  std::vector<PodPtr> waiting = {std::make_shared<Pod>(pod)};
  if (WaitsWithGang(view_.index(), view_.options(), pod)) {
    for (const Pod* other : view_.index().gangs().Of(pod).pending) {
      if (other->name != pod.name)
        waiting.push_back(std::make_shared<Pod>(*other));
    }
  } else if (!pod.spec->own_rules) {
    return 1;
  }
  const std::vector<const Rule*> rules = RulesWhere(
      [](const Rule& rule) { return rule.use != Rule::Use::kAlways; });
  const Savepoint tried(view_.index());
  return std::ranges::count_if(waiting, [&](const PodPtr& each) {
    Decision decision = view_.Decide(*each);
    const Findings findings = decision.Check(rules, view_.nodes().all());
    if (!findings.passed().empty())
      view_.index().Assume(
          each->On(view_.nodes()[*findings.passed().begin()].name));
    return findings.passed().empty();
  });
}

std::string NodeSupply::WhyIgnored(const Pod& pod) {
  if (pod.spec->tied_to_node)
    return "no autoscaler adds one for a DaemonSet's pod, which belongs to the "
           "node that it was made for";
  if (!pod.node_name.empty() || !pod.spec->pinned_node.empty())
    return "the pod is pinned to one node";
  if (!grows() && CountLeftOver(pod) == 0)
    return "only a rule of Lodestone's blocks the pod, so the autoscaler "
           "believes that it fits";
  return "";
}

std::vector<int64_t> NodeSupply::CountsToTry(const NodeShape& shape,
                                             const Pod& pod) {
  const int64_t room = RoomFor(PlainRequestsOf(view_.objects(), *pod.spec),
                               shape.like.node, shape.like.daemons);
  if (room <= 0) return {};
  if (!view_.options().KeepsGangOf(*pod.spec)) return {1};
  // An autoscaler adds nodes for the members that it finds no room for.
  const int64_t members =
      grows() ? std::max(MinPodsOf(view_.index(), pod).value_or(1), 1)
              : CountLeftOver(pod);
  const std::set<int64_t> counts = {1, (members + room - 1) / room, members};
  return {counts.begin(), counts.end()};
}

bool NodeSupply::TryCopies(NodeShape& shape, int64_t count, const Pod& pod,
                           bool keep) {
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
  if (!keep) return true;
  if (size() + count > kMaxNewNodes) {
    ran_out_ = closed_ = true;
    return false;
  }
  added.Commit();
  shape.next_serial = serial;
  shape.copies.insert(shape.copies.end(), names.begin(), names.end());
  added_.insert(names.begin(), names.end());
  return true;
}

bool NodeSupply::AddFor(const Pod& pod) {
  if (closed_ || (!grows() && pools_.empty()) || !WhyIgnored(pod).empty())
    return false;
  for (const Pool& pool : grown_ ? absl::MakeConstSpan(&*grown_, 1)
                                 : absl::MakeConstSpan(pools_)) {
    if (!grows() && (!pool.trouble.empty() || !pool.doubt.empty() ||
                     !WhyRefuses(pool, pod).empty()))
      continue;
    for (NodeShape* shape : ShapesFor(pool, pod)) {
      if (!view_.CheckStopped().ok()) return false;
      if (LimitPassed(pool, shape->like.node.capacity, 1)) continue;
      for (const int64_t count : CountsToTry(WithDaemons(*shape), pod)) {
        if (!LimitPassed(pool, shape->like.node.capacity, count) &&
            TryCopies(*shape, count, pod, /*keep=*/true))
          return true;
      }
    }
  }
  return false;
}

NodeShape& NodeSupply::WithDaemons(NodeShape& shape) {
  if (!std::exchange(shape.has_daemons, true)) daemons_->PutOn(shape.like);
  return shape;
}

std::string NodeSupply::WhyRefuses(const Pool& pool, const Pod& pod) {
  if (pool.source == Pool::Source::kKarpenter)
    return pool.any_size ? WhyKarpenterRefuses(pool, pod) : "";
  if (pod.spec->priority >= kLowestPriorityServed) return "";
  return absl::StrCat("the pod's priority of ", pod.spec->priority,
                      " is below the autoscaler's cutoff, which is ",
                      kLowestPriorityServed, " by default");
}

std::vector<size_t> NodeSupply::Counts() const {
  std::vector<size_t> counts;
  counts.reserve(shapes_.size());
  for (const NodeShape& shape : shapes_) counts.push_back(shape.copies.size());
  return counts;
}

void NodeSupply::Describe(
    const google::protobuf::RepeatedPtrField<std::string>& keys,
    const std::vector<size_t>& since,
    google::protobuf::RepeatedPtrField<v1::SimulateResponse::NewNodes>& to)
    const {
  for (size_t i = 0; i < shapes_.size(); ++i) {
    const NodeShape& shape = shapes_[i];
    const Node& node = shape.like.node;
    const size_t count =
        shape.copies.size() - (i < since.size() ? since[i] : 0);
    if (count == 0) continue;
    v1::SimulateResponse::NewNodes& added = *to.Add();
    added.set_like(node.name);
    added.set_count(static_cast<int>(count));
    if (const Pool* pool = grows() ? PoolOf(Symbol(node.name)) : shape.pool)
      added.set_pool(pool->Title());
    const auto value_of = [&](const Symbol& key) {
      return node.labels.Find(key) ? node.labels.Find(key)->str() : "";
    };
    added.set_zone(value_of(ZoneKey()));
    for (const std::string& key : keys)
      added.add_domains(value_of(Symbol(key)));
    for (const auto& [key, value] : node.labels) {
      if (std::ranges::count(shape.like.own_keys, key) == 0)
        (*added.mutable_labels())[key.str()] = value.str();
    }
    for (const Taint& taint : node.taints ? *node.taints : std::vector<Taint>())
      added.add_taints(taint.ToString());
    for (const auto& [name, amount] : node.allocatable.Items())
      (*added.mutable_allocatable())[name.str()] = FormatAmount(name, amount);
    (*added.mutable_allocatable())["pods"] = absl::StrCat(node.max_pods);
  }
}

}  // namespace lodestone
