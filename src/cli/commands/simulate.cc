#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/inquiry.h"
#include "cli/manifests.h"
#include "cli/output/names.h"
#include "cli/output/views.h"
#include "kube/syntax.h"

namespace lodestone {
namespace {

using Edit = v1::SimulateRequest::Edit;

struct SimulateFlags {
  ManifestFlags manifests;
  std::vector<std::string> drains;
  std::vector<std::string> failures;
  // These are lists so that an empty or a second value can be refused.
  std::vector<std::string> fail_each;
  std::vector<std::string> grow;
  std::vector<std::string> shrink;
  std::vector<std::string> replace;
  std::vector<std::string> surge;
  std::vector<std::string> scales;
  std::vector<std::string> taints;
  std::vector<std::string> labels;
  std::vector<std::string> copies;
  std::vector<std::string> topology_keys;
  bool headroom = false;
  bool scale_to_max = false;
  bool delete_emptydir_data = false;
  InquiryFlags inquiry;
};

// Splits "CHANGE@NODES". No name, label or taint can hold an "@".
absl::StatusOr<Edit> SplitEdit(absl::string_view flag, const std::string& text,
                               absl::string_view example) {
  const size_t at = text.find('@');
  if (at == std::string::npos || at + 1 == text.size()) {
    return Invalid(flag, " ", Quoted(text),
                   ": name the nodes after an @, as in ", example);
  }
  Edit edit;
  edit.set_change(text.substr(0, at));
  edit.set_nodes(text.substr(at + 1));
  return edit;
}

// Empty if the flag was not given.
absl::StatusOr<std::string> OnlyValueOf(
    absl::string_view flag, const std::vector<std::string>& values) {
  if (values.empty()) return "";
  if (values.size() > 1) return Invalid(flag, " can be given only once");
  if (values[0].empty()) return Invalid(flag, " is empty");
  return values[0];
}

// Takes "KIND/NAME=COUNT".
absl::Status ReadScale(const std::string& text,
                       v1::SimulateRequest::Scale& scale) {
  const std::vector<std::string> parts =
      absl::StrSplit(text, absl::ByAnyChar("/="));
  int count = 0;
  if (parts.size() != 3 || text.find('/') > text.find('=') ||
      text.find('=') == std::string::npos ||
      !absl::SimpleAtoi(parts[2], &count) || count < 0)
    return Invalid("--scale ", Quoted(text), ": write it as in deploy/web=20");
  const std::optional<Kind> kind = KindOfWord(parts[0]);
  scale.mutable_workload()->set_kind(kind ? std::string(InfoOf(*kind).name)
                                          : parts[0]);
  scale.mutable_workload()->set_name(parts[1]);
  scale.set_replicas(count);
  return absl::OkStatus();
}

absl::Status ReadReplacement(const SimulateFlags& flags,
                             v1::SimulateRequest& request) {
  ASSIGN_OR_RETURN(*request.mutable_replace(),
                   OnlyValueOf("--replace", flags.replace));
  ASSIGN_OR_RETURN(const std::string surge,
                   OnlyValueOf("--surge", flags.surge));
  if (!flags.replace.empty() && !flags.shrink.empty())
    return Invalid("give either --replace or --shrink, not both");
  if (surge.empty()) return absl::OkStatus();
  if (flags.replace.empty()) return Invalid("--surge is for --replace");
  int count = 0;
  if (!absl::SimpleAtoi(surge, &count) || count < 1)
    return Invalid("--surge: ", Quoted(surge), " is not a positive count");
  request.set_surge(count);
  return absl::OkStatus();
}

// Finds slips before a large cluster is read.
absl::Status ReadWhatIfs(const SimulateFlags& flags,
                         v1::SimulateRequest& request) {
  for (const std::string& text : flags.copies) {
    ASSIGN_OR_RETURN(const Edit edit, SplitEdit("--add-nodes", text, "3@n1"));
    int count = 0;
    if (!absl::SimpleAtoi(edit.change(), &count) || count < 1) {
      return Invalid("--add-nodes: ", Quoted(edit.change()),
                     " is not a positive count");
    }
    v1::SimulateRequest::Copies& copies = *request.add_copy_nodes();
    copies.set_nodes(edit.nodes());
    copies.set_count(count);
  }
  for (const std::string& text : flags.labels) {
    Edit& edit = *request.add_labels();
    ASSIGN_OR_RETURN(edit, SplitEdit("--label", text, "disk=ssd@n1"));
    RETURN_IF_ERROR(ParseLabelChange(edit.change()).status());
  }
  for (const std::string& text : flags.taints) {
    Edit& edit = *request.add_taints();
    ASSIGN_OR_RETURN(edit, SplitEdit("--taint", text, "gpu=yes:NoExecute@n1"));
    RETURN_IF_ERROR(ParseTaintChange(edit.change()).status());
  }
  for (const std::string& nodes : flags.drains) request.add_drains(nodes);
  for (const std::string& nodes : flags.failures) request.add_failures(nodes);
  if (!flags.grow.empty() && !flags.shrink.empty())
    return Invalid("give either --grow or --shrink, not both");
  ASSIGN_OR_RETURN(*request.mutable_fail_each(),
                   OnlyValueOf("--fail-each", flags.fail_each));
  ASSIGN_OR_RETURN(*request.mutable_grow(), OnlyValueOf("--grow", flags.grow));
  ASSIGN_OR_RETURN(*request.mutable_shrink(),
                   OnlyValueOf("--shrink", flags.shrink));

  request.set_scale_to_max(flags.scale_to_max);
  for (const std::string& text : flags.scales)
    RETURN_IF_ERROR(ReadScale(text, *request.add_scales()));
  return ReadReplacement(flags, request);
}

absl::StatusOr<ExitCode> RunSimulate(const SimulateFlags& flags) {
  v1::SimulateRequest request;
  RETURN_IF_ERROR(ReadWhatIfs(flags, request));
  if (flags.manifests.paths.empty()) {
    if (request.ByteSizeLong() == 0) {
      return Invalid(
          "nothing to simulate: give -f, --drain, --fail, --fail-each, "
          "--taint, --label, --add-nodes, --replace, --scale, --scale-to-max, "
          "--grow or --shrink");
    }
    const bool scales = flags.scale_to_max || !flags.scales.empty();
    if ((flags.headroom && !scales) || !flags.inquiry.selector.empty()) {
      return Invalid("--headroom and -l apply to the manifests of -f");
    }
  }
  ASSIGN_OR_RETURN(ManifestSet manifests,
                   ReadManifests(flags.manifests, flags.inquiry));
  for (const auto& key : flags.topology_keys) request.add_topology_keys(key);
  request.set_headroom(flags.headroom);
  request.set_delete_emptydir_data(flags.delete_emptydir_data);

  Inquiry inquiry(flags.inquiry);
  RETURN_IF_ERROR(inquiry.Open());
  RETURN_IF_ERROR(AddManifests(flags.manifests, manifests, inquiry, request));
  inquiry.progress().Begin("Simulating");
  ASSIGN_OR_RETURN(v1::SimulateResponse answer, inquiry.Ask(request));

  AddVerdict(inquiry.verdict(), answer);
  return inquiry.Print(answer, flags.manifests.strict, [&](Screen& screen) {
    ShowSimulation(request, answer, screen);
  });
}

}  // namespace

Command SimulateCommand() {
  const auto flags = std::make_shared<SimulateFlags>();
  std::vector<Flag> own = flags->manifests.Describe();
  own.insert(
      own.end(),
      {{"--headroom", &flags->headroom, "", "Count how many more pods fit"},
       {"--drain", &flags->drains, "NODES", "Cordon and empty these nodes"},
       {"--fail", &flags->failures, "NODES", "Make these nodes unreachable"},
       {"--fail-each", &flags->fail_each, "KEY",
        "Try an outage of each domain of this label"},
       {"--grow", &flags->grow, "NODES",
        "Find how many nodes like these to add"},
       {"--shrink", &flags->shrink, "NODES",
        "Find which of these can be removed"},
       {"--delete-emptydir-data", &flags->delete_emptydir_data, "",
        "With --shrink: an emptyDir keeps no node"},
       {"--replace", &flags->replace, "NODES",
        "Swap these for new nodes, step by step"},
       {"--surge", &flags->surge, "COUNT",
        "How many are swapped in a step (default: 1)"},
       {"--scale", &flags->scales, "KIND/NAME=COUNT",
        "Give a workload that many replicas"},
       {"--scale-to-max", &flags->scale_to_max, "",
        "Take every HorizontalPodAutoscaler to its maximum"},
       {"--taint", &flags->taints, "TAINT@NODES",
        "Add KEY=VALUE:EFFECT, or remove KEY-"},
       {"--label", &flags->labels, "LABEL@NODES",
        "Set KEY=VALUE, or remove KEY-"},
       {"--add-nodes", &flags->copies, "COUNT@NODES",
        "Add copies of these nodes, in their zones"},
       {"--topology-key", &flags->topology_keys, "KEY",
        "Group by this label (default: zone, rack)"}});
  return {
      .name = "simulate",
      .summary = "Place workloads and try what-ifs, in memory",
      .footer =
          "NODES is a node's name or a label selector. What-ifs can be "
          "repeated.\n"
          "Exits with 1 if a pod is left without a node or against its rules, "
          "and 2 on\nan error. With --strict, also if a pod is lost "
          "or a drain cannot finish.\n\n"
          "Examples:\n"
          "  lodestone simulate -f web.yaml --headroom\n"
          "  lodestone simulate --drain topology.kubernetes.io/zone=east\n"
          "  lodestone simulate --fail-each topology.kubernetes.io/zone\n"
          "  lodestone simulate --scale-to-max --fail-each "
          "topology.kubernetes.io/zone\n"
          "  lodestone simulate --replace pool=general --surge 2\n"
          "  lodestone simulate -f web.yaml --grow pool=general\n"
          "  lodestone simulate --taint repair=soon:NoExecute@rack=r2",
      .flags = flags->inquiry.Describe(std::move(own)),
      .run = [flags] { return RunSimulate(*flags); },
  };
}

}  // namespace lodestone
