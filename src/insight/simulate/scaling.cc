#include "insight/simulate/scaling.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/text.h"
#include "k8s/workloads.pb.h"
#include "kube/stored.h"

namespace lodestone {
namespace {

using HorizontalScaler = Stored<k8s::HorizontalPodAutoscaler>;

bool HasReplicas(std::optional<Kind> kind) {
  return kind == Kind::kDeployment || kind == Kind::kStatefulSet ||
         kind == Kind::kReplicaSet || kind == Kind::kReplicationController;
}

// Finds workloads among the blueprints, or else in the cluster.
class Targets {
 public:
  Targets(const ObjectStore& objects, std::vector<Blueprint>& blueprints)
      : objects_(objects), blueprints_(blueprints) {
    for (size_t i = 0; i < blueprints.size(); ++i) {
      const Blueprint& each = blueprints[i];
      if (HasReplicas(each.kind()))
        places_[{std::string(each.kind_name()), each.ns(),
                 each.metadata().name()}] = i;
    }
  }

  // Null if there is none. It is valid until the next call.
  Blueprint* Find(const std::string& kind, const Symbol& ns,
                  const std::string& name) {
    if (const auto found = places_.find({kind, ns, name});
        found != places_.end())
      return &blueprints_[found->second];
    std::optional<Blueprint> stored =
        HasReplicas(KindNamed(kind))
            ? Blueprint::Load(objects_, KindNamed(kind), ns, name)
            : std::nullopt;
    if (!stored || !stored->has_template()) return nullptr;
    places_[{kind, ns, name}] = blueprints_.size();
    return &blueprints_.emplace_back(*std::move(stored));
  }

 private:
  const ObjectStore& objects_;
  std::vector<Blueprint>& blueprints_;
  std::map<std::tuple<std::string, Symbol, std::string>, size_t> places_;
};

// Returns how many workloads it has scaled.
int64_t ScaleToMax(const ObjectStore& objects, Targets& targets,
                   Caveats& caveats) {
  caveats.Lacks(objects, Kind::kHorizontalPodAutoscaler);
  std::vector<const HorizontalScaler*> scalers;
  objects.ForEach(Kind::kHorizontalPodAutoscaler, [&](const ObjectPtr& object) {
    scalers.push_back(static_cast<const HorizontalScaler*>(object.get()));
  });
  std::ranges::sort(scalers, {}, &HorizontalScaler::FullName);
  int64_t count = 0;
  for (const HorizontalScaler* scaler : scalers) {
    const k8s::HorizontalPodAutoscalerSpec& spec = scaler->message.spec();
    const k8s::CrossVersionObjectReference& named = spec.scaletargetref();
    const std::string subject = "HorizontalPodAutoscaler " + scaler->FullName();
    Blueprint* target =
        spec.maxreplicas() > 0
            ? targets.Find(named.kind(), scaler->ns, named.name())
            : nullptr;
    if (!target) {
      caveats.NotJudged(
          "autoscaler-target",
          absl::StrCat("The peak of the ", subject, ", as ",
                       spec.maxreplicas() > 0
                           ? absl::StrCat("its ", named.kind(), " ",
                                          named.name(), " could not be read.")
                           : "the snapshot lacks its maxReplicas."));
    } else if (target->replicas() == 0 &&
               !absl::StartsWith(scaler->name, "keda-hpa-")) {
      // Only KEDA starts a workload from zero.
      caveats.NoteAbout(subject,
                        "it leaves alone a workload that is scaled to zero");
    } else {
      target->set_replicas(spec.maxreplicas());
      ++count;
    }
  }
  return count;
}

}  // namespace

absl::Status ScaleWorkloads(const View& view,
                            const v1::SimulateRequest& request,
                            std::vector<Blueprint>& blueprints,
                            Caveats& caveats,
                            std::vector<std::string>& changes) {
  Targets targets(view.objects(), blueprints);
  if (request.scale_to_max()) {
    const int64_t count = ScaleToMax(view.objects(), targets, caveats);
    changes.push_back(
        count == 0
            ? "Found no HorizontalPodAutoscaler to follow."
            : absl::StrCat("Scaled ", Several(count, "workload"),
                           " to the maximum of ",
                           count == 1 ? "its HorizontalPodAutoscaler."
                                      : "their HorizontalPodAutoscalers."));
  }
  for (const v1::SimulateRequest::Scale& scale : request.scales()) {
    const v1::Workload::Reference& named = scale.workload();
    const std::string& given = named.namespace_().empty()
                                   ? request.default_namespace()
                                   : named.namespace_();
    const Symbol ns(given.empty() ? "default" : given);
    if (scale.replicas() < 0)
      return Invalid("scales: the number of replicas is negative");
    Blueprint* target = targets.Find(named.kind(), ns, named.name());
    if (!target && !HasReplicas(KindNamed(named.kind())))
      return Invalid("a ", Quoted(named.kind()), " has no replicas to scale");
    if (!target)
      return absl::NotFoundError(
          absl::StrCat("no ", named.kind(), " ", Quoted(named.name()),
                       " could be read in the namespace ", Quoted(ns.view())));
    target->set_replicas(scale.replicas());
    changes.push_back(absl::StrCat("Scaled the ", named.kind(), " ",
                                   target->FullName(), " to ",
                                   Several(scale.replicas(), "replica"), "."));
  }
  return absl::OkStatus();
}

}  // namespace lodestone
