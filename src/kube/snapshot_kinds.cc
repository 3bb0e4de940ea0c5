#include "kube/snapshot_kinds.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/text.h"
#include "codec/json_writer.h"
#include "model/features.h"

namespace lodestone {

absl::Status SnapshotKinds::ReadStatement(JsonValue object) {
  if (const JsonValue given = object["kubernetesVersion"]; !given.is_null()) {
    const std::optional<Version> version = ParseKubernetesVersion(given.text());
    if (!version)
      return ErrorAt(given.offset(),
                     absl::StrCat("Snapshot: kubernetesVersion: expected a "
                                  "version such as 1.36, got ",
                                  Quoted(given.text())));
    version_ = *version;
    // Someone has added the version to a dump, and vouches for no more.
    if (object["unlisted"].is_null()) return absl::OkStatus();
  }
  if (!stated_) stated_.emplace();
  for (const JsonValue name : object["unlisted"].Elements()) {
    if (const std::optional<Kind> kind = KindNamed(name.text()))
      (*stated_)[*kind] = true;
  }
  lacks_pods_ |= (*stated_)[Kind::kPod];
  return absl::OkStatus();
}

KindSet SnapshotKinds::Unlisted() const {
  KindSet unlisted;
  for (const KindInfo& info : kKinds) {
    const bool may_be_left_out = info.need != Need::kRequired &&
                                 info.kind != Kind::kAutoscalerStatus &&
                                 !seen_[Kind::kServiceAccount];
    const bool if_absent =
        stated_ ? (*stated_)[info.kind]
                : is_dump_ || info.is_custom() || may_be_left_out;
    unlisted[info.kind] = if_absent && !seen_[info.kind];
  }
  unlisted[Kind::kPod] |= lacks_pods_;
  return unlisted;
}

std::string SnapshotKinds::StatementOf(const KindSet& unlisted,
                                       std::optional<absl::Time> taken_at,
                                       const Version& version) const {
  if (!taken_at && version.empty() && unlisted == Unlisted()) return "";
  JsonWriter json;
  json.BeginObject()
      .Member("apiVersion", "lodestone.scheduling/v1")
      .Member("kind", "Snapshot");
  json.Key("metadata").BeginObject().Member("name", "cluster");
  if (taken_at)
    json.Member(
        "creationTimestamp",
        absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", *taken_at, absl::UTCTimeZone()));
  json.EndObject();
  if (!version.empty())
    json.Member("kubernetesVersion", absl::StrJoin(version, "."));
  json.Key("unlisted").BeginArray();
  for (const KindInfo& info : kKinds) {
    if (unlisted[info.kind]) json.String(info.name);
  }
  return json.EndArray().EndObject().Take();
}

}  // namespace lodestone
