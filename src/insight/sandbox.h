#ifndef LODESTONE_INSIGHT_SANDBOX_H_
#define LODESTONE_INSIGHT_SANDBOX_H_

#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "extender/extender.h"
#include "index/index.h"

namespace lodestone {

// One request's own copy of the cluster, to change at will.
class Sandbox {
 public:
  static constexpr absl::Duration kTimeLimit = absl::Minutes(2);

  enum class Reservations : bool { kIgnore, kCountAsBound };

  // `extender` must outlive this.
  explicit Sandbox(Extender& extender);
  // Call once. Holds the extender's lock only to copy pointers.
  absl::Status Load(Reservations reservations);

  Index& index() { return index_; }
  const NodeTable& nodes() const { return index_.nodes(); }
  const ExtenderOptions& options() const { return extender_.options(); }
  const Profile& profile() const { return options().profile; }
  // When the request began. The sandbox's time stands still.
  absl::Time now() const { return now_; }

  // Every pod, by name.
  std::vector<PodPtr> Pods() const;
  // ResourceExhausted once the request has run for kTimeLimit.
  absl::Status CheckTime() const;

 private:
  Extender& extender_;
  const absl::Time now_;
  Index index_;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SANDBOX_H_
