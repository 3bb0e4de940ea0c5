#include "client/api_cluster.h"

#include <glog/logging.h>

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "client/claim_writer.h"
#include "client/dispatcher.h"
#include "client/exchange.h"
#include "client/url.h"
#include "client/wire.h"
#include "codec/json_writer.h"
#include "glog/logging.h"
#include "k8s/pod.pb.h"
#include "kube/convert.h"
#include "model/object.h"
#include "model/pod.h"

namespace lodestone {
namespace {

std::string NamespacePath(const PodRef& pod) {
  return "/api/v1/namespaces/" + PathSegment(pod.ns);
}

std::string PodPath(const PodRef& pod) {
  return absl::StrCat(NamespacePath(pod), "/pods/", PathSegment(pod.name));
}

auto IgnoringBody(Cluster::Done done) {
  return [done = std::move(done)](const absl::StatusOr<std::string>& body) {
    done(body.status());
  };
}

// For the core API if `instance` is empty, and else for events.k8s.io.
std::string EventInJson(const PodEvent& event, const std::string& instance) {
  constexpr size_t kMaxNoteBytes = 1024;
  const PodRef& pod = event.pod;

  JsonWriter body;
  body.BeginObject()
      .Member("apiVersion", instance.empty() ? "v1" : "events.k8s.io/v1")
      .Member("kind", "Event");
  body.Key("metadata")
      .BeginObject()
      .Member("name", absl::StrCat(NameStem(pod.name, 230), ".",
                                   absl::Hex(absl::ToUnixNanos(event.time))))
      .EndObject();
  body.Key(instance.empty() ? "involvedObject" : "regarding")
      .BeginObject()
      .Member("apiVersion", "v1")
      .Member("kind", "Pod");
  body.Member("namespace", pod.ns)
      .Member("name", pod.name)
      .Member("uid", pod.uid)
      .EndObject();
  body.Member("type", event.warning ? "Warning" : "Normal")
      .Member("reason", event.reason);
  if (instance.empty()) {
    body.Member("message", event.message)
        .Key("source")
        .BeginObject()
        .Member("component", "lodestone")
        .EndObject();
    body.Key("count")
        .Int(1)
        .Key("firstTimestamp")
        .Time(event.time)
        .Key("lastTimestamp")
        .Time(event.time);
  } else {
    const absl::string_view note =
        absl::string_view(event.message).substr(0, kMaxNoteBytes);
    body.Member("note", note.substr(0, ValidUtf8Prefix(note)))
        .Member("action", event.action);
    body.Member("reportingController", event.scheduler)
        .Member("reportingInstance", instance);
    body.Member("eventTime", absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ",
                                              event.time, absl::UTCTimeZone()));
  }
  return body.EndObject().Take();
}

absl::StatusOr<PodPtr> PodOf(const absl::StatusOr<std::string>& body) {
  if (!body.ok()) return body.status();
  ASSIGN_OR_RETURN(const absl::string_view raw, OpenEnvelope(*body));
  k8s::Pod pod;
  if (!ParseMessage(raw, pod)) {
    return absl::DataLossError("the API server sent a malformed pod");
  }
  return ToPod(pod);
}

}  // namespace

ApiCluster::ApiCluster(ApiClient& client, const ApiClusterOptions& options)
    : options_(options),
      dispatcher_(std::make_unique<Dispatcher>(client, options.may_write)) {}

// Drains while every member is alive, since a `done` may call back.
ApiCluster::~ApiCluster() { Drain(absl::ZeroDuration()); }

bool ApiCluster::Drain(absl::Duration grace) {
  return dispatcher_->Drain(grace);
}

RequestCounts ApiCluster::CountRequests() const {
  return dispatcher_->CountRequests();
}

void ApiCluster::Bind(const PodRef& pod, const std::string& node, Done done) {
  JsonWriter body;
  body.BeginObject().Member("apiVersion", "v1").Member("kind", "Binding");
  body.Key("metadata")
      .BeginObject()
      .Member("name", pod.name)
      .Member("uid", pod.uid)
      .MemberIfSet("resourceVersion", pod.resource_version)
      .EndObject();
  body.Key("target")
      .BeginObject()
      .Member("kind", "Node")
      .Member("name", node)
      .EndObject()
      .EndObject();
  dispatcher_->Send({.request = {.method = "POST",
                                 .path = PodPath(pod) + "/binding",
                                 .body = body.Take()},
                     .timeout = options_.bind_timeout,
                     .urgent = true,
                     .outwait_server = true,
                     .done = IgnoringBody(std::move(done))});
}

void ApiCluster::GetPod(const PodRef& pod,
                        std::function<void(absl::StatusOr<PodPtr>)> done) {
  dispatcher_->Send({.request = {.path = PodPath(pod)},
                     .timeout = options_.bind_timeout,
                     .urgent = true,
                     .done = [done = std::move(done)](
                                 const absl::StatusOr<std::string>& body) {
                       done(PodOf(body));
                     }});
}

// A patch that changes nothing is not stored, and wakes nobody. Times are
// stored in whole seconds, so the time alone would not always be a change.
absl::Time ApiCluster::UnusedTimestamp(const PodRef& pod) {
  const absl::Time now =
      absl::FromUnixSeconds(absl::ToUnixSeconds(absl::Now()));
  const MutexLock lock(mutex_);
  if (std::exchange(stamps_swept_, now) != now) {
    absl::erase_if(stamps_,
                   [now](const auto& entry) { return entry.second < now; });
  }
  absl::Time& stamp = stamps_[pod.uid];
  stamp = std::max(now, stamp + absl::Seconds(1));
  return stamp;
}

void ApiCluster::PatchStatus(const PodRef& pod, const StatusPatch& patch,
                             Done done) {
  JsonWriter body;
  body.BeginObject().Key("metadata").BeginObject().Member("uid", pod.uid);
  body.MemberIfSet("resourceVersion", patch.resource_version).EndObject();
  body.Key("status").BeginObject();
  if (!patch.condition_type.empty()) {
    body.Key("conditions").BeginArray().BeginObject();
    body.Member("type", patch.condition_type)
        .Member("status", patch.holds ? "True" : "False");
    body.Member("reason", patch.reason).Member("message", patch.message);
    if (patch.holds) body.Key("lastProbeTime").Time(UnusedTimestamp(pod));
    if (patch.is_transition) body.Key("lastTransitionTime").Time(absl::Now());
    if (patch.observed_generation != 0)
      body.Key("observedGeneration").Int(patch.observed_generation);
    body.EndObject();
    if (const auto& node = patch.held_node) {
      body.BeginObject()
          .Member("type", kHeldCondition)
          .Member("status", node->empty() ? "False" : "True");
      body.Member("reason", node->empty() ? "Released" : "GangWaits")
          .Member("message", *node)
          .EndObject();
    }
    body.EndArray();
  }
  if (patch.clears_nomination) body.Key("nominatedNodeName").Raw("null");
  body.MemberIfSet("nominatedNodeName", patch.nominated_node);
  if (patch.resources_claim)
    body.Key("extendedResourceClaimStatus").Raw(patch.resources_claim->second);
  body.EndObject().EndObject();
  dispatcher_->Send(
      {.request = {.method = "PATCH",
                   .path = PodPath(pod) + "/status",
                   .accept = kMetadataOnly,
                   .content_type = "application/strategic-merge-patch+json",
                   .body = body.Take()},
       .timeout = std::min(patch.timeout, options_.write_timeout),
       .done = IgnoringBody(std::move(done))});
}

void ApiCluster::DeletePod(const PodRef& pod, absl::Duration timeout,
                           Done done) {
  JsonWriter body;
  body.BeginObject().Member("apiVersion", "v1").Member("kind", "DeleteOptions");
  body.Key("preconditions").BeginObject().Member("uid", pod.uid);
  body.EndObject().EndObject();
  dispatcher_->Send({.request = {.method = "DELETE",
                                 .path = PodPath(pod),
                                 .accept = kMetadataOnly,
                                 .body = body.Take()},
                     .timeout = std::min(timeout, options_.write_timeout),
                     .done = IgnoringBody(std::move(done))});
}

void ApiCluster::EvictPod(const PodRef& pod, absl::Duration timeout,
                          Done done) {
  JsonWriter body;
  body.BeginObject()
      .Member("apiVersion", "policy/v1")
      .Member("kind", "Eviction");
  body.Key("metadata").BeginObject().Member("name", pod.name).EndObject();
  body.Key("deleteOptions").BeginObject().Key("preconditions").BeginObject();
  body.Member("uid", pod.uid).EndObject().EndObject().EndObject();
  dispatcher_->Send({.request = {.method = "POST",
                                 .path = PodPath(pod) + "/eviction",
                                 .body = body.Take()},
                     .timeout = std::min(timeout, options_.write_timeout),
                     .done = IgnoringBody(std::move(done))});
}

void ApiCluster::RecordEvent(const PodEvent& event, Done done) {
  const bool core = options_.reporting_instance.empty();
  dispatcher_->Send(
      {.request = {.method = "POST",
                   .path = absl::StrCat(
                       core ? "/api/v1" : "/apis/events.k8s.io/v1",
                       "/namespaces/", PathSegment(event.pod.ns), "/events"),
                   .accept = kMetadataOnly,
                   .body = EventInJson(event, options_.reporting_instance)},
       .timeout = options_.write_timeout,
       .done = [pod = event.pod, done = std::move(done)](
                   const absl::StatusOr<std::string>& body) {
         LOG_IF_EVERY_N(WARNING, !body.ok(), 100)
             << "cannot record an event about " << pod.ns << "/" << pod.name
             << ": " << body.status().message();
         done(body.status());
       }});
}

void ApiCluster::WriteDeviceClaim(const DeviceClaimWrite& write, Done done) {
  WriteClaim(*dispatcher_, write, options_.write_timeout, std::move(done));
}

void ApiCluster::PatchObject(const Object& object, const std::string& patch,
                             Done done) {
  const bool custom = InfoOf(object.kind).is_custom();
  const auto send =
      [this, patch, custom,
       path = absl::StrCat(CollectionPath(object.kind, object.ns.view()), "/",
                           PathSegment(object.name))](
          absl::string_view subresource, Done then) {
        dispatcher_->Send(
            {.request = {.method = "PATCH",
                         .path = absl::StrCat(path, subresource),
                         .accept = custom ? "application/json" : kMetadataOnly,
                         .content_type =
                             custom ? "application/merge-patch+json"
                                    : "application/strategic-merge-patch+json",
                         .body = patch},
             .timeout = options_.write_timeout,
             .done = IgnoringBody(std::move(then))});
      };
  if (!custom) return send("", std::move(done));
  // Volcano's definition has no status subresource in some versions.
  send("/status", [send, done = std::move(done)](const absl::Status& outcome) {
    absl::IsNotFound(outcome) ? send("", done) : done(outcome);
  });
}

}  // namespace lodestone
