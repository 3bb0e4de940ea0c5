#include "scheduler/volcano_phases.h"

#include <algorithm>
#include <functional>
#include <memory>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "codec/json_writer.h"
#include "glog/logging.h"

namespace lodestone {
namespace {

constexpr absl::Duration kRestAfterFailure = absl::Seconds(5);

// A PodGroup does not name its scheduler. Its pods do, but an operator may
// create none until the phase has changed.
bool IsOwn(const Transaction& transaction, const PodGroup& group,
           const GangTable::Members& members) {
  const EngineOptions& options = transaction.options();
  for (const auto* pods : {&members.pending, &members.placed}) {
    if (!pods->empty())
      return std::ranges::any_of(
          *pods, [&](const Pod* pod) { return options.Schedules(*pod->spec); });
  }
  const auto schedules = [&](absl::string_view name) {
    return std::ranges::count(options.scheduled_names, name) > 0;
  };
  if (schedules("volcano") || schedules(group.queue.view())) return true;
  static const auto& volcano = *new PodQuery{{SelectorRef::Of(
      {.namespace_selector = {},
       .labels = LabelSelector::Of(
           Labels({{Symbol("app"), Symbol("volcano-scheduler")}}))})}};
  const Index& index = transaction.index();
  return group.queue.empty() && !group.is_volcanos &&
         !index.ShowsWorkOf(Symbol("volcano")) && index.Count(volcano).empty();
}

// Empty if the phase is to stay.
absl::string_view NextPhase(const Transaction& transaction,
                            const PodGroup& group) {
  const Index& index = transaction.index();
  const GangTable::Members& members =
      index.gangs().Of(GangId(group.ns, group.kind, Symbol(group.name)));
  const auto& placed = members.placed;
  if (!IsOwn(transaction, group, members)) return "";
  if (group.phase.empty() || group.phase == "Pending") return "Inqueue";
  const bool runs = group.phase == "Inqueue" &&
                    std::ssize(placed) >= group.min_pods &&
                    std::ranges::count_if(placed, [&](const Pod* pod) {
                      return index.FindAssumed(*pod) == nullptr;
                    }) >= group.min_pods;
  return runs ? "Running" : "";
}

}  // namespace

void VolcanoPhases::OnChange(const Index::Change& change) {
  const Object& object = change.latest();
  if (object.kind == Kind::kVolcanoPodGroup && change.after)
    due_.emplace(object.ns, Symbol(object.name));
  if (object.kind == Kind::kVolcanoPodGroup && !change.after)
    due_.erase({object.ns, Symbol(object.name)});
  if (object.kind != Kind::kPod || !change.after) return;
  const auto& pod = static_cast<const Pod&>(object);
  if (pod.spec->gang.source == Kind::kVolcanoPodGroup)
    due_.emplace(pod.ns, pod.spec->gang.name);
}

void VolcanoPhases::Step(Transaction& transaction,
                         const std::function<void()>& on_reply) {
  while (!due_.empty() && transaction.now().uptime >= rest_until_) {
    const auto [ns, name] = due_.extract(due_.begin()).value();
    const auto* group = transaction.index().objects().Find<PodGroup>(
        Kind::kVolcanoPodGroup, ns, name.view());
    const absl::string_view phase = group ? NextPhase(transaction, *group) : "";
    if (phase.empty()) continue;
    auto assumed = std::make_shared<PodGroup>(*group);
    assumed->phase = Symbol(phase);
    rest_until_ = kNever;
    JsonWriter patch;
    patch.BeginObject()
        .Key("status")
        .BeginObject()
        .Member("phase", phase)
        .EndObject()
        .EndObject();
    transaction.PatchObject(
        assumed, patch.Take(),
        [this, assumed, on_reply](Transaction& later,
                                  const absl::Status& outcome) {
          const bool failed = !outcome.ok() && !absl::IsNotFound(outcome);
          LOG_IF(WARNING, failed)
              << "could not set the phase of the PodGroup "
              << assumed->FullName() << ": " << outcome.message();
          rest_until_ = later.now().uptime +
                        (failed ? kRestAfterFailure : absl::ZeroDuration());
          on_reply();
        });
  }
}

}  // namespace lodestone
