#include <array>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "model/decode.h"
#include "placement/insight.h"

namespace lodestone {
namespace {

// The fields of a pod's spec that say where it goes.
constexpr auto kPlacementFields = std::to_array<absl::string_view>(
    {"affinity", "nodeSelector", "schedulerName", "tolerations",
     "topologySpreadConstraints"});

// Keeps the offset, which gives the error its line.
absl::Status Prefixed(absl::string_view prefix, const absl::Status& status,
                      JsonValue value) {
  if (status.ok()) return status;
  return ErrorAt(OffsetOf(status).value_or(value.offset()),
                 absl::StrCat(prefix, status.message()));
}

// Most of a manifest is none of Lodestone's business, but these fields are
// known in full. A slip in one would silently lose a rule.
absl::Status CheckSpelling(JsonValue spec) {
  k8s::Affinity affinity;
  RETURN_IF_ERROR(Prefixed(
      "affinity: ", Decode(spec["affinity"], affinity, UnknownFields::kReject),
      spec));
  const auto check_each = [&](absl::string_view field, auto element) {
    return spec[field].ForEachElement([&](JsonValue value) {
      return Prefixed(absl::StrCat(field, ": "),
                      Decode(value, element, UnknownFields::kReject), value);
    });
  };
  RETURN_IF_ERROR(check_each("tolerations", k8s::Toleration()));
  return check_each("topologySpreadConstraints",
                    k8s::TopologySpreadConstraint());
}

absl::Status CheckController(JsonValue spec) {
  for (const JsonValue level : {spec, spec["template"]}) {
    for (const absl::string_view field : kPlacementFields) {
      if (level[field].is_null()) continue;
      return ErrorAt(level[field].offset(),
                     absl::StrCat(field, " belongs in spec.template.spec"));
    }
  }
  return CheckSpelling(spec["template"]["spec"]);
}

google::protobuf::Message* FieldFor(absl::string_view kind,
                                    v1::Workload& workload) {
  if (kind == "Pod") return workload.mutable_pod();
  if (kind == "Deployment") return workload.mutable_deployment();
  if (kind == "ReplicaSet") return workload.mutable_replica_set();
  if (kind == "StatefulSet") return workload.mutable_stateful_set();
  if (kind == "DaemonSet") return workload.mutable_daemon_set();
  if (kind == "Job" || kind == "CronJob") return workload.mutable_job();
  return nullptr;
}

}  // namespace

absl::StatusOr<bool> ReadWorkload(absl::string_view kind, JsonValue object,
                                  v1::Workload& workload) {
  google::protobuf::Message* message = FieldFor(kind, workload);
  if (message == nullptr) return false;
  const bool cron = kind == "CronJob";
  const JsonValue body = cron ? object["spec"]["jobTemplate"] : object;
  absl::Status status = Decode(body, *message);
  if (cron) {
    status.Update(Decode(object["metadata"],
                         *workload.mutable_job()->mutable_metadata()));
  }
  status.Update(kind == "Pod" ? CheckSpelling(body["spec"])
                              : CheckController(body["spec"]));
  RETURN_IF_ERROR(Prefixed(
      absl::StrCat(kind, " ", Quoted(object["metadata"]["name"].text()), ": "),
      status, object));
  return true;
}

}  // namespace lodestone
