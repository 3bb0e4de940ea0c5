#include "insight/audit/violations.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "engine/decision.h"
#include "engine/moves/running_pod.h"
#include "index/node_set.h"
#include "model/node.h"
#include "model/taint.h"
#include "rules/framework/findings.h"
#include "rules/taint_toleration.h"

namespace lodestone {
namespace {

constexpr int kMaxExamplePods = 3;

bool MindsTaints(const Pod& pod, const Node& node) {
  // No scheduler placed a static pod.
  if (!node.taints || pod.spec->owner_kind_name == "Node") return false;
  return std::ranges::any_of(*node.taints, [&](const Taint& taint) {
    return !taint.IsOfCondition() && pod.spec->IsKeptOffBy(taint);
  });
}

void CheckPod(View& view, const Pod& pod, NodeId node, ViolationVisitor visit) {
  const Node& host = *view.nodes()[node].node;
  const bool minds_taints = MindsTaints(pod, host);
  if (!minds_taints && !HasRules(view, pod, node)) return;

  Decision decision = view.Decide(pod);
  const Findings findings = CheckWhereItRuns(decision, node);
  absl::flat_hash_set<Reason> seen;
  for (const Findings::Rejection& rejection : findings.rejections()) {
    const Reason& reason = rejection.reason;
    const bool taint = rejection.rule == &kTaintToleration;
    if (reason.cause->of_running_pod.empty() || (taint && !minds_taints) ||
        !seen.insert(reason).second)
      continue;
    const auto detail = [&] {
      return CheckWhereItRuns(decision, node, Details::kKeep)
          .DetailOf(reason, node);
    };
    visit({pod, *rejection.rule, reason,
           taint ? Severity::kWarning : Severity::kViolation, detail});
  }
}

}  // namespace

void Report::Add(const Pod& pod, Fault fault,
                 absl::FunctionRef<std::string()> detail) {
  if (fault.subject.empty()) fault.subject = WorkloadOf(pod);
  v1::Finding& finding = findings_[{fault.severity, std::move(fault.subject),
                                    fault.check, std::move(fault.message)}];
  finding.set_pod_count(finding.pod_count() + 1);
  finding.add_pods(pod.FullName());
  if (finding.examples_size() == kMaxExamplePods) return;
  v1::Finding::Example& example = *finding.add_examples();
  example.set_pod(pod.FullName());
  example.set_node_name(pod.node_name.str());
  example.set_detail(detail());
}

void Report::Add(const Violation& violation) {
  Add(violation.pod,
      {violation.severity, violation.rule.name,
       std::string(violation.reason.cause->of_running_pod)},
      violation.detail);
}

void Report::AddTemplate(Fault fault) {
  findings_[{fault.severity, std::move(fault.subject), fault.check,
             std::move(fault.message)}]
      .set_in_template(true);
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

absl::Status FindViolations(View& view, const std::vector<PodPtr>& pods,
                            ViolationVisitor visit) {
  for (const PodPtr& pod : pods) {
    if (pod->pending || pod->terminating || !pod->spec->invalid.empty()) {
      continue;
    }
    RETURN_IF_ERROR(view.CheckStopped());
    if (const auto node = view.nodes().Find(pod->node_name.view())) {
      CheckPod(view, *pod, *node, visit);
    }
  }
  return view.CheckStopped();
}

}  // namespace lodestone
