#ifndef LODESTONE_WORKLOADS_REPLACEMENTS_H_
#define LODESTONE_WORKLOADS_REPLACEMENTS_H_

#include <memory>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/interned.h"
#include "base/symbol.h"
#include "index/object_store.h"
#include "model/object.h"
#include "model/pod.h"

namespace lodestone {

// The pod that a controller makes when one of its pods has left its node.
//
// It is the controller's template, as admission would change it today. Webhooks
// cannot be asked, but the old pod shows what they add. A difference between
// that pod and the template can also come from an edit of either, which the
// replacement does not inherit. So there may be two candidates.
struct Replacement {
  // The candidate that is harder to place: where it fits, the real one does.
  // It has the old pod's name, so a decision for it does not count that pod.
  // It has a node only if the template names one.
  PodPtr pod;
  // The one that is easier to place. Null if there is no doubt.
  PodPtr lenient;
  // Why admission refuses it, apart from what the quotas have left.
  absl::Status refusal;
  // False if the template, or what admission goes by, could not be read.
  bool is_known = true;
  // What an answer that counts on `pod` must say of its workload, as a clause.
  // Empty if there is nothing to say. The text is static.
  absl::string_view assumption;
};

// Makes replacements. It reads and admits each template once.
class Replacements {
 public:
  // `objects` must outlive this. What admission goes by must not change after
  // the first call, apart from the usage of quotas.
  explicit Replacements(const ObjectStore& objects);
  ~Replacements();

  Replacement For(const Pod& pod);

  // `pod` has just been made from a manifest, which the stored controller knows
  // nothing of. It and its like are replaced by their like.
  void NoteNew(const Pod& pod) { named_nodes_[pod.spec] = pod.node_name; }

 private:
  class Template;

  const ObjectStore& objects_;
  // By controller.
  absl::flat_hash_map<ObjectPtr, std::unique_ptr<Template>> templates_;
  // The spec.nodeName of the new pods, which is mostly empty.
  absl::flat_hash_map<Interned<PodSpec>, Symbol> named_nodes_;
};

}  // namespace lodestone

#endif  // LODESTONE_WORKLOADS_REPLACEMENTS_H_
