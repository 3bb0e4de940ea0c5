// Running pods that the rules would no longer put where they are.

#ifndef LODESTONE_INSIGHT_AUDIT_VIOLATIONS_H_
#define LODESTONE_INSIGHT_AUDIT_VIOLATIONS_H_

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "engine/view.h"
#include "lodestone/v1/insight.pb.h"
#include "model/object.h"
#include "model/pod.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {

enum class Severity : bool { kViolation, kWarning };

struct Violation {
  const Pod& pod;
  const Rule& rule;
  Reason reason;
  Severity severity;
  // It checks the pod again, so it is called only for examples.
  absl::FunctionRef<std::string()> detail;
};

// Gathers pods' faults into one finding for each workload and fault.
class Report {
 public:
  struct Fault {
    Severity severity;
    absl::string_view check;
    std::string message;
    // If empty, the pod's controller, or else the pod.
    std::string subject;
  };

  // Add pods by name. `detail` is called only for the first few of a finding.
  void Add(
      const Pod& pod, Fault fault,
      absl::FunctionRef<std::string()> detail = [] { return ""; });
  void Add(const Violation& violation);
  // For a fault of the subject's pod template.
  void AddTemplate(Fault fault);

  void Write(google::protobuf::RepeatedPtrField<v1::Finding>& findings) &&;

 private:
  std::map<std::tuple<Severity, std::string, absl::string_view, std::string>,
           v1::Finding>
      findings_;
};

// "ReplicaSet shop/web-5d4f", or "Pod shop/lone".
std::string WorkloadOf(const Pod& pod);

using ViolationVisitor = absl::FunctionRef<void(const Violation&)>;

// Lifts each running pod of `pods` in turn, and asks its own required rules
// whether it could come back. An untolerated NoSchedule taint is a warning,
// since it is meant to spare pods that already run.
absl::Status FindViolations(View& view, const std::vector<PodPtr>& pods,
                            ViolationVisitor visit);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_AUDIT_VIOLATIONS_H_
