#include <algorithm>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/interned.h"
#include "base/status_macros.h"
#include "base/symbol.h"
#include "base/text.h"
#include "engine/decision.h"
#include "engine/view.h"
#include "index/index.h"
#include "index/object_store.h"
#include "insight/blueprint.h"
#include "insight/explanation.h"
#include "insight/fixes.h"
#include "insight/insight.h"
#include "insight/notes.h"
#include "insight/scope.h"
#include "kube/convert.h"
#include "model/kind.h"
#include "model/labels.h"
#include "model/object.h"
#include "model/pod.h"
#include "rules/framework/findings.h"

namespace lodestone {
namespace {

absl::StatusOr<PodPtr> NamedPod(View& view, const v1::ExplainRequest& request) {
  const Symbol ns(request.pod_namespace().empty() ? "default"
                                                  : request.pod_namespace());
  const ObjectPtr& pod =
      view.index().objects().Get(Kind::kPod, ns, request.pod_name());
  if (pod) return std::static_pointer_cast<const Pod>(pod);
  return absl::NotFoundError(absl::StrCat(
      "no pod ", Quoted(request.pod_name()),
      " is running or pending in the namespace ", Quoted(ns.view())));
}

absl::StatusOr<PodPtr> ManifestPod(View& view,
                                   const v1::ExplainRequest& request,
                                   v1::ExplainResponse& response) {
  ASSIGN_OR_RETURN(const Blueprint blueprint,
                   Blueprint::Of(request.manifest(), request.pod_namespace()));
  const ObjectStore& objects = view.index().objects();
  for (std::string& note : blueprint.Notes(objects))
    response.add_notes(std::move(note));
  return blueprint.Replica(0, objects);
}

// Null if there is none.
absl::StatusOr<PodPtr> FirstPendingPod(const View& view,
                                       const v1::PodScope& asked,
                                       v1::ExplainResponse& response) {
  ASSIGN_OR_RETURN(const Scope scope, Scope::Of(asked));
  const std::vector<PodPtr> pods = view.Pods([&](const Pod& pod) {
    return pod.pending && !pod.terminating && scope.Contains(pod);
  });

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

absl::StatusOr<PodPtr> PodOf(View& view, const v1::ExplainRequest& request,
                             v1::ExplainResponse& response) {
  const auto ways = {request.has_pod(), !request.pod_name().empty(),
                     request.has_manifest(), request.has_pending()};
  if (std::ranges::count(ways, true) != 1) {
    return Invalid("give exactly one of pod, podName, manifest and pending");
  }
  if (request.has_pod()) return ToPod(request.pod());
  if (request.has_manifest()) return ManifestPod(view, request, response);
  if (request.has_pending())
    return FirstPendingPod(view, request.pending(), response);
  return NamedPod(view, request);
}

// Says where `pod` runs or is headed, and makes it pending if it runs: then its
// nodeName is where it went, not something that it asked for.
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
    View& view, const v1::ExplainRequest& request) {
  v1::ExplainResponse response;
  ASSIGN_OR_RETURN(const PodPtr given, PodOf(view, request, response));
  if (!given) return response;
  response.set_pod(given->FullName());

  Pod pod = *given;
  ReadStanding(view.index(), pod, response);
  for (std::string& note : NotesOn(view, pod))
    response.add_notes(std::move(note));

  const bool counts_only = request.omit_details() ||
                           (request.omit_nodes() && request.omit_summary());
  Decision decision = view.Decide(pod);
  const Explanation explanation(
      decision, view.nodes().all(),
      counts_only ? Details::kEveryReason : Details::kKeep);
  if (!request.omit_nodes())
    explanation.WriteVerdicts(*response.mutable_nodes());
  if (!request.omit_summary()) {
    explanation.WriteSummary(*response.mutable_summary());
    if (!counts_only)
      WriteFixes(view, pod, explanation, *response.mutable_summary());
  }
  RETURN_IF_ERROR(view.CheckStopped());
  return response;
}

}  // namespace lodestone
