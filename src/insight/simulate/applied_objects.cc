#include "insight/simulate/applied_objects.h"

#include <memory>
#include <optional>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/text.h"
#include "kube/convert.h"
#include "kube/manifest.h"
#include "kube/read_workload.h"
#include "kube/redact.h"
#include "kube/snapshot_file.h"

namespace lodestone {
namespace {

// Applying a manifest leaves alone what controllers have made of these.
bool KeepsItsState(Kind kind) {
  return kind == Kind::kPersistentVolumeClaim ||
         kind == Kind::kPersistentVolume || kind == Kind::kResourceClaim;
}

void CreateNamespace(View& view, const std::string& name) {
  // Where no namespace is known, any is taken to exist.
  if (name.empty() || view.objects().Count(Kind::kNamespace) == 0 ||
      view.objects().Get(Kind::kNamespace, Symbol(), name))
    return;
  k8s::Namespace ns;
  ns.mutable_metadata()->set_name(name);
  // The second is Helm's.
  for (const char* key : {"kubernetes.io/metadata.name", "name"})
    (*ns.mutable_metadata()->mutable_labels())[key] = name;
  view.index().Upsert(ToObject(Kind::kNamespace, ns));
}

}  // namespace

absl::StatusOr<AppliedObjects> ApplyObjects(
    View& view, const v1::SimulateRequest& request) {
  if (request.create_namespace())
    CreateNamespace(view, request.default_namespace());
  AppliedObjects all;
  const auto apply = [&](absl::string_view kind_name,
                         JsonValue object) -> absl::Status {
    const std::optional<Kind> kind = KindNamed(kind_name);
    v1::Workload workload;
    if (!kind || kind == Kind::kNode || FieldFor(*kind, workload))
      return Invalid("a ", Quoted(kind_name), " is not read here");
    const std::unique_ptr<google::protobuf::Message> message =
        NewMessage(*kind);
    RETURN_IF_ERROR(DecodeObject(*kind, object, *message));
    k8s::ObjectMeta& metadata = MetadataOf(*message);
    if (metadata.namespace_().empty())
      metadata.set_namespace_(request.default_namespace());
    metadata.mutable_creationtimestamp()->set_seconds(
        absl::ToUnixSeconds(view.now()));
    ObjectPtr applied = ToObject(*kind, *message);
    // A budget allows nothing until its controller has counted.
    if (kind == Kind::kPodDisruptionBudget ||
        (KeepsItsState(*kind) &&
         view.objects().Get(*kind, applied->ns, applied->name)))
      return absl::OkStatus();
    if (kind == Kind::kPersistentVolumeClaim) {
      all.claims.push_back(
          static_cast<const k8s::PersistentVolumeClaim&>(*message));
      return absl::OkStatus();
    }
    if (kind == Kind::kNodeGroup) all.node_groups.insert(applied->name);
    if (!view.index().Upsert(applied).before &&
        (kind == Kind::kServiceAccount || kind == Kind::kPriorityClass ||
         kind == Kind::kRuntimeClass))
      all.prerequisites.emplace_back(metadata, applied);
    return absl::OkStatus();
  };
  for (int i = 0; i < request.objects_size(); ++i) {
    RETURN_IF_ERROR(view.CheckStopped());
    RETURN_IF_ERROR(ReadManifestText(request.objects(i),
                                     absl::StrCat("objects[", i, "]"), apply));
  }
  return all;
}

}  // namespace lodestone
