#include "index/volume_pools.h"

#include <algorithm>
#include <tuple>

#include "model/kind.h"

namespace lodestone {

bool VolumePools::Smaller::operator()(const Volume* a, const Volume* b) const {
  return std::tie(a->shape.bytes, a->name) < std::tie(b->shape.bytes, b->name);
}

void VolumePools::DropIfNodesChanged() {
  if (labels_version_ == nodes_.labels_version()) return;
  labels_version_ = nodes_.labels_version();
  classes_.clear();
  answers_.clear();
}

void VolumePools::Update(const Volume* before, const Volume* after) {
  DropIfNodesChanged();
  for (const Volume* volume : {before, after}) {
    if (!volume || volume->claim_ref) continue;
    const auto filed = classes_.find(volume->shape.storage_class);
    if (filed == classes_.end()) continue;
    File(*volume, /*present=*/volume == after, filed->second);
    const NodeSet reach = nodes_.Matching(volume->affinity);
    for (Answer& answer : answers_) answer.stale |= reach;
  }
}

const VolumePools::OfClass& VolumePools::VolumesOf(
    const Symbol& storage_class) {
  const auto [entry, is_new] = classes_.try_emplace(storage_class);
  OfClass& volumes = entry->second;
  if (!is_new) return volumes;
  objects_.ForEachInGroup(
      Kind::kPersistentVolume, storage_class, [&](const Object& object) {
        const auto& volume = static_cast<const Volume&>(object);
        if (!volume.claim_ref) File(volume, /*present=*/true, volumes);
      });
  return volumes;
}

void VolumePools::File(const Volume& volume, bool present, OfClass& volumes) {
  const auto file = [&](auto& pools, const auto& key) {
    Pool& pool = pools[key];
    if (present) {
      pool.insert(&volume);
    } else {
      pool.erase(&volume);
    }
    if (pool.empty()) pools.erase(key);
  };
  const NodeSet reach = nodes_.Matching(volume.affinity);
  if (reach.HasOne()) {
    file(volumes.local, *reach.begin());
  } else if (!reach.empty()) {
    file(volumes.shared, volume.affinity);
  }
}

VolumePools::Pool VolumePools::Candidates(const Claim& claim,
                                          const NodeSet& nodes, size_t limit) {
  Pool found;
  const auto add = [&](const Pool& pool) {
    const size_t enough = found.size() + limit;
    for (auto it = pool.lower_bound(claim.shape.bytes);
         it != pool.end() && found.size() < enough; ++it) {
      if ((*it)->Suits(claim)) found.insert(*it);
    }
  };
  const OfClass& volumes = VolumesOf(claim.shape.storage_class);
  for (const auto& [affinity, pool] : volumes.shared) add(pool);
  if (volumes.local.empty()) return found;
  for (const NodeId node : nodes) {
    if (const auto pool = volumes.local.find(node); pool != volumes.local.end())
      add(pool->second);
  }
  return found;
}

void VolumePools::ForEachChoice(Claims claims, const NodeSet& nodes,
                                ChoiceVisitor visit) {
  DropIfNodesChanged();
  // The nodes on which an earlier claim has each volume.
  absl::flat_hash_map<const Volume*, NodeSet> taken;
  for (size_t i = 0; i < claims.size(); ++i) {
    NodeSet unmatched = nodes;
    // The earlier claims cannot take all of one more than their number.
    for (const Volume* volume : Candidates(*claims[i], nodes, i + 1)) {
      NodeSet& gone = taken[volume];
      const NodeSet here =
          (nodes_.Matching(volume->affinity) & unmatched) - gone;
      if (here.empty()) continue;
      gone |= here;
      unmatched -= here;
      visit(i, *volume, here);
    }
  }
}

std::vector<VolumePools::Match> VolumePools::MatchAfresh(Claims claims,
                                                         const NodeSet& nodes) {
  std::vector<Match> matches(claims.size(), {.unmatched = nodes});
  ForEachChoice(claims, nodes,
                [&](size_t claim, const Volume& volume, const NodeSet& here) {
                  matches[claim].unmatched -= here;
                  matches[claim].volume = &volume;
                });
  return matches;
}

VolumePools::Answer& VolumePools::AnswerFor(Claims claims) {
  constexpr size_t kMaxAnswers = 16;
  decltype(Answer::requests) requests;
  for (const Claim* claim : claims)
    requests.emplace_back(claim->shape, claim->selector);
  return answers_.Find(
      kMaxAnswers,
      [&](const Answer& each) { return each.requests == requests; },
      [&] {
        return Answer{.requests = requests,
                      .unmatched = std::vector<NodeSet>(claims.size()),
                      .stale = nodes_.all()};
      });
}

std::vector<VolumePools::Match> VolumePools::MatchOn(Claims claims,
                                                     const NodeSet& nodes) {
  DropIfNodesChanged();
  if (claims.empty() || nodes.HasOne()) return MatchAfresh(claims, nodes);
  Answer& answer = AnswerFor(claims);
  const NodeSet stale = answer.stale & nodes;
  answer.stale -= stale;
  std::vector<Match> matches = MatchAfresh(claims, stale);
  for (size_t i = 0; i < matches.size(); ++i) {
    answer.unmatched[i] -= stale;
    answer.unmatched[i] |= matches[i].unmatched;
    matches[i] = {.unmatched = answer.unmatched[i] & nodes};
  }
  return matches;
}

}  // namespace lodestone
