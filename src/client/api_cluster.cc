#include "client/api_cluster.h"

#include <glog/logging.h>

#include <algorithm>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/substitute.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "client/dispatcher.h"
#include "client/url.h"
#include "client/wire.h"
#include "codec/json.h"
#include "k8s/pod.pb.h"
#include "kube/convert.h"

namespace lodestone {
namespace {

// The least that the server can be asked to send back of an object.
constexpr const char* kMetadataOnly =
    "application/vnd.kubernetes.protobuf;as=PartialObjectMetadata;"
    "g=meta.k8s.io;v=v1,application/vnd.kubernetes.protobuf";

std::string JsonTime(absl::Time time) {
  return absl::FormatTime("\"%Y-%m-%dT%H:%M:%SZ\"", time, absl::UTCTimeZone());
}

// A member to follow others in a JSON object. Nothing if `value` is empty.
std::string MemberIfSet(absl::string_view key, absl::string_view value) {
  return value.empty()
             ? ""
             : absl::StrCat(",", JsonString(key), ":", JsonString(value));
}

// Dot segments and empty ones would name something else, such as the collection
// of all pods. No object can have such a name, nor the one put in its place.
std::string Segment(const std::string& name) {
  return name.empty() || name == "." || name == ".." ? "-" : EscapeForUrl(name);
}

std::string NamespacePath(const PodRef& pod) {
  return "/api/v1/namespaces/" + Segment(pod.ns);
}

std::string PodPath(const PodRef& pod) {
  return absl::StrCat(NamespacePath(pod), "/pods/", Segment(pod.name));
}

auto IgnoringBody(Cluster::Done done) {
  return [done = std::move(done)](const absl::StatusOr<std::string>& body) {
    done(body.status());
  };
}

absl::StatusOr<PodPtr> PodOf(const absl::StatusOr<std::string>& body) {
  if (!body.ok()) return body.status();
  ASSIGN_OR_RETURN(const std::string raw, OpenEnvelope(*body));
  k8s::Pod pod;
  if (!ParseMessage(raw, pod)) {
    return absl::DataLossError("the API server sent a malformed pod");
  }
  return ToPod(pod);
}

}  // namespace

ApiCluster::ApiCluster(ApiClient& client, const ApiClusterOptions& options)
    : options_(options), dispatcher_(std::make_unique<Dispatcher>(client)) {}

// Drains while every member is alive, since a `done` may call back.
ApiCluster::~ApiCluster() { Drain(absl::ZeroDuration()); }

void ApiCluster::Drain(absl::Duration grace) { dispatcher_->Drain(grace); }

void ApiCluster::Bind(const PodRef& pod, const std::string& node, Done done) {
  std::string body = absl::Substitute(
      R"({"apiVersion":"v1","kind":"Binding","metadata":{"name":$0,"uid":$1},)"
      R"("target":{"kind":"Node","name":$2}})",
      JsonString(pod.name), JsonString(pod.uid), JsonString(node));
  dispatcher_->Send({.request = {.method = "POST",
                                 .path = PodPath(pod) + "/binding",
                                 .body = std::move(body)},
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
  std::string body = absl::Substitute(
      R"({"metadata":{"uid":$0$1},"status":{"conditions":[{"type":$2,)"
      R"("status":"True","reason":$3,"message":$4,"lastProbeTime":$5,)"
      R"("lastTransitionTime":$6}]$7}})",
      JsonString(pod.uid),
      MemberIfSet("resourceVersion", patch.resource_version),
      JsonString(patch.condition_type), JsonString(patch.reason),
      JsonString(patch.message), JsonTime(UnusedTimestamp(pod)),
      JsonTime(absl::Now()),
      MemberIfSet("nominatedNodeName", patch.nominated_node));
  dispatcher_->Send(
      {.request = {.method = "PATCH",
                   .path = PodPath(pod) + "/status",
                   .accept = kMetadataOnly,
                   .content_type = "application/strategic-merge-patch+json",
                   .body = std::move(body)},
       .timeout = std::min(patch.timeout, options_.write_timeout),
       .done = IgnoringBody(std::move(done))});
}

void ApiCluster::DeletePod(const PodRef& pod, absl::Duration timeout,
                           Done done) {
  std::string body = absl::Substitute(
      R"({"apiVersion":"v1","kind":"DeleteOptions","preconditions":{"uid":$0}})",
      JsonString(pod.uid));
  dispatcher_->Send({.request = {.method = "DELETE",
                                 .path = PodPath(pod),
                                 .accept = kMetadataOnly,
                                 .body = std::move(body)},
                     .timeout = std::min(timeout, options_.write_timeout),
                     .done = IgnoringBody(std::move(done))});
}

void ApiCluster::RecordEvent(const PodRef& pod, const std::string& reason,
                             const std::string& message) {
  const absl::Time now = absl::Now();
  // A name may have 253 characters, and no part of it may end in "-" or ".".
  std::string stem = pod.name.substr(0, 230);
  stem.erase(stem.find_last_not_of("-.") + 1);
  std::string body = absl::Substitute(
      R"({"apiVersion":"v1","kind":"Event","metadata":{"name":$0},)"
      R"("involvedObject":{"apiVersion":"v1","kind":"Pod","namespace":$1,)"
      R"("name":$2,"uid":$3},"type":"Normal","reason":$4,"message":$5,)"
      R"("source":{"component":"lodestone"},"count":1,"firstTimestamp":$6,)"
      R"("lastTimestamp":$6})",
      JsonString(absl::StrCat(stem, ".", absl::Hex(absl::ToUnixNanos(now)))),
      JsonString(pod.ns), JsonString(pod.name), JsonString(pod.uid),
      JsonString(reason), JsonString(message), JsonTime(now));
  dispatcher_->Send({.request = {.method = "POST",
                                 .path = NamespacePath(pod) + "/events",
                                 .accept = kMetadataOnly,
                                 .body = std::move(body)},
                     .timeout = options_.write_timeout,
                     .done = IgnoringBody([pod](const absl::Status& status) {
                       LOG_IF(WARNING, !status.ok())
                           << "cannot record an event about " << pod.ns << "/"
                           << pod.name << ": " << status.message();
                     })});
}

}  // namespace lodestone
