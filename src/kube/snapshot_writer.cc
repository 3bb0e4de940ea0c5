#include "kube/snapshot_writer.h"

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "base/text.h"
#include "codec/encode.h"
#include "k8s/evidence.pb.h"
#include "k8s/workloads.pb.h"
#include "kube/anonymize.h"
#include "kube/convert.h"
#include "kube/redact.h"
#include "kube/snapshot_kinds.h"
#include "model/evidence.h"
#include "model/node.h"
#include "model/pod.h"
#include "model/storage.h"

namespace lodestone {
namespace {

using google::protobuf::Message;

// The objects that are stuck, and those that a stuck pod depends on.
class StuckObjects {
 public:
  void Note(Kind kind, const Message& message) {
    if (kind == Kind::kPod) {
      NotePod(*ToPod(static_cast<const k8s::Pod&>(message)));
    } else if (kind == Kind::kNode) {
      const NodePtr node = ToNode(static_cast<const k8s::Node&>(message));
      if (!node->troubles.empty() || node->unschedulable)
        Add("Node", Symbol(), node->name);
    } else if (const auto& job = static_cast<const k8s::Job&>(message);
               job.spec().suspend()) {
      Add("Job", Symbol(job.metadata().namespace_()), job.metadata().name());
    }
  }

  bool Concerns(const Event& event) const {
    // Nothing else shows that most controllers cannot create their pods.
    if (event.reason == "FailedCreate") return true;
    return names_.contains(KeyOf(
        event.about_kind.view(),
        event.about_kind == "Node" ? Symbol() : event.ns, event.about_name));
  }

 private:
  static std::string KeyOf(absl::string_view kind, const Symbol& ns,
                           absl::string_view name) {
    return absl::StrCat(kind, " ", ns.view(), "/", name);
  }

  void Add(absl::string_view kind, const Symbol& ns, absl::string_view name) {
    names_.insert(KeyOf(kind, ns, name));
  }

  void NotePod(const Pod& pod) {
    if (!pod.pending && !pod.starting && !pod.WasRefused()) return;
    Add("Pod", pod.ns, pod.name);
    Add("Node", Symbol(), pod.node_name.view());
    Add(pod.spec->owner_kind_name.view(), pod.ns, pod.spec->owner_name.view());
    if (!pod.claims) return;
    for (const Mount& mount : pod.claims->mounts)
      Add("PersistentVolumeClaim", pod.ns, mount.claim.view());
  }

  absl::flat_hash_set<std::string> names_;
};

}  // namespace

std::unique_ptr<Message> SnapshotWriter::Item::Parse() const {
  std::unique_ptr<Message> message = NewMessage(kind);
  message->ParseFromString(bytes);
  return message;
}

void SnapshotWriter::Add(Kind kind, const Message& message) {
  const std::unique_ptr<Message> copy = NewMessage(kind);
  copy->CopyFrom(message);
  Redact(kind, *copy);
  const k8s::ObjectMeta& metadata = MetadataOf(*copy);
  const auto [position, is_new] = positions_.try_emplace(
      {kind, metadata.namespace_(), metadata.name()}, items_.size());
  if (is_new) {
    items_.push_back({kind});
    ++counts_[kind];
  }
  items_[position->second].bytes = copy->SerializeAsString();
}

std::vector<const SnapshotWriter::Item*> SnapshotWriter::ItemsToKeep() const {
  StuckObjects stuck;
  for (const Item& item : items_) {
    if (counts_[Kind::kEvent] > 0 &&
        (item.kind == Kind::kPod || item.kind == Kind::kNode ||
         item.kind == Kind::kJob))
      stuck.Note(item.kind, *item.Parse());
  }
  std::vector<const Item*> kept;
  for (const Item& item : items_) {
    if (item.kind != Kind::kEvent || stuck.Concerns(static_cast<const Event&>(
                                         *ToObject(item.kind, *item.Parse()))))
      kept.push_back(&item);
  }
  return kept;
}

void SnapshotWriter::Write(const Options& options, std::ostream& out) const {
  const std::vector<const Item*> items = ItemsToKeep();
  Anonymizer anonymizer;
  if (options.anonymize) {
    for (const Item* item : items) anonymizer.Study(*item->Parse());
  }

  // In JSON, an object on each line, for grep and diff.
  if (!options.yaml) out << R"({"apiVersion":"v1","kind":"List","items":[)";
  const char* separator = options.yaml ? "---\n" : "\n";
  const auto write = [&](const std::string& text) {
    out << separator << text;
    if (!options.yaml) separator = ",\n";
  };
  SnapshotKinds kinds;
  for (const Item* item : items) {
    const std::unique_ptr<Message> message = item->Parse();
    if (options.anonymize) anonymizer.Replace(*message);
    const KindInfo& info = InfoOf(item->kind);
    const EncodeOptions type = {.api_version = info.api_version,
                                .kind = info.short_name()};
    write(options.yaml ? PrintableLines(EncodeYaml(*message, type))
                       : EncodeJson(*message, type));
    kinds.Saw(item->kind);
  }
  if (const std::string json = kinds.StatementOf(
          options.unlisted, options.taken_at, options.version);
      !json.empty())
    write(options.yaml ? JsonToYaml(json).value() : json);
  if (!options.yaml) out << "\n]}\n";
}

}  // namespace lodestone
