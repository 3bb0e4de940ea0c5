#include "kube/snapshot_file.h"

#include <memory>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "codec/decode.h"
#include "codec/json.h"
#include "codec/json_writer.h"
#include "glog/logging.h"
#include "google/protobuf/message.h"
#include "kube/convert.h"
#include "kube/manifest.h"
#include "model/kind.h"
#include "model/object.h"

namespace lodestone {
namespace {

// No API server has checked a file, and a taint of no known effect repels
// nothing.
absl::Status CheckTaints(JsonValue node) {
  return node["spec"]["taints"].ForEachElement([](JsonValue taint) {
    const absl::string_view effect = taint["effect"].text();
    if (effect == "NoSchedule" || effect == "PreferNoSchedule" ||
        effect == "NoExecute")
      return absl::OkStatus();
    return ErrorAt(taint.offset(),
                   absl::StrCat("spec.taints: expected the effect NoSchedule, "
                                "PreferNoSchedule or NoExecute, got ",
                                Quoted(effect)));
  });
}

}  // namespace

void SnapshotKinds::ReadStatement(JsonValue object) {
  if (!stated_) stated_.emplace();
  for (const JsonValue name : object["unlisted"].Elements()) {
    if (const std::optional<Kind> kind = KindNamed(name.text()))
      (*stated_)[*kind] = true;
  }
}

KindSet SnapshotKinds::Unlisted() const {
  KindSet unlisted;
  for (const KindInfo& info : kKinds) {
    const bool if_absent =
        stated_ ? (*stated_)[info.kind]
                : info.is_custom() || (info.need != Need::kRequired &&
                                       !seen_[Kind::kServiceAccount]);
    unlisted[info.kind] = if_absent && !seen_[info.kind];
  }
  return unlisted;
}

std::string SnapshotKinds::StatementOf(const KindSet& unlisted) const {
  if (unlisted == Unlisted()) return "";
  JsonWriter json;
  json.BeginObject()
      .Member("apiVersion", "lodestone.scheduling/v1")
      .Member("kind", "Snapshot");
  json.Key("metadata").BeginObject().Member("name", "cluster").EndObject();
  json.Key("unlisted").BeginArray();
  for (const KindInfo& info : kKinds) {
    if (unlisted[info.kind]) json.String(info.name);
  }
  return json.EndArray().EndObject().Take();
}

absl::Status DecodeObject(Kind kind, JsonValue object,
                          google::protobuf::Message& message) {
  const absl::string_view name = object["metadata"]["name"].text();
  absl::Status status = Decode(object, message);
  if (status.ok() && kind == Kind::kNode) status = CheckTaints(object);
  if (!status.ok())
    return At(absl::StrCat(InfoOf(kind).name, " ", Quoted(name)), status);
  return name.empty() ? Invalid(InfoOf(kind).name, " has no metadata.name")
                      : absl::OkStatus();
}

absl::Status ReadSnapshotMessages(const std::string& path, SnapshotKinds& kinds,
                                  MessageVisitor add) {
  PerKind<std::unique_ptr<google::protobuf::Message>> messages;
  bool empty = true;
  const auto visit = [&](absl::string_view kind_name, JsonValue object) {
    if (kind_name == "Snapshot.lodestone.scheduling")
      kinds.ReadStatement(object);
    const std::optional<Kind> kind = KindNamed(kind_name);
    if (!kind) return absl::OkStatus();
    auto& message = messages[*kind];
    if (message == nullptr) message = NewMessage(*kind);
    message->Clear();
    if (absl::Status status = DecodeObject(*kind, object, *message);
        !status.ok()) {
      if (InfoOf(*kind).need == Need::kRequired) return status;
      LOG(WARNING) << path << ": skipped: " << status.message();
      return absl::OkStatus();
    }
    kinds.Saw(*kind);
    add(*kind, *message);
    empty = false;
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(ReadManifestFile(path, visit));
  // What a failed `kubectl get > file` leaves behind.
  LOG_IF(WARNING, empty)
      << path << " holds no nodes, pods or other objects that scheduling reads";
  return absl::OkStatus();
}

absl::Status ReadSnapshotFile(const std::string& path, SnapshotKinds& kinds,
                              absl::FunctionRef<void(ObjectPtr)> add) {
  return ReadSnapshotMessages(
      path, kinds, [&](Kind kind, const google::protobuf::Message& message) {
        add(ToObject(kind, message));
      });
}

}  // namespace lodestone
