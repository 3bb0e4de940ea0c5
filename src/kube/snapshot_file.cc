#include "kube/snapshot_file.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/hash/hash.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/counts.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "base/text_file.h"
#include "codec/decode.h"
#include "codec/json.h"
#include "glog/logging.h"
#include "google/protobuf/message.h"
#include "kube/bundle.h"
#include "kube/convert.h"
#include "kube/convert_evidence.h"
#include "kube/manifest.h"
#include "kube/redact.h"
#include "kube/template_digest.h"
#include "lodestone/v1/node_group.pb.h"
#include "model/kind.h"
#include "model/node.h"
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

// No API server has checked this either.
absl::Status CheckNodeGroup(JsonValue object, const v1::NodeGroup::Spec& spec) {
  v1::NodeGroup::Spec strict;
  RETURN_IF_ERROR(InField(
      "spec", Decode(object["spec"], strict, UnknownFields::kRejectOwn)));
  RETURN_IF_ERROR(
      InField("spec.template", CheckTaints(object["spec"]["template"])));
  const NodePtr node = ToNode(spec.template_());
  if (node->allocatable.cpu <= 0 || node->allocatable.memory <= 0)
    return Invalid("spec.template.status.allocatable: give cpu and memory");
  if (!spec.has_maxsize()) return Invalid("spec.maxSize: is required");
  return spec.minsize() < 0 || spec.minsize() > spec.maxsize()
             ? Invalid("spec.minSize: must be from 0 to maxSize")
             : absl::OkStatus();
}

// The folders and the stem of a file's path.
std::set<std::string> PartsOfPath(absl::string_view path) {
  return absl::StrSplit(path.substr(0, path.rfind('.')), '/');
}

// A dump that keeps each namespace's pods apart may cover only some namespaces.
class NamespaceCoverage {
 public:
  void AddFileOfPods(absl::string_view path,
                     const std::set<std::string>& namespaces) {
    std::set<std::string> parts = PartsOfPath(path);
    is_split_ |= namespaces.size() == 1 && parts.contains(*namespaces.begin());
    covered_.merge(parts);
    covered_.insert(namespaces.begin(), namespaces.end());
  }

  // One of `namespaces` whose pods were left out, or empty.
  std::string FindMissing(std::set<std::string> namespaces) const {
    // Every cluster has it, and only a dump of all namespaces takes it in.
    if (namespaces.empty()) namespaces.insert("kube-public");
    for (const std::string& ns : namespaces) {
      if (is_split_ && !covered_.contains(ns)) return ns;
    }
    return "";
  }

 private:
  bool is_split_ = false;
  std::set<std::string> covered_;
};

}  // namespace

absl::Status DecodeObject(Kind kind, JsonValue object,
                          google::protobuf::Message& message) {
  const absl::string_view name = object["metadata"]["name"].text();
  absl::Status status = Decode(object, message);
  if (status.ok()) NoteSameTemplates(kind, object, message);
  if (status.ok() && kind == Kind::kNode) status = CheckTaints(object);
  if (status.ok() && kind == Kind::kNodeGroup)
    status =
        CheckNodeGroup(object, static_cast<v1::NodeGroup&>(message).spec());
  if (!status.ok())
    return At(absl::StrCat(InfoOf(kind).name, " ", Quoted(name)), status);
  return name.empty() ? Invalid(InfoOf(kind).name, " has no metadata.name")
                      : absl::OkStatus();
}

SnapshotReader::SnapshotReader() = default;
SnapshotReader::~SnapshotReader() = default;

std::optional<absl::Time> SnapshotReader::taken_at() const {
  return latest_ == 0 ? std::nullopt
                      : std::optional(absl::FromUnixSeconds(latest_));
}

// A cluster has more Events than pods, and decoding them all would take longer.
bool SnapshotReader::IsNeedlessEvent(JsonValue event) const {
  if (std::ranges::count(kRoutineReasons, event["reason"].text()) > 0)
    return true;
  const JsonValue about = event["involvedObject"];
  return about["kind"].text() == "Pod" &&
         started_.contains(
             absl::HashOf(about["namespace"].text(), about["name"].text()));
}

void SnapshotReader::Note(Kind kind, google::protobuf::Message& message,
                          Contents& contents) {
  ++contents.count;
  kinds_.Saw(kind);
  const auto note_time = [&](const k8s::Time& time) {
    latest_ = std::max(latest_, time.seconds());
  };
  if (kind == Kind::kPod) {
    const auto& pod = static_cast<const k8s::Pod&>(message);
    const k8s::ObjectMeta& metadata = pod.metadata();
    note_time(metadata.creationtimestamp());
    note_time(pod.status().starttime());
    contents.pod_namespaces.insert(metadata.namespace_());
    const size_t hash = absl::HashOf(absl::string_view(metadata.namespace_()),
                                     absl::string_view(metadata.name()));
    if (pod.status().phase() == "Running") {
      started_.insert(hash);
    } else {
      started_.erase(hash);
    }
  } else if (kind == Kind::kNode) {
    const auto& node = static_cast<const k8s::Node&>(message);
    note_time(node.metadata().creationtimestamp());
    for (const k8s::NodeCondition& condition : node.status().conditions())
      note_time(condition.lastheartbeattime());
  } else if (kind == Kind::kEvent) {
    latest_ =
        std::max(latest_, LastSeen(static_cast<const k8s::Event&>(message)));
  } else if (kind == Kind::kNamespace) {
    contents.namespaces.insert(MetadataOf(message).name());
  }
}

absl::Status SnapshotReader::ReadObjects(absl::string_view text,
                                         absl::string_view source,
                                         bool in_bundle, MessageVisitor add,
                                         Contents& contents) {
  const auto visit = [&](absl::string_view kind_name, JsonValue object) {
    if (kind_name == "Snapshot.lodestone.scheduling") {
      ++contents.count;
      RETURN_IF_ERROR(kinds_.ReadStatement(object));
      k8s::ObjectMeta metadata;
      RETURN_IF_ERROR(
          At("Snapshot: metadata", Decode(object["metadata"], metadata)));
      latest_ = std::max(latest_, metadata.creationtimestamp().seconds());
    }
    const std::optional<Kind> kind = KindNamed(kind_name, kAllKinds);
    if (!kind || (kind == Kind::kEvent && IsNeedlessEvent(object)))
      return absl::OkStatus();
    if (kind == Kind::kAutoscalerStatus &&
        object["metadata"]["name"].text() != kAutoscalerStatusName)
      return absl::OkStatus();
    auto& message = messages_[*kind];
    if (message == nullptr) message = NewMessage(*kind);
    message->Clear();
    if (absl::Status status = DecodeObject(*kind, object, *message);
        !status.ok()) {
      if (InfoOf(*kind).need == Need::kRequired || kind == Kind::kNodeGroup)
        return status;
      LOG(WARNING) << Printable(source) << ": skipped: " << status.message();
      return absl::OkStatus();
    }
    Note(*kind, *message, contents);
    add(*kind, *message);
    return absl::OkStatus();
  };
  const auto on_list = [&](absl::string_view kind_name) {
    const std::optional<Kind> kind = KindNamed(kind_name, kAllKinds);
    if (!kind) return;
    ++contents.count;
    kinds_.Saw(*kind);
    contents.has_typed_list = true;
    contents.has_pod_list |= kind == Kind::kPod;
  };
  return ReadClusterFile(text, visit,
                         {.on_list = on_list, .skips_other_values = in_bundle});
}

absl::Status SnapshotReader::ReadFiles(const std::string& path,
                                       MessageVisitor add, Contents& contents) {
  int64_t passed_over = 0;
  NamespaceCoverage coverage;
  const auto read = [&](absl::string_view name, absl::string_view bytes) {
    const std::string source =
        absl::StrCat(absl::StripSuffix(path, "/"), "/", Printable(name));
    const int64_t before = contents.count;
    bool has_objects = false;
    const absl::Status status =
        ReadText(bytes, source, [&](absl::string_view text) {
          has_objects = absl::StrContains(text, "apiVersion");
          return ReadObjects(text, source, /*in_bundle=*/true, add, contents);
        });
    // A file of objects that was cut short must not pass for a smaller cluster.
    if (has_objects || contents.count > before) RETURN_IF_ERROR(status);
    if (contents.count == before) ++passed_over;
    if (std::exchange(contents.has_pod_list, false) ||
        !contents.pod_namespaces.empty())
      coverage.AddFileOfPods(name, std::exchange(contents.pod_namespaces, {}));
    return absl::OkStatus();
  };
  ASSIGN_OR_RETURN(const int64_t others, ReadBundle(path, read));
  LOG_IF(WARNING, passed_over + others > 0)
      << path << ": passed over " << Several(passed_over + others, "file")
      << " of other sorts";
  if (!contents.has_typed_list) return absl::OkStatus();
  kinds_.SawDump();
  if (const std::string missing = coverage.FindMissing(contents.namespaces);
      !missing.empty()) {
    kinds_.LacksPods();
    LOG(WARNING) << path << " lacks the pods of some namespaces, such as "
                 << Printable(missing)
                 << ", so its nodes may look emptier than they are";
  }
  return absl::OkStatus();
}

absl::Status SnapshotReader::ReadMessages(const std::string& path,
                                          MessageVisitor add) {
  Contents contents;
  RETURN_IF_ERROR(IsBundle(path)
                      ? ReadFiles(path, add, contents)
                      : ReadTextFile(path, [&](absl::string_view text) {
                          return ReadObjects(text, path, /*in_bundle=*/false,
                                             add, contents);
                        }));
  // What a failed `kubectl get > file` leaves behind.
  LOG_IF(WARNING, contents.count == 0)
      << path << " holds no nodes, pods or other objects that scheduling reads";
  return absl::OkStatus();
}

absl::Status SnapshotReader::Read(const std::string& path,
                                  absl::FunctionRef<void(ObjectPtr)> add) {
  RETURN_IF_ERROR(ReadMessages(
      path, [&](Kind kind, const google::protobuf::Message& message) {
        ObjectPtr object = ToObject(kind, message);
        if (SavedEvidence::Takes(*object)) evidence_->Add(object);
        if (InfoOf(kind).need != Need::kEvidence) add(std::move(object));
      }));
  evidence_->set_taken_at(taken_at());
  return absl::OkStatus();
}

}  // namespace lodestone
