#ifndef LODESTONE_ENGINE_LIKENESS_H_
#define LODESTONE_ENGINE_LIKENESS_H_

#include <cstdint>
#include <string>
#include <utility>

#include "model/pod.h"
#include "rules/framework/clauses.h"

namespace lodestone {

// Pods that have the same likeness fit, or do not, for the same reasons.
struct Likeness {
  // For a pod that is planned alone. One that is nominated is like no other.
  static Likeness Of(const Pod& pod, bool is_nominated) {
    return {.ns = pod.ns,
            .labels = pod.labels.begin(),
            .spec = pod.spec,
            .claims = pod.claims,
            .created = HasStrictPreferences(*pod.spec) ? pod.created : 0,
            .nominee = is_nominated ? pod.name : ""};
  }
  static Likeness Of(const Pod& pod) {
    return Of(pod, pod.pending && !pod.pending->nominated_node.empty());
  }
  // For a pod that waits with its gang.
  static Likeness OfGang(const Pod& member) { return {.gang = member.gang()}; }

  bool operator==(const Likeness&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Likeness& l) {
    return H::combine(std::move(hash), l.ns, l.labels, l.spec, l.claims,
                      l.created, l.nominee, l.gang);
  }

  Symbol ns;
  // Labels are interned, so where they start tells them apart.
  const Label* labels = nullptr;
  Interned<PodSpec> spec;
  Interned<PodClaims> claims;
  // Its age matters only to a rule that relaxes.
  int64_t created = 0;
  std::string nominee;
  GangId gang;
};

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_LIKENESS_H_
