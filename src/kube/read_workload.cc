#include "kube/read_workload.h"

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "codec/decode.h"

namespace lodestone {
namespace {

// The fields of a pod's spec that say where it goes.
constexpr auto kPlacementFields = std::to_array<absl::string_view>(
    {"affinity", "nodeSelector", "schedulerName", "tolerations",
     "topologySpreadConstraints"});

constexpr auto kAffinityFields = std::to_array<absl::string_view>(
    {"nodeAffinity", "podAffinity", "podAntiAffinity"});

// Whether at most `edits` insertions, deletions and changes make `a` into `b`.
bool IsNear(absl::string_view a, absl::string_view b, int edits) {
  while (!a.empty() && !b.empty() &&
         absl::ascii_tolower(a[0]) == absl::ascii_tolower(b[0])) {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  if (a.empty() || b.empty()) return std::ssize(a) + std::ssize(b) <= edits;
  return edits > 0 && (IsNear(a.substr(1), b, edits - 1) ||
                       IsNear(a, b.substr(1), edits - 1) ||
                       IsNear(a.substr(1), b.substr(1), edits - 1));
}

template <typename Fields>
absl::Status CheckAbsent(JsonValue level, const Fields& fields,
                         absl::string_view home) {
  for (const absl::string_view field : fields) {
    if (level[field].is_null()) continue;
    return ErrorAt(level[field].offset(),
                   absl::StrCat(field, " belongs in ", home));
  }
  return absl::OkStatus();
}

// A pod's spec has many fields that Lodestone does not know, so it can refuse
// only those that look like a slip of the finger or of the indent.
absl::Status CheckStrays(JsonValue spec) {
  RETURN_IF_ERROR(CheckAbsent(spec, kAffinityFields, "affinity"));
  RETURN_IF_ERROR(spec["containers"].ForEachElement([](JsonValue container) {
    return CheckAbsent(container, kPlacementFields,
                       "the pod's spec, not in a container");
  }));
  return spec.ForEachMember([](absl::string_view key, JsonValue value) {
    for (const absl::string_view field : kPlacementFields) {
      if (absl::EqualsIgnoreCase(key, field) || !IsNear(key, field, 2))
        continue;
      return ErrorAt(value.offset(),
                     absl::StrCat(Quoted(key), ": did you mean ", field, "?"));
    }
    return absl::OkStatus();
  });
}

// Most of a manifest is none of Lodestone's business, but these fields are
// known in full. A slip in one would silently lose a rule.
absl::Status CheckSpelling(JsonValue spec) {
  RETURN_IF_ERROR(CheckStrays(spec));
  k8s::Affinity affinity;
  RETURN_IF_ERROR(At(
      "affinity", Decode(spec["affinity"], affinity, UnknownFields::kReject)));
  const auto check_each = [&](absl::string_view field, auto element) {
    return spec[field].ForEachElement([&](JsonValue value) {
      return At(field, Decode(value, element, UnknownFields::kReject));
    });
  };
  RETURN_IF_ERROR(check_each("tolerations", k8s::Toleration()));
  return check_each("topologySpreadConstraints",
                    k8s::TopologySpreadConstraint());
}

absl::Status CheckController(JsonValue spec) {
  for (const JsonValue level : {spec, spec["template"]}) {
    RETURN_IF_ERROR(CheckAbsent(level, kPlacementFields, "spec.template.spec"));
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
  if (message == nullptr) {
    // All other kinds of these groups make pods, so this one is misspelt.
    const absl::string_view version = object["apiVersion"].text();
    if ((version != "apps/v1" && version != "batch/v1") ||
        kind == "ControllerRevision") {
      return false;
    }
    return ErrorAt(object["kind"].offset(),
                   absl::StrCat(version, " has no kind ", Quoted(kind)));
  }
  const bool cron = kind == "CronJob";
  const JsonValue body = cron ? object["spec"]["jobTemplate"] : object;
  absl::Status status = Decode(body, *message);
  if (cron) {
    status.Update(Decode(object["metadata"],
                         *workload.mutable_job()->mutable_metadata()));
  }
  status.Update(kind == "Pod" ? CheckSpelling(body["spec"])
                              : CheckController(body["spec"]));
  RETURN_IF_ERROR(
      At(absl::StrCat(kind, " ", Quoted(object["metadata"]["name"].text())),
         status));
  return true;
}

}  // namespace lodestone
