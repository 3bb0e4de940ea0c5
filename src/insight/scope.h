// Which pods, and which failure domains, a request is about.

#ifndef LODESTONE_INSIGHT_SCOPE_H_
#define LODESTONE_INSIGHT_SCOPE_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/symbol.h"
#include "index/node_table.h"
#include "index/object_store.h"
#include "lodestone/v1/insight.pb.h"
#include "model/pod.h"
#include "model/selector.h"

namespace lodestone {

struct Scope {
  static absl::StatusOr<Scope> Of(const v1::PodScope& scope,
                                  const ObjectStore& objects);

  bool Contains(const Pod& pod) const {
    return (ns.empty() || ns == pod.ns) && selector.Matches(pod.labels);
  }

  Symbol ns;
  LabelSelector selector;
};

// NotFound if nothing shows that the namespace exists.
absl::Status CheckNamespace(const ObjectStore& objects, const Symbol& ns);

// NotFound if no node has the label.
absl::Status CheckTopologyKey(const std::string& key, const NodeTable& nodes);

// The keys asked for, each of which some node must have. If there are none, the
// zone and any label called "rack", of those that nodes have.
absl::StatusOr<std::vector<Symbol>> TopologyKeys(
    const google::protobuf::RepeatedPtrField<std::string>& asked,
    const NodeTable& nodes);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SCOPE_H_
