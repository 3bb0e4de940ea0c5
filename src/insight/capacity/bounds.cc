#include "insight/capacity/bounds.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/numeric/int128.h"
#include "insight/simulate/replacer.h"

namespace lodestone {
namespace {

using Sum = absl::int128;

// What a pod is to a bound.
enum class Role : uint8_t { kStays, kMayMove, kMayVanish };

// One resource, or with an empty name the number of pods.
class Account {
 public:
  // Only the `open` nodes can take more of the pods that may move.
  Account(const NodeTable& nodes, const NodeSet& open, Symbol name,
          absl::FunctionRef<Role(const Pod&)> role_of)
      : name_(std::move(name)), offers_(nodes.all().limit()) {
    std::vector<int64_t> moving(offers_.size());
    for (const NodeId node : nodes.all()) {
      offers_[node] = AllocatableOf(*nodes[node].node);
      for (const Pod* pod : nodes[node].pods) {
        const Role role = role_of(*pod);
        if (role == Role::kStays) offers_[node] -= RequestOf(*pod);
        if (role != Role::kMayMove) continue;
        moving[node] += RequestOf(*pod);
        unit_ = std::gcd(unit_, RequestOf(*pod));
      }
      needed_ += moving[node];
    }
    for (const NodeId node : nodes.all())
      offers_[node] = Usable(
          std::max(open.Contains(node) ? offers_[node] : 0, moving[node]));
  }

  // What the pods that may move request, and what nodes have for them.
  Sum needed() const { return needed_; }
  int64_t OfferOf(NodeId node) const { return offers_[node]; }
  Sum OfferOf(const NodeSet& nodes) const {
    Sum sum = 0;
    for (const NodeId node : nodes) sum += offers_[node];
    return sum;
  }
  int64_t OfferOf(const NodeTemplate& like) const {
    int64_t offer = AllocatableOf(like.node);
    for (const Pod& daemon : like.daemons) offer -= RequestOf(daemon);
    return Usable(std::max<int64_t>(offer, 0));
  }

 private:
  int64_t AllocatableOf(const Node& node) const {
    return name_.empty() ? node.max_pods : node.allocatable.Get(name_);
  }
  int64_t RequestOf(const Pod& pod) const {
    return name_.empty() ? 1 : pod.spec->demand.requests.Get(name_);
  }
  // Every request is a multiple of the unit, so no pod can use what is over.
  int64_t Usable(int64_t amount) const {
    return unit_ == 0 ? amount : amount - amount % unit_;
  }

  Symbol name_;
  int64_t unit_ = 0;
  Sum needed_ = 0;
  std::vector<int64_t> offers_;
};

// The nodes whose labels and taints let in any pod that may move.
NodeSet OpenNodes(const NodeTable& nodes,
                  absl::FunctionRef<Role(const Pod&)> role_of) {
  absl::flat_hash_set<Interned<PodSpec>> specs;
  for (const NodeId node : nodes.all()) {
    for (const Pod* pod : nodes[node].pods) {
      if (role_of(*pod) == Role::kMayMove) specs.insert(pod->spec);
    }
  }
  NodeSet open;
  for (const NodeId node : nodes.all())
    open.Set(node,
             std::ranges::any_of(specs, [&](const Interned<PodSpec>& spec) {
               return MaySuit(*spec, *nodes[node].node);
             }));
  return open;
}

std::vector<Account> AccountsOf(const NodeTable& nodes,
                                absl::FunctionRef<Role(const Pod&)> role_of) {
  std::set<Symbol> names = {Symbol()};
  for (const NodeId node : nodes.all()) {
    for (const auto& [name, amount] : nodes[node].used.requests.Items())
      names.insert(name);
  }
  std::vector<Account> accounts;
  accounts.reserve(names.size());
  const NodeSet open = OpenNodes(nodes, role_of);
  for (const Symbol& name : names)
    accounts.emplace_back(nodes, open, name, role_of);
  return accounts;
}

Role RoleInOutage(const Pod& pod) {
  if (pod.spec->tied_to_node) return Role::kStays;
  return IsReplaced(pod) && !pod.terminating ? Role::kMayMove
                                             : Role::kMayVanish;
}

}  // namespace

int64_t FewestNodesToAdd(const View& view, const std::deque<NodeShape>& supply,
                         absl::FunctionRef<bool(const Pod&)> is_new,
                         const Symbol& key) {
  const NodeTable& nodes = view.nodes();
  int32_t highest = INT32_MIN;
  for (const NodeId node : nodes.all()) {
    for (const Pod* pod : nodes[node].pods) {
      if (is_new(*pod) && !pod->spec->tied_to_node)
        highest = std::max(highest, pod->spec->priority);
    }
  }
  const auto role_of = [&](const Pod& pod) {
    if (!key.empty() || pod.spec->tied_to_node || pod.spec->priority < highest)
      return RoleInOutage(pod);
    return is_new(pod) ? Role::kMayMove : Role::kStays;
  };
  NodeSet old = nodes.all();
  for (const NodeShape& shape : supply) {
    for (const Symbol& name : shape.copies)
      old.Erase(nodes.Find(name.view()).value());
  }

  Sum fewest = 0;
  for (const Account& account : AccountsOf(nodes, role_of)) {
    Sum largest_domain = 0;
    if (!key.empty()) {
      for (const Topology::Domain& domain : nodes.topology(key).domains())
        largest_domain = std::max(
            largest_domain, account.OfferOf(old & (NodeSet() |= domain.nodes)));
    }
    int64_t each = 0;
    for (const NodeShape& shape : supply)
      each = std::max(each, account.OfferOf(shape.like));
    const Sum lacking =
        account.needed() - account.OfferOf(old) + largest_domain;
    if (each > 0) fewest = std::max(fewest, (lacking + each - 1) / each);
  }
  return static_cast<int64_t>(fewest);
}

int64_t MostNodesToRemove(const View& view, const NodeSet& candidates,
                          const Symbol& key) {
  const NodeTable& nodes = view.nodes();
  const Topology& topology = nodes.topology(key);
  const auto domains = static_cast<int64_t>(topology.size());
  const bool spares_domain =
      !key.empty() && domains > 1 && topology.nodes().size() == nodes.size();
  auto most = static_cast<int64_t>(candidates.size());
  for (const Account& account : AccountsOf(nodes, RoleInOutage)) {
    // The largest domain that is left has at least an even share.
    Sum spare = account.OfferOf(nodes.all()) -
                (spares_domain ? account.needed() * domains / (domains - 1)
                               : account.needed());
    std::vector<int64_t> offers;
    for (const NodeId node : candidates)
      offers.push_back(account.OfferOf(node));
    std::ranges::sort(offers);
    most = std::min<int64_t>(most,
                             std::ranges::find_if(offers, [&](int64_t offer) {
                               return (spare -= offer) < 0;
                             }) - offers.begin());
  }
  return most;
}

}  // namespace lodestone
