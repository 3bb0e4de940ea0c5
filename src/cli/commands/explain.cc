#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "base/counts.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/commands/commands.h"
#include "cli/inquiry.h"
#include "cli/manifests.h"
#include "cli/output/screen.h"
#include "cli/output/views.h"

namespace lodestone {
namespace {

struct ExplainFlags {
  std::vector<std::string> pods;
  ManifestFlags manifests;
  InquiryFlags inquiry;
};

bool MeansPods(absl::string_view word) {
  return word == "pod" || word == "pods" || word == "po";
}

// Takes "NAMESPACE/NAME", as answers name pods.
v1::ExplainRequest RequestFor(const std::string& full_name) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(full_name, absl::MaxSplits('/', 1));
  v1::ExplainRequest request;
  request.set_pod_namespace(parts.first);
  request.set_pod_name(parts.second);
  return request;
}

// Also takes "NAME", and kubectl's "pod/NAME" and "pod NAME". The namespace is
// left empty unless it is given.
absl::StatusOr<std::vector<v1::ExplainRequest>> NamedPods(
    std::vector<std::string> words) {
  if (words.size() > 1 && MeansPods(words[0])) words.erase(words.begin());
  std::vector<v1::ExplainRequest> requests;
  for (const std::string& word : words) {
    v1::ExplainRequest& request = requests.emplace_back(
        RequestFor(word.find('/') == std::string::npos ? "/" + word : word));
    if (MeansPods(request.pod_namespace())) request.clear_pod_namespace();
    if (request.pod_name().empty()) {
      return Invalid(Quoted(word), " names no pod");
    }
  }
  return requests;
}

ExitCode CodeOf(const v1::Explanations& answers) {
  const bool all_fit = std::ranges::all_of(
      answers.items(),
      [](const auto& answer) { return answer.summary().feasible_count() > 0; });
  return all_fit ? ExitCode::kOk : ExitCode::kFinding;
}

absl::StatusOr<ExitCode> ExplainPending(const InquiryFlags& flags) {
  Inquiry inquiry(flags);
  RETURN_IF_ERROR(inquiry.Open());
  inquiry.progress().Begin("Explaining");
  v1::ExplainRequest request;
  *request.mutable_pending() = inquiry.Scope();
  request.set_omit_nodes(true);
  request.set_omit_summary(true);
  ASSIGN_OR_RETURN(const v1::ExplainResponse found, inquiry.Ask(request));

  v1::Explanations answers;
  int64_t pods = 0;
  for (const v1::ExplainResponse::Replicas& group : found.pending()) {
    request = RequestFor(group.pod());
    request.set_omit_nodes(found.pending_size() > 1 || flags.output != "wide");
    // A table of several pods shows only their counts.
    request.set_omit_details(found.pending_size() > 1 &&
                             flags.output != "json" && flags.output != "yaml");
    absl::StatusOr<v1::ExplainResponse> answer = inquiry.Ask(request);
    inquiry.progress().Tick();
    // On a running Lodestone, a pod may be deleted meanwhile.
    if (absl::IsNotFound(answer.status())) continue;
    ASSIGN_OR_RETURN(*answers.add_items(), std::move(answer));
    *answers.add_pending() = group;
    pods += group.count();
  }
  inquiry.Print(answers, [&](Screen& screen) {
    screen.Line(absl::StrCat(
        pods == 0 ? "No pod" : Several(pods, "pod"), " ",
        inquiry.ScopeInWords(), pods > 1 ? " are" : " is",
        " waiting for a node",
        pods > 1 && answers.items_size() == 1 ? ", and they are alike." : "."));
    if (answers.items_size() == 1) {
      ShowExplanation(answers.items(0), screen);
    } else if (pods > 0) {
      ShowPending(answers.pending(), answers.items(), screen);
      Repeated<std::string> notes;
      if (!inquiry.caveat().empty()) *notes.Add() = inquiry.caveat();
      ShowNotes(notes, screen);
    } else if (!flags.all_namespaces) {
      screen.Line("-A looks in every namespace.", Tone::kFaint);
    }
  });
  return CodeOf(answers);
}

absl::StatusOr<ExitCode> RunExplain(const ExplainFlags& flags) {
  const InquiryFlags& common = flags.inquiry;
  if (flags.pods.empty() && flags.manifests.paths.empty()) {
    return ExplainPending(common);
  }
  if (!flags.pods.empty() &&
      (common.all_namespaces || !common.selector.empty())) {
    return Invalid("-A and -l pick pods by themselves: leave out the name");
  }
  ASSIGN_OR_RETURN(auto requests, NamedPods(flags.pods));
  ASSIGN_OR_RETURN(Manifests manifests, ReadManifests(flags.manifests, common));
  if (!manifests.nodes.empty()) {
    return Invalid("-f holds nodes: give them to --snapshot or to simulate");
  }
  for (v1::Workload& workload : manifests.workloads) {
    *requests.emplace_back().mutable_manifest() = std::move(workload);
  }

  Inquiry inquiry(common);
  RETURN_IF_ERROR(inquiry.Open());
  inquiry.progress().Begin("Explaining");
  v1::Explanations answers;
  for (v1::ExplainRequest& request : requests) {
    if (request.pod_namespace().empty())
      request.set_pod_namespace(inquiry.ns());
    request.set_omit_nodes(common.output.empty());
    ASSIGN_OR_RETURN(*answers.add_items(), inquiry.Ask(request));
    inquiry.progress().Tick();
  }
  v1::ExplainResponse& last = *answers.mutable_items()->rbegin();
  if (!manifests.note.empty()) last.add_notes(manifests.note);
  const auto show = [&](Screen& screen) {
    for (const auto& answer : answers.items()) ShowExplanation(answer, screen);
  };
  if (requests.size() == 1) {
    inquiry.Print(last, show);
  } else {
    inquiry.Print(answers, show);
  }
  return CodeOf(answers);
}

}  // namespace

Command ExplainCommand() {
  const auto flags = std::make_shared<ExplainFlags>();
  std::vector<Flag> own = flags->manifests.Describe();
  own.push_back(flags->inquiry.AllNamespacesFlag());
  own.push_back({"POD", &flags->pods, "",
                 "NAME or NAMESPACE/NAME (default: the pending pods)"});
  return {
      .name = "explain",
      .summary = "Say where a pod fits, why not elsewhere, and what would help",
      .footer =
          "Exits with 1 if a pod fits nowhere, and 2 on an error.\n\n"
          "Examples:\n"
          "  lodestone explain -A\n"
          "  lodestone explain db-3 -n shop\n"
          "  lodestone explain -f web.yaml --snapshot cluster.json",
      .flags = flags->inquiry.Describe(std::move(own)),
      .run = [flags] { return RunExplain(*flags); },
  };
}

}  // namespace lodestone
