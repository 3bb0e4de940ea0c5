#include "insight/violations.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "extender/trial.h"
#include "rules/framework/evaluate.h"

namespace lodestone {
namespace {

constexpr int kMaxExamples = 3;

// These are about admitting a pod, and say nothing of one that runs.
constexpr auto kAdmissionRules = std::to_array<absl::string_view>(
    {"NodeUnschedulable", "NodeName", "NodePorts", "NodeResourcesFit",
     "VolumeBinding"});

// Kubernetes' own taints tell of a node's condition, which comes and goes.
bool IsDeliberate(const Taint& taint) {
  return taint.KeepsPodsOff() &&
         !absl::StartsWith(taint.key.view(), "node.kubernetes.io/");
}

bool MindsTaints(const Pod& pod, const Node& node) {
  // No scheduler placed a static pod.
  if (!node.taints || pod.spec->owner_kind_name == "Node") return false;
  return std::ranges::any_of(*node.taints, [&](const Taint& taint) {
    return IsDeliberate(taint) && !Tolerates(pod.spec->tolerations, taint);
  });
}

// Spares most pods a trial.
bool HasRules(const Pod& pod, const Node& node, const Profile& profile) {
  const PodSpec& spec = *pod.spec;
  return !spec.node_selector.requirements.empty() || spec.required_nodes ||
         spec.own_rules || !node.require_any.empty() ||
         std::ranges::any_of(spec.spread, &SpreadConstraint::required) ||
         std::ranges::any_of(profile.default_constraints,
                             &Profile::DefaultConstraint::required) ||
         std::ranges::any_of(spec.terms, [](const AffinityTerm& term) {
           return term.type != AffinityTerm::Type::kPreferred;
         });
}

// From "node(s) didn't match..." to words about the one node.
std::string AboutItsNode(absl::string_view message) {
  if (!absl::ConsumePrefix(&message, "node(s) ")) return std::string(message);
  for (const auto& [past, present] :
       {std::pair("didn't ", "doesn't "), std::pair("had ", "has "),
        std::pair("were ", "is "), std::pair("require ", "requires ")}) {
    if (absl::ConsumePrefix(&message, past)) {
      return absl::StrCat("the node ", present, message);
    }
  }
  return absl::StrCat("the node ", message);
}

void CheckPod(Sandbox& sandbox, Rules rules, const Pod& pod, NodeId node,
              ViolationVisitor visit) {
  const Node& host = *sandbox.nodes()[node].node;
  const bool minds_taints = MindsTaints(pod, host);
  if (!minds_taints && !HasRules(pod, host, sandbox.profile())) return;
  // Nominees may never come, so the trial serves only to lift the pod.
  const Trial trial(sandbox.index(), sandbox.profile(), pod, sandbox.now());
  const auto run = [&](Details details) {
    return RunFilters(trial.subject(), rules, NodeSet::Of(node), details);
  };
  const Findings findings = run(Details::kOmit);
  const std::vector<Findings::Rejection>& rejections = findings.rejections();
  for (size_t i = 0; i < rejections.size(); ++i) {
    const std::string& message = rejections[i].message;
    const absl::string_view rule = rejections[i].rule->name;
    const bool taint = rule == "TaintToleration";
    // Another pod's anti-affinity is reported with that pod.
    if ((taint && !minds_taints) ||
        absl::StrContains(message, "existing pods") ||
        (i > 0 && rejections[i - 1].message == message)) {
      continue;
    }
    visit(pod,
          {taint ? Severity::kWarning : Severity::kViolation, rule,
           AboutItsNode(message)},
          [&] { return run(Details::kKeep).rejections()[i].details.at(node); });
  }
}

}  // namespace

void Report::Add(const Pod& pod, Fault fault,
                 absl::FunctionRef<std::string()> detail) {
  if (fault.subject.empty()) fault.subject = WorkloadOf(pod);
  v1::Finding& finding = findings_[{fault.severity, std::move(fault.subject),
                                    fault.check, std::move(fault.message)}];
  finding.set_pod_count(finding.pod_count() + 1);
  if (finding.examples_size() == kMaxExamples) return;
  v1::Finding::Example& example = *finding.add_examples();
  example.set_pod(pod.FullName());
  example.set_node_name(pod.node_name.str());
  example.set_detail(detail());
}

void Report::Write(
    google::protobuf::RepeatedPtrField<v1::Finding>& findings) && {
  for (auto& [key, finding] : findings_) {
    const auto& [severity, subject, check, message] = key;
    finding.set_severity(severity == Severity::kViolation ? "violation"
                                                          : "warning");
    finding.set_subject(subject);
    finding.set_check(std::string(check));
    finding.set_message(message);
    findings.Add(std::move(finding));
  }
}

std::string WorkloadOf(const Pod& pod) {
  const PodSpec& spec = *pod.spec;
  if (spec.owner_name.empty()) return "Pod " + pod.FullName();
  return absl::StrCat(spec.owner_kind_name.view(), " ", pod.ns.view(), "/",
                      spec.owner_name.view());
}

absl::Status FindViolations(Sandbox& sandbox, const std::vector<PodPtr>& pods,
                            ViolationVisitor visit) {
  std::vector<const Rule*> rules;
  for (const Rule* rule : AllRules()) {
    if (std::ranges::count(kAdmissionRules, rule->name) == 0) {
      rules.push_back(rule);
    }
  }
  for (const PodPtr& pod : pods) {
    if (pod->pending || pod->terminating || !pod->spec->invalid.empty()) {
      continue;
    }
    RETURN_IF_ERROR(sandbox.CheckTime());
    if (const auto node = sandbox.nodes().Find(pod->node_name.view())) {
      CheckPod(sandbox, rules, *pod, *node, visit);
    }
  }
  return absl::OkStatus();
}

}  // namespace lodestone
