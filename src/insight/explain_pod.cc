#include <algorithm>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "insight/blueprint.h"
#include "insight/fixes.h"
#include "insight/insight.h"
#include "insight/scope.h"
#include "insight/verdict.h"
#include "kube/convert.h"

namespace lodestone {
namespace {

absl::StatusOr<PodPtr> NamedPod(Extender& extender,
                                const v1::ExplainRequest& request) {
  const Symbol ns(request.pod_namespace().empty() ? "default"
                                                  : request.pod_namespace());
  ObjectPtr pod;
  RETURN_IF_ERROR(extender.Inspect([&](Index& index) {
    pod = index.objects().Get(Kind::kPod, ns, request.pod_name());
  }));
  if (pod) return std::static_pointer_cast<const Pod>(pod);
  return absl::NotFoundError(absl::StrCat(
      "no pod ", Quoted(request.pod_name()),
      " is running or pending in the namespace ", Quoted(ns.view())));
}

absl::StatusOr<PodPtr> ManifestPod(Extender& extender,
                                   const v1::ExplainRequest& request,
                                   v1::ExplainResponse& response) {
  ASSIGN_OR_RETURN(const Blueprint blueprint,
                   Blueprint::Of(request.manifest(), request.pod_namespace()));
  PodPtr pod;
  RETURN_IF_ERROR(extender.Inspect([&](Index& index) {
    pod = blueprint.Replica(0, index.objects());
    for (std::string& note : blueprint.Notes(index.objects())) {
      response.add_notes(std::move(note));
    }
  }));
  return pod;
}

// Null if there is none.
absl::StatusOr<PodPtr> FirstPendingPod(Extender& extender,
                                       const v1::PodScope& asked,
                                       v1::ExplainResponse& response) {
  ASSIGN_OR_RETURN(const Scope scope, Scope::Of(asked));
  std::vector<PodPtr> pods;
  RETURN_IF_ERROR(extender.Inspect([&](Index& index) {
    index.objects().ForEach(Kind::kPod, [&](const ObjectPtr& object) {
      const auto& pod = static_cast<const Pod&>(*object);
      if (pod.pending && !pod.terminating && scope.Contains(pod)) {
        pods.push_back(std::static_pointer_cast<const Pod>(object));
      }
    });
  }));
  std::ranges::sort(
      pods, [](const PodPtr& a, const PodPtr& b) { return ByName(*a, *b); });

  // Labels are interned, so where they start tells them apart.
  using Likeness = std::tuple<Symbol, const Label*, Interned<PodSpec>,
                              Interned<std::vector<Symbol>>>;
  absl::flat_hash_map<Likeness, v1::ExplainResponse::Replicas*> groups;
  for (const PodPtr& pod : pods) {
    auto*& group =
        groups[{pod->ns, pod->labels.begin(), pod->spec, pod->claims}];
    if (group == nullptr) {
      group = response.add_pending();
      group->set_pod(pod->FullName());
    }
    group->set_count(group->count() + 1);
  }
  return pods.empty() ? nullptr : pods.front();
}

absl::StatusOr<PodPtr> PodOf(Extender& extender,
                             const v1::ExplainRequest& request,
                             v1::ExplainResponse& response) {
  const auto ways = {request.has_pod(), !request.pod_name().empty(),
                     request.has_manifest(), request.has_pending()};
  if (std::ranges::count(ways, true) != 1) {
    return Invalid("give exactly one of pod, podName, manifest and pending");
  }
  if (request.has_pod()) return ToPod(request.pod());
  if (request.has_manifest()) return ManifestPod(extender, request, response);
  if (request.has_pending()) {
    return FirstPendingPod(extender, request.pending(), response);
  }
  return NamedPod(extender, request);
}

// Says where `pod` runs or is headed, and makes it pending if it runs.
void ReadStanding(const Index& index, Pod& pod, v1::ExplainResponse& response) {
  const Pod* known = index.FindPod(pod.ns, pod.name);
  if (known == nullptr) return;
  if (!known->pending && known->node_name == pod.node_name) {
    response.set_node_name(pod.node_name.str());
    pod.node_name = Symbol();
  } else if (known->pending && !known->pending->nominated_node.empty()) {
    response.add_notes(absl::StrCat("The pod is nominated to ",
                                    known->pending->nominated_node.view(),
                                    "."));
  }
}

}  // namespace

absl::StatusOr<v1::ExplainResponse> ExplainPod(
    Extender& extender, const v1::ExplainRequest& request) {
  v1::ExplainResponse response;
  ASSIGN_OR_RETURN(const PodPtr given, PodOf(extender, request, response));
  if (!given) return response;
  response.set_pod(given->FullName());

  const ExtenderOptions& options = extender.options();
  const absl::Time now = options.clock();
  Pod pod = *given;
  Explanation explanation;
  std::optional<FixSearch> search;
  RETURN_IF_ERROR(extender.Inspect([&](Index& index) {
    ReadStanding(index, pod, response);
    explanation = Explain(index, options.profile, pod, now);
    for (std::string& note :
         NotesOf(explanation, *pod.spec, index.nodes(), options)) {
      response.add_notes(std::move(note));
    }
    if (request.omit_summary()) return;
    search.emplace(index, options.profile, pod, explanation, now);
  }));

  if (!request.omit_nodes()) {
    for (const Explanation::NodeVerdict& verdict : explanation.nodes) {
      WriteVerdict(verdict, *response.add_nodes());
    }
  }
  if (!search) return response;
  Summarize(explanation, *response.mutable_summary());
  while (!search->done()) {
    RETURN_IF_ERROR(
        extender.Inspect([&](Index& index) { search->Step(index); }));
  }
  search->Write(*response.mutable_summary());
  return response;
}

}  // namespace lodestone
