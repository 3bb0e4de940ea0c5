#ifndef LODESTONE_INSIGHT_EXPLAIN_EVENTS_H_
#define LODESTONE_INSIGHT_EXPLAIN_EVENTS_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/symbol.h"
#include "engine/view.h"
#include "lodestone/v1/insight.pb.h"
#include "model/evidence.h"
#include "model/pod.h"

namespace lodestone {

using EventPtr = std::shared_ptr<const Event>;

// Reads the Events that one answer needs. An answer can do without them.
class Events {
 public:
  // `view` must outlive this.
  explicit Events(const View& view) : view_(view) {}

  // For asking about many objects of `ns`, or of the cluster if that is empty.
  void ReadAllOf(const Symbol& ns) {
    copy_ =
        SavedEvidence::CopyOf(view_.evidence(), ns, {Kind::kEvent, Kind::kPod});
  }
  const Evidence& evidence() const { return copy_ ? *copy_ : view_.evidence(); }

  // The latest first, with no repeats. If both have a UID, an Event must be
  // about this object, and not an earlier one of its name.
  std::vector<EventPtr> Of(absl::string_view kind, const Symbol& ns,
                           absl::string_view name, absl::string_view uid);
  std::vector<EventPtr> Of(const Object& object) {
    return Of(InfoOf(object.kind).name, object.ns, object.name, object.uid);
  }
  // The same, less those of a stage that the pod has passed.
  std::vector<EventPtr> OfPod(const Pod& pod);

  // Adds `events` to the answer's, or says why there are none.
  void Write(const std::vector<EventPtr>& events,
             v1::ExplainResponse& response) const;

 private:
  const View& view_;
  std::optional<SavedEvidence> copy_;
  // After the first, nothing more is asked for.
  absl::Status error_;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_EXPLAIN_EVENTS_H_
