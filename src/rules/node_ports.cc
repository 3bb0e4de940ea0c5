#include <utility>

#include "absl/strings/str_cat.h"
#include "index/node_set.h"
#include "model/pod.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

constexpr Cause kPortTaken = {
    "node(s) didn't have free ports for the requested pod ports"};

// A port that the pod wants and `other` has; null if there is none.
const HostPort* Clash(const CompiledPod& incoming, const Pod& other) {
  for (const HostPort& wanted : incoming.spec().ports) {
    for (const HostPort& taken : other.spec->ports) {
      if (wanted.ConflictsWith(taken)) return &wanted;
    }
  }
  return nullptr;
}

const Pod* Occupant(const CompiledPod& incoming, NodeId node) {
  for (const Pod* other : incoming.nodes()[node].port_users) {
    if (Clash(incoming, *other)) return other;
  }
  return nullptr;
}

bool Applies(const CompiledPod& incoming) {
  return !incoming.spec().ports.empty();
}

void Filter(const CompiledPod& incoming, Findings& findings) {
  NodeSet taken;
  for (const NodeId node : findings.candidates()) {
    if (Occupant(incoming, node)) taken.Insert(node);
  }
  findings.Reject(std::move(taken), {&kPortTaken}, Remedy::kEviction,
                  [&](NodeId node) {
                    const Pod& other = *Occupant(incoming, node);
                    const HostPort& port = *Clash(incoming, other);
                    return absl::StrCat(other.FullName(), " uses host port ",
                                        port.port, "/", port.protocol.view());
                  });
}

Influence InfluenceOf(const CompiledPod& incoming, const Pod& other) {
  return {.hinders =
              incoming.MayShareNodeWith(other) && Clash(incoming, other)};
}

}  // namespace

extern const Rule kNodePorts = {.name = "NodePorts",
                                .applies = Applies,
                                .filter = Filter,
                                .influence = InfluenceOf,
                                .kubelet_checks = true};

}  // namespace lodestone
