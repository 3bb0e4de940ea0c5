#include "server/grpc/grpc_verbs.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "kube/convert.h"

namespace lodestone {
namespace {

absl::Status Missing(absl::string_view field) {
  return Invalid("lodestone: ", field, " is required");
}

template <typename Request>
absl::StatusOr<PodPtr> PodOf(const Request& request) {
  if (!request.has_pod()) return Missing("pod");
  return ToPod(request.pod());
}

// Views into `request`.
template <typename Request>
absl::StatusOr<std::vector<absl::string_view>> OfferOf(const Request& request) {
  const bool whole_nodes = !request.nodes().empty();
  if (whole_nodes && !request.node_names().empty()) {
    return Invalid("lodestone: give node_names or nodes, not both");
  }
  std::vector<absl::string_view> names(request.node_names().begin(),
                                       request.node_names().end());
  for (const k8s::Node& node : request.nodes()) {
    names.emplace_back(node.metadata().name());
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty()) continue;
    return Missing(whole_nodes ? absl::StrCat("nodes[", i, "].metadata.name")
                               : absl::StrCat("node_names[", i, "]"));
  }
  return names;
}

}  // namespace

absl::StatusOr<v1::FilterResponse> CallFilter(
    Extender& extender, const v1::FilterRequest& request) {
  ASSIGN_OR_RETURN(const PodPtr pod, PodOf(request));
  ASSIGN_OR_RETURN(const auto offer, OfferOf(request));
  ASSIGN_OR_RETURN(const FilterResult result, extender.Filter(pod, offer));
  v1::FilterResponse response;
  for (const size_t position : result.passed) {
    response.add_node_names(std::string(offer[position]));
  }
  for (const FilterResult::Failure& failure : result.failures) {
    v1::FilterResponse::Failure& entry = *response.add_failures();
    entry.set_message(failure.message);
    entry.set_resolvable(failure.resolvable);
    for (const std::string& node : failure.nodes) entry.add_node_names(node);
  }
  return response;
}

absl::StatusOr<v1::PrioritizeResponse> CallPrioritize(
    Extender& extender, const v1::PrioritizeRequest& request) {
  ASSIGN_OR_RETURN(const PodPtr pod, PodOf(request));
  ASSIGN_OR_RETURN(const auto offer, OfferOf(request));
  ASSIGN_OR_RETURN(const auto priorities, extender.Prioritize(pod, offer));
  v1::PrioritizeResponse response;
  for (size_t i = 0; i < offer.size(); ++i) {
    v1::PrioritizeResponse::Priority& entry = *response.add_priorities();
    entry.set_node_name(std::string(offer[i]));
    entry.set_score(priorities[i]);
  }
  return response;
}

absl::StatusOr<v1::PreemptResponse> CallPreempt(
    Extender& extender, const v1::PreemptRequest& request) {
  ASSIGN_OR_RETURN(const PodPtr pod, PodOf(request));
  std::vector<Victims> candidates;
  for (const v1::PreemptionCandidate& candidate : request.candidates()) {
    if (candidate.node_name().empty()) {
      return Missing(
          absl::StrCat("candidates[", candidates.size(), "].node_name"));
    }
    const auto& uids = candidate.victim_uids();
    candidates.push_back({.node = candidate.node_name(),
                          .uids = {uids.begin(), uids.end()},
                          .budget_violations = candidate.budget_violations()});
  }
  ASSIGN_OR_RETURN(candidates, extender.Preempt(pod, std::move(candidates)));
  v1::PreemptResponse response;
  for (const Victims& victims : candidates) {
    v1::PreemptionCandidate& entry = *response.add_candidates();
    entry.set_node_name(victims.node);
    for (const std::string& uid : victims.uids) entry.add_victim_uids(uid);
    entry.set_budget_violations(victims.budget_violations);
  }
  return response;
}

void CallBind(Extender& extender, const v1::BindRequest& request,
              const Cluster::Done& done) {
  if (request.pod_name().empty()) return done(Missing("pod_name"));
  if (request.node_name().empty()) return done(Missing("node_name"));
  const PodRef pod = {.ns = request.pod_namespace().empty()
                                ? "default"
                                : request.pod_namespace(),
                      .name = request.pod_name(),
                      .uid = request.pod_uid()};
  // A copy, since `done` may free the request before Bind() returns.
  extender.Bind(pod, std::string(request.node_name()), done);
}

}  // namespace lodestone
