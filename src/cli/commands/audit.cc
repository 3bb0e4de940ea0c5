#include <memory>
#include <string>
#include <vector>

#include "base/status_macros.h"
#include "cli/commands/commands.h"
#include "cli/inquiry.h"
#include "cli/output/views.h"

namespace lodestone {
namespace {

struct AuditFlags {
  std::vector<std::string> topology_keys;
  bool strict = false;
  InquiryFlags inquiry;
};

absl::StatusOr<ExitCode> RunAudit(const AuditFlags& flags) {
  Inquiry inquiry(flags.inquiry);
  RETURN_IF_ERROR(inquiry.Open());
  v1::AuditRequest request;
  *request.mutable_scope() = inquiry.Scope();
  for (const auto& key : flags.topology_keys) request.add_topology_keys(key);
  inquiry.progress().Begin("Auditing");
  ASSIGN_OR_RETURN(const v1::AuditResponse answer, inquiry.Ask(request));
  return inquiry.Print(answer, flags.strict, [&](Screen& screen) {
    ShowAudit(answer, inquiry.ScopeInWords(), screen);
  });
}

}  // namespace

Command AuditCommand() {
  const auto flags = std::make_shared<AuditFlags>();
  return {
      .name = "audit",
      .summary = "Find pods that break their rules, and rules that do not work",
      .footer =
          "Exits with 1 if there is a violation, and 2 on an error.\n\n"
          "Examples:\n"
          "  lodestone audit -A\n"
          "  lodestone audit -n shop -l 'env in (prod,qa)' --strict",
      .flags = flags->inquiry.Describe(
          {{"--strict", &flags->strict, "", "Exit with 1 on a warning too"},
           {"--topology-key", &flags->topology_keys, "KEY",
            "A failure domain (default: host, rack, zone)"},
           flags->inquiry.AllNamespacesFlag()}),
      .run = [flags] { return RunAudit(*flags); },
  };
}

}  // namespace lodestone
