#include <memory>

#include "base/status_macros.h"
#include "cli/commands/commands.h"
#include "cli/inquiry.h"
#include "cli/output/views.h"

namespace lodestone {
namespace {

absl::StatusOr<ExitCode> RunRebalance(InquiryFlags& flags) {
  flags.all_namespaces |= flags.ns.empty();
  Inquiry inquiry(flags);
  RETURN_IF_ERROR(inquiry.Open());
  v1::RebalanceRequest request;
  *request.mutable_scope() = inquiry.Scope();
  inquiry.progress().Begin("Planning");
  ASSIGN_OR_RETURN(const v1::RebalanceResponse answer, inquiry.Ask(request));
  return inquiry.Print(answer, /*strict=*/false, [&](Screen& screen) {
    ShowMoves(answer, inquiry.ScopeInWords(), screen);
  });
}

}  // namespace

Command RebalanceCommand() {
  const auto flags = std::make_shared<InquiryFlags>();
  return {
      .name = "rebalance",
      .summary = "Plan the moves that bring pods back to their rules",
      .footer =
          "It changes nothing, and looks at every namespace unless -n names "
          "one.\n"
          "Exits with 1 if a pod should move or cannot be mended, and 2 on an "
          "error.\n\n"
          "Examples:\n"
          "  lodestone rebalance\n"
          "  lodestone rebalance -n shop -l app=web -o json",
      .flags = flags->Describe({flags->AllNamespacesFlag()}),
      .run = [flags] { return RunRebalance(*flags); },
  };
}

}  // namespace lodestone
