#include "kube/convert_evidence.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"

namespace lodestone {
namespace {

using State = StartStatus::State;

// Returns whether the container has something wrong with it.
bool ReadFault(const k8s::ContainerStatus& container, StartStatus& start) {
  const k8s::ContainerState::Waiting& waiting = container.state().waiting();
  if (waiting.reason().empty() || waiting.reason() == "ContainerCreating" ||
      waiting.reason() == "PodInitializing")
    return false;
  start.state = State::kWaiting;
  start.container = Symbol(container.name());
  start.reason = Symbol(waiting.reason());
  start.message = waiting.message();
  return true;
}

void ReadContainers(const k8s::PodStatus& status, StartStatus& start) {
  for (const k8s::ContainerStatus& container : status.initcontainerstatuses()) {
    if (ReadFault(container, start)) return;
    const k8s::ContainerState& state = container.state();
    if (state.terminated().exitcode() != 0) {
      start.state = State::kWaiting;
      start.container = Symbol(container.name());
      start.reason = Symbol("Error");
      start.message = absl::StrCat("exit code ", state.terminated().exitcode());
      return;
    }
    start.has_sandbox |= state.has_running() || state.has_terminated();
    // Sidecars keep running, so the last one that runs is awaited.
    if (!state.has_running()) continue;
    start.state = State::kInitializing;
    start.container = Symbol(container.name());
  }
  for (const k8s::ContainerStatus& container : status.containerstatuses()) {
    if (ReadFault(container, start)) return;
  }
}

}  // namespace

int64_t LastSeen(const k8s::Event& event) {
  const int64_t time =
      std::max({event.lasttimestamp().seconds(), event.eventtime().seconds(),
                event.series().lastobservedtime().seconds()});
  return time == 0 ? event.metadata().creationtimestamp().seconds() : time;
}

void Read(const k8s::Event& from, Event& to) {
  to.about_kind = Symbol(from.involvedobject().kind());
  to.about_name = from.involvedobject().name();
  to.about_uid = from.involvedobject().uid();
  to.source =
      Symbol(from.source().component().empty() ? from.reportingcomponent()
                                               : from.source().component());
  to.reason = Symbol(from.reason());
  to.message = from.message();
  to.last_seen = LastSeen(from);
  to.count = std::max({from.count(), from.series().count(), 1});
  to.warning = from.type() == "Warning";
}

Interned<StartStatus> ToStartStatus(const k8s::Pod& message) {
  const k8s::PodStatus& status = message.status();
  if (message.spec().nodename().empty()) return {};
  StartStatus start;
  if (status.phase() == "Failed") {
    // A pod that was admitted has the statuses of its containers.
    if (status.reason().empty() || !status.containerstatuses().empty())
      return {};
    start = {.state = State::kRefused,
             .reason = Symbol(status.reason()),
             .message = status.message()};
  } else {
    ReadContainers(status, start);
    if (status.phase() != "Pending" && start.state != State::kWaiting)
      return {};
  }
  start.os = Symbol(message.spec().os().name());
  start.bound_at = message.metadata().creationtimestamp().seconds();
  for (const k8s::PodCondition& condition : status.conditions()) {
    if (condition.status() != "True") continue;
    start.has_sandbox |= condition.type() == kSandboxCondition;
    if (condition.type() == "PodScheduled")
      start.bound_at =
          std::max(start.bound_at, condition.lasttransitiontime().seconds());
  }
  return Interned<StartStatus>::Of(std::move(start));
}

bool IsTrouble(const k8s::NodeCondition& condition) {
  const std::string& type = condition.type();
  if (type == "Ready") return condition.status() != "True";
  return condition.status() == "True" &&
         (type == "NetworkUnavailable" || type == "MemoryPressure" ||
          type == "DiskPressure" || type == "PIDPressure");
}

}  // namespace lodestone
