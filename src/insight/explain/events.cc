#include "insight/explain/events.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "workloads/caveats.h"

namespace lodestone {
namespace {

// Of one source and reason. The scheduler's last word replaces all before it.
constexpr int kMaxAlike = 3;
constexpr int kMaxEvents = 10;

void DropRepeats(std::vector<EventPtr>& events) {
  std::set<std::tuple<Symbol, Symbol, std::string>> seen;
  std::map<std::pair<Symbol, Symbol>, int> counts;
  std::vector<EventPtr> kept;
  for (EventPtr& event : events) {
    if (seen.emplace(event->source, event->reason, event->message).second &&
        ++counts[{event->source, event->reason}] <=
            (event->reason == "FailedScheduling" ? 1 : kMaxAlike))
      kept.push_back(std::move(event));
  }
  events = std::move(kept);
}

}  // namespace

std::vector<EventPtr> Events::Of(absl::string_view kind, const Symbol& ns,
                                 absl::string_view name,
                                 absl::string_view uid) {
  if (!error_.ok()) return {};
  const auto found =
      evidence().Find(Kind::kEvent, ns.empty() ? Symbol("default") : ns, name);
  error_ = found.status();
  std::vector<EventPtr> events;
  for (const ObjectPtr& object : found.value_or(std::vector<ObjectPtr>())) {
    auto event = std::static_pointer_cast<const Event>(object);
    // A kubelet gives its node's name as the UID.
    const bool is_same = uid.empty() || event->about_uid.empty() ||
                         event->about_uid == uid || kind == "Node";
    if (event->about_kind == kind && is_same)
      events.push_back(std::move(event));
  }
  std::ranges::sort(events, {}, [](const EventPtr& event) {
    return std::pair(-event->last_seen, absl::string_view(event->name));
  });
  DropRepeats(events);
  return events;
}

std::vector<EventPtr> Events::OfPod(const Pod& pod) {
  std::vector<EventPtr> events = Of(pod);
  if (!pod.start) return events;
  std::erase_if(events, [&](const EventPtr& event) {
    return event->reason == "FailedScheduling" ||
           (event->last_seen > 0 && event->last_seen < pod.start->bound_at);
  });
  return events;
}

void Events::Write(const std::vector<EventPtr>& events,
                   v1::ExplainResponse& response) const {
  const std::string note =
      error_.ok() ? ""
                  : AsSentence(absl::StrCat(
                        "Events may say more, but could not be read: ",
                        Excerpt(error_.message())));
  if (!note.empty() && std::ranges::count(response.notes(), note) == 0)
    response.add_notes(note);
  for (const EventPtr& event : events) {
    if (response.has_condition() &&
        event->message == response.condition().message())
      continue;
    v1::ExplainResponse::Event& to = *response.add_events();
    to.set_object(
        absl::StrCat(event->about_kind.view(), " ",
                     event->about_kind == "Node" ? "" : event->ns.str() + "/",
                     event->about_name));
    to.set_source(event->source.str());
    to.set_type(event->warning ? "Warning" : "Normal");
    to.set_reason(event->reason.str());
    to.set_message(Excerpt(event->message));
    to.set_age_seconds(
        absl::ToInt64Seconds(view_.AgeOfReport(event->last_seen)));
    to.set_count(event->count);
  }
  auto& all = *response.mutable_events();
  std::stable_sort(all.pointer_begin(), all.pointer_end(),
                   [](const auto* a, const auto* b) {
                     return a->age_seconds() < b->age_seconds();
                   });
  while (all.size() > kMaxEvents) all.RemoveLast();
}

}  // namespace lodestone
