#include "insight/simulate/existing.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/counts.h"
#include "base/errors.h"
#include "base/symbol.h"
#include "base/text.h"
#include "engine/view.h"
#include "index/object_store.h"
#include "insight/explain/events.h"
#include "insight/explain/kueue.h"
#include "kube/convert.h"
#include "kube/convert_parts.h"
#include "kube/helm.h"
#include "kube/read_workload.h"
#include "kube/stored.h"
#include "kube/template_digest.h"
#include "model/evidence.h"
#include "model/kind.h"
#include "model/object.h"
#include "model/pod.h"
#include "model/selector.h"
#include "workloads/blueprint.h"
#include "workloads/caveats.h"

namespace lodestone {
namespace {

// The label's value on the pods of the stored template. Empty if it cannot be
// told.
std::string RevisionOf(const ObjectStore& objects, const Blueprint& stored,
                       const std::vector<PodPtr>& pods) {
  if (stored.kind() == Kind::kStatefulSet)
    return stored.workload().stateful_set().status().updaterevision();
  if (stored.kind() == Kind::kJob) return stored.metadata().uid();
  if (stored.kind() == Kind::kDeployment) {
    const Controller* set = NewestReplicaSet(objects, stored);
    return set ? set->name.substr(set->name.rfind('-') + 1) : "";
  }
  const absl::string_view generation =
      FindAnnotation(stored.metadata(), kGenerationAnnotation);
  for (const PodPtr& pod : pods) {
    const Symbol* own = pod->labels.Find(Symbol("pod-template-generation"));
    const Symbol* hash = pod->labels.Find(Symbol(stored.revision_label()));
    if (own && hash && *own == generation) return hash->str();
  }
  return generation.empty() ? "" : absl::StrCat("generation-", generation);
}

// An operator's template is known only in what bears on placement. If that is
// the same, a new pod needs just the place that the old one gives up.
bool PlacesAlike(const PodSpec& a, const PodSpec& b) {
  const auto needs = [](const PodSpec& spec) {
    return std::tie(spec.demand.requests, spec.node_selector,
                    spec.required_nodes, spec.tolerations, spec.terms,
                    spec.spread, spec.details.priority_class);
  };
  return needs(a) == needs(b);
}

// Nothing if the two agree in all that Lodestone reads, and the rest is
// unknown.
std::optional<bool> HasSameTemplate(const Blueprint& applied,
                                    const Blueprint& stored) {
  if (!stored.has_template()) return std::nullopt;
  if (applied.is_made_by_operator())
    return PlacesAlike(*ToPod(applied.pod_template())->spec,
                       *ToPod(stored.pod_template())->spec);
  if (const std::optional<bool> same = IsSameTemplate(
          applied.workload().normalized_digest(), stored.metadata()))
    return same;
  const PodPtr a = ToPod(applied.pod_template());
  const PodPtr b = ToPod(stored.pod_template());
  if (a->spec != b->spec || a->labels != b->labels || a->claims != b->claims)
    return false;
  const std::string last = AppliedDigest(stored.metadata());
  if (last.empty() || applied.workload().template_digest().empty())
    return std::nullopt;
  return last == applied.workload().template_digest();
}

// Without the stored template, the pods can still show a change.
bool BringsNewImage(const Blueprint& applied, const std::vector<PodPtr>& pods) {
  const PodPtr made = ToPod(applied.pod_template());
  return std::ranges::any_of(made->spec->images, [&](const Symbol& image) {
    return std::ranges::none_of(pods, [&](const PodPtr& pod) {
      return std::ranges::count(pod->spec->images, image) > 0;
    });
  });
}

// A quota may free up, and is judged as it stands.
void NoteFailedCreate(absl::string_view message, Existing& existing) {
  if (!absl::StrContains(message, kQuotaRefusal))
    existing.failure = absl::StrCat("its controller says: ", Excerpt(message));
}

// Only the controllers of ReplicaSets have a condition for this.
void ReadFailedCreates(const View& view, const Blueprint& stored,
                       const std::vector<PodPtr>& pods, Existing& existing) {
  if (std::ssize(pods) >= WantedBy(stored) ||
      std::ranges::any_of(
          pods, [](const PodPtr& pod) { return pod->pending != nullptr; }))
    return;
  for (const EventPtr& event :
       Events(view).Of(stored.kind_name(), stored.ns(),
                       stored.metadata().name(), stored.metadata().uid())) {
    if (event->reason == "FailedCreate" &&
        std::ranges::all_of(pods, [&](const PodPtr& pod) {
          return pod->created <= event->last_seen;
        }))
      return NoteFailedCreate(event->message, existing);
  }
}

bool HasEnded(const k8s::PodCondition& of_job) {
  return of_job.status() == "True" &&
         (of_job.type() == "Complete" || of_job.type() == "Failed");
}

void NoteSuspension(const Blueprint& job, Caveats& caveats) {
  const bool suspended = job.workload().job().spec().suspend();
  const std::string queue = QueueOf(job.metadata());
  if (job.workload().has_existing()) {
    if (suspended)
      caveats.Note("The Job is judged as it would be on resuming.");
  } else if (!queue.empty()) {
    caveats.NotJudged("queue",
                      absl::StrCat("When Kueue admits the Job from the queue ",
                                   queue, ". It is suspended until then."));
  } else if (suspended) {
    caveats.NotJudged(
        "suspended",
        "When the Job, which is suspended, is resumed. It makes no pod until "
        "then.");
  }
}

void ReadConditions(const Blueprint& stored, Existing& existing,
                    Caveats& caveats) {
  const v1::Workload& workload = stored.workload();
  const auto note = [&](const auto& condition) {
    caveats.Note(AsSentence(absl::StrCat("The ", stored.kind_name(),
                                         " reports ", condition.reason(), ": ",
                                         condition.message())));
  };
  for (const auto* status :
       {&workload.deployment().status(), &workload.replica_set().status(),
        &workload.replication_controller().status()}) {
    for (const k8s::ControllerCondition& condition : status->conditions()) {
      const bool cannot_create =
          condition.type() == "ReplicaFailure" && condition.status() == "True";
      if (cannot_create && condition.reason() == "FailedCreate")
        NoteFailedCreate(condition.message(), existing);
      if (cannot_create ? existing.failure.empty()
                        : condition.type() == "Progressing" &&
                              condition.status() == "False")
        note(condition);
    }
  }
  for (const k8s::PodCondition& condition :
       workload.job().status().conditions()) {
    if (!HasEnded(condition)) continue;
    existing.replicas = 0;
    note(condition);
  }
}

void RaiseToAutoscalersMinimum(const ObjectStore& objects,
                               const Blueprint& blueprint, Existing& existing,
                               Caveats& caveats) {
  for (const auto* scaler :
       objects.InGroup<Stored<k8s::HorizontalPodAutoscaler>>(
           Kind::kHorizontalPodAutoscaler, blueprint.ns())) {
    const k8s::HorizontalPodAutoscalerSpec& spec = scaler->message.spec();
    // It leaves alone a workload that is scaled to zero.
    if (spec.scaletargetref().kind() != blueprint.kind_name() ||
        spec.scaletargetref().name() != blueprint.metadata().name() ||
        existing.replicas == 0 || existing.replicas >= spec.minreplicas())
      continue;
    existing.replicas = spec.minreplicas();
    caveats.Note(absl::StrCat("The HorizontalPodAutoscaler ", scaler->name,
                              " keeps at least ",
                              Several(spec.minreplicas(), "replica"), "."));
  }
}

}  // namespace

absl::StatusOr<v1::Workload> Resolve(const ObjectStore& objects,
                                     v1::Workload workload,
                                     absl::string_view default_namespace) {
  if (!workload.has_existing()) return workload;
  const v1::Workload::Reference& named = workload.existing();
  const std::optional<Kind> kind = KindNamed(named.kind());
  v1::Workload resolved;
  if (!kind || kind == Kind::kPod || !FieldFor(*kind, resolved))
    return Invalid("existing.kind: ", Quoted(named.kind()),
                   " is no kind of workload");
  const absl::string_view fallback =
      default_namespace.empty() ? "default" : default_namespace;
  const Symbol ns(named.namespace_().empty() ? fallback : named.namespace_());
  if (LoadWorkload(objects, *kind, ns, named.name(), resolved) ||
      objects.IsUnlisted(*kind))
    return resolved;
  return absl::NotFoundError(
      absl::StrCat("no ", named.kind(), " ", Quoted(named.name()),
                   " is in the namespace ", Quoted(ns.view())));
}

std::vector<std::vector<PodPtr>> PodsOf(const View& view,
                                        std::span<const Blueprint> blueprints) {
  std::vector<std::vector<PodPtr>> pods(blueprints.size());
  absl::flat_hash_map<absl::string_view, std::vector<size_t>> by_name;
  for (size_t i = 0; i < blueprints.size(); ++i) {
    const std::string& name = blueprints[i].metadata().name();
    if (blueprints[i].kind() != Kind::kPod) {
      by_name[name].push_back(i);
    } else if (const ObjectPtr& pod =
                   view.objects().Get(Kind::kPod, blueprints[i].ns(), name)) {
      pods[i].push_back(std::static_pointer_cast<const Pod>(pod));
    }
  }
  if (by_name.empty()) return pods;
  view.objects().ForEach(Kind::kPod, [&](const ObjectPtr& object) {
    const auto& pod = static_cast<const Pod&>(*object);
    const absl::string_view owner = pod.spec->owner_name.view();
    // A Deployment's name is that of its ReplicaSets, less their hash.
    for (const absl::string_view name :
         {owner, owner.substr(0, owner.rfind('-'))}) {
      const auto found = by_name.find(name);
      if (found == by_name.end()) continue;
      for (const size_t i : found->second) {
        if (blueprints[i].Owns(pod) &&
            (pods[i].empty() || pods[i].back() != object))
          pods[i].push_back(std::static_pointer_cast<const Pod>(object));
      }
    }
  });
  for (std::vector<PodPtr>& list : pods)
    std::ranges::sort(list, {}, &Pod::name);
  return pods;
}

const Controller* NewestReplicaSet(const ObjectStore& objects,
                                   const Blueprint& deployment) {
  const Controller* newest = nullptr;
  int64_t highest = -1;
  for (const auto* set :
       objects.InGroup<Controller>(Kind::kReplicaSet, deployment.ns())) {
    if (set->owner != deployment.metadata().name()) continue;
    const int64_t revision =
        ParseInteger(FindAnnotation(set->Parse<k8s::ReplicaSet>().metadata(),
                                    kRevisionAnnotation))
            .value_or(0);
    if (revision > std::exchange(highest, std::max(highest, revision)))
      newest = set;
  }
  return newest;
}

bool IsMadeAnew(const k8s::ObjectMeta& metadata) {
  return IsHelmHook(metadata) ||
         !FindAnnotation(metadata, "argocd.argoproj.io/hook").empty() ||
         !FindAnnotation(metadata, "kustomize.toolkit.fluxcd.io/force").empty();
}

int WantedBy(const Blueprint& stored) {
  const v1::Workload& workload = stored.workload();
  if (stored.kind() == Kind::kDaemonSet)
    return workload.daemon_set().status().desirednumberscheduled();
  return std::ranges::any_of(workload.job().status().conditions(), HasEnded)
             ? 0
             : stored.replicas().value_or(1);
}

Existing FindExisting(const View& view, const Blueprint& blueprint,
                      const std::vector<PodPtr>& pods, bool is_edited,
                      Caveats& caveats) {
  const ObjectStore& objects = view.objects();
  const v1::Workload& applied = blueprint.workload();
  const bool named = applied.has_existing();
  const int running = static_cast<int>(pods.size());
  const bool paused = applied.deployment().spec().paused();
  Existing existing{
      .replicas = blueprint.replicas().value_or(running > 0 ? running : 1)};
  if (blueprint.kind() == Kind::kPod) return existing;
  if (!blueprint.has_template()) {
    caveats.NotJudged(
        "template-change",
        absl::StrCat("The rollout, as the template of the ",
                     blueprint.kind_name(), " could not be read."));
    return {.stored = true, .replicas = running, .all_current = true};
  }

  const std::optional<Blueprint> live =
      (applied.custom_kind().empty() || blueprint.is_made_by_operator()) &&
              blueprint.kind_name() != "CronJob"
          ? Blueprint::Load(objects, blueprint.kind(), blueprint.ns(),
                            blueprint.metadata().name())
          : std::nullopt;
  existing.stored = live.has_value();
  std::optional<bool> same;
  if (!live) {
    if (pods.empty() || is_edited || BringsNewImage(blueprint, pods))
      same = false;
  } else {
    const Blueprint& stored = *live;
    existing.replicas = blueprint.replicas().value_or(
        stored.replicas().value_or(existing.replicas));
    // A Job's template cannot change, so applying another means replacing it.
    same = is_edited         ? false
           : named || paused ? true
           : blueprint.kind() == Kind::kJob
               ? !IsMadeAnew(blueprint.metadata()) &&
                     HasSameTemplate(blueprint, stored) == true
               : HasSameTemplate(blueprint, stored);
    if (same == true) {
      existing.revision = RevisionOf(objects, stored, pods);
      existing.all_current =
          existing.revision.empty() || blueprint.kind() == Kind::kJob;
      ReadConditions(stored, existing, caveats);
      if (named && existing.failure.empty())
        ReadFailedCreates(view, stored, pods, existing);
    } else if (stored.has_template()) {
      if (stored.kind() == Kind::kDeployment && running > 0 &&
          running == stored.replicas())
        existing.gained = std::max(existing.replicas - running, 0);
      existing.earlier_revision = RevisionOf(objects, stored, pods);
      existing.earlier = stored;
    }
  }
  if (blueprint.kind() == Kind::kJob) {
    NoteSuspension(blueprint, caveats);
    return existing;
  }
  existing.may_be_unchanged =
      !same && !pods.empty() && !blueprint.revision_label().empty();
  if (existing.may_be_unchanged)
    caveats.NotJudged(
        "template-change",
        "Whether the pod template changes, as too little is known of the "
        "cluster's. It is taken to. If it does not, no pod is replaced.");
  if (paused && !existing.stored && pods.empty() &&
      !objects.IsUnlisted(Kind::kDeployment)) {
    caveats.NotJudged(
        "suspended",
        "When the Deployment, which is paused, is resumed. It makes no pod "
        "until then.");
  } else if (paused && existing.stored && !named) {
    caveats.Note(
        "The Deployment is paused, so even new pods get the template that it "
        "had.");
  }
  if (blueprint.kind() == Kind::kDaemonSet) return existing;
  if (!blueprint.replicas()) {
    caveats.Lacks(objects, Kind::kHorizontalPodAutoscaler);
    if (existing.stored || running > 0)
      caveats.Note(
          absl::StrCat("The manifest has no replicas, so the cluster's ",
                       Grouped(existing.replicas), " stay."));
  }
  RaiseToAutoscalersMinimum(objects, blueprint, existing, caveats);
  return existing;
}

}  // namespace lodestone
