// The taints that well-known components set, and what they say of a node.

#ifndef LODESTONE_MODEL_KNOWN_TAINTS_H_
#define LODESTONE_MODEL_KNOWN_TAINTS_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "model/node.h"
#include "model/taint.h"

namespace lodestone {

struct KnownTaint {
  enum class Meaning : uint8_t {
    // An autoscaler or an operator is taking the node away.
    kLeaving,
    kUnwell,
    // Something has yet to be set up on the node.
    kUninitialized,
    kControlPlane,
    // The node stands for a service that runs pods elsewhere.
    kServerless,
    // Its pods need another operating system or processor.
    kOtherPlatform,
    kCordoned,
    kDevice,
    kSetAside,
  };

  // Whether an ordinary pod may ever be told to tolerate it.
  bool MayBeTolerated() const { return meaning >= Meaning::kDevice; }

  // A "*" at either end stands for any text.
  absl::string_view key;
  Meaning meaning;
  // "the kubelet".
  absl::string_view set_by;
  // It follows "It is lifted": "when the node is ready". Empty if it stays.
  absl::string_view lifted;
  // The node condition whose message says more, if there is one.
  absl::string_view condition;
};

inline constexpr absl::string_view kNotReadyTaint =
    "node.kubernetes.io/not-ready";
inline constexpr absl::string_view kCordonTaint =
    "node.kubernetes.io/unschedulable";

// Null for a taint that is not in the table.
const KnownTaint* FindKnownTaint(absl::string_view key);

// Whether a taint that keeps pods off, a condition or a label of the node has
// that meaning.
bool NodeIs(KnownTaint::Meaning meaning, const Node& node);

}  // namespace lodestone

#endif  // LODESTONE_MODEL_KNOWN_TAINTS_H_
