#include "absl/strings/str_cat.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

// A port that the subject wants and `other` has; null if there is none.
const HostPort* Clash(const Subject& subject, const Pod& other) {
  for (const HostPort& wanted : subject.spec().ports) {
    for (const HostPort& taken : other.spec->ports) {
      if (wanted.ConflictsWith(taken)) return &wanted;
    }
  }
  return nullptr;
}

const Pod* Occupant(const Subject& subject, NodeId node) {
  for (const Pod* other : subject.nodes()[node].port_users) {
    if (Clash(subject, *other)) return other;
  }
  return nullptr;
}

void Filter(const Subject& subject, Findings& findings) {
  if (subject.spec().ports.empty()) return;
  NodeSet taken;
  for (const NodeId node : findings.candidates()) {
    if (Occupant(subject, node)) taken.Insert(node);
  }
  findings.Reject(std::move(taken),
                  "node(s) didn't have free ports for the requested pod ports",
                  Remedy::kEviction, [&](NodeId node) {
                    const Pod& other = *Occupant(subject, node);
                    const HostPort& port = *Clash(subject, other);
                    return absl::StrCat(other.FullName(), " uses host port ",
                                        port.port, "/", port.protocol.view());
                  });
}

Bearing BearingOf(const Subject& subject, const Pod& other) {
  return {.hinders = subject.MayShareNodeWith(other) && Clash(subject, other)};
}

}  // namespace

extern const Rule kNodePorts = {
    .name = "NodePorts", .filter = Filter, .bearing = BearingOf};

}  // namespace lodestone
