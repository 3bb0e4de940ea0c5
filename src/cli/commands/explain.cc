#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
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
#include "cli/output/names.h"
#include "cli/output/screen.h"
#include "cli/output/views.h"

namespace lodestone {
namespace {

struct ExplainFlags {
  std::vector<std::string> names;
  std::string node;
  ManifestFlags manifests;
  InquiryFlags inquiry;
};

// Takes "NAMESPACE/NAME", as answers name pods.
v1::ExplainRequest RequestFor(const std::string& full_name) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(full_name, absl::MaxSplits('/', 1));
  v1::ExplainRequest request;
  request.set_pod_namespace(parts.first);
  request.set_pod_name(parts.second);
  return request;
}

bool HasPod(Inquiry& inquiry, const std::string& full_name) {
  v1::ExplainRequest request = RequestFor(full_name);
  request.set_omit_nodes(true);
  request.set_omit_summary(true);
  return inquiry.Ask(request).ok();
}

// Also takes "NAME", and kubectl's "KIND/NAME" and "KIND NAME". Where a
// workload's kind is also the name of a pod or of its namespace, the pod is
// meant.
absl::StatusOr<std::vector<v1::ExplainRequest>> RequestsFor(
    std::vector<std::string> words, Inquiry& inquiry) {
  if (const std::optional<Kind> kind =
          KindOfWord(words.empty() ? "" : words[0]);
      kind && words.size() > 1 &&
      (kind == Kind::kPod || !HasPod(inquiry, inquiry.ns() + "/" + words[0]))) {
    for (std::string& word : words) {
      if (word.find('/') == std::string::npos)
        word = absl::StrCat(InfoOf(*kind).name, "/", word);
    }
    words.erase(words.begin());
  }

  std::vector<v1::ExplainRequest> requests;
  for (const std::string& word : words) {
    const bool bare = word.find('/') == std::string::npos;
    v1::ExplainRequest& request =
        requests.emplace_back(RequestFor(bare ? "/" + word : word));
    if (request.pod_name().empty())
      return Invalid(Quoted(word), " names no pod");
    const std::optional<Kind> kind = KindOfWord(request.pod_namespace());
    if (kind && kind != Kind::kPod && HasPod(inquiry, word)) continue;
    if (kind || request.pod_namespace().empty())
      request.set_pod_namespace(inquiry.ns());
    if (!kind || kind == Kind::kPod) continue;
    v1::Workload::Reference& workload =
        *request.mutable_manifest()->mutable_existing();
    workload.set_kind(std::string(InfoOf(*kind).name));
    workload.set_name(request.pod_name());
    request.clear_pod_name();
  }
  return requests;
}

// Each item came from a question of its own, and the worst speaks for all.
void CombineVerdicts(Verdict on_input, v1::Explanations& answers) {
  AddVerdict(on_input, answers);
  for (v1::ExplainResponse& answer : *answers.mutable_items()) {
    AddVerdict(on_input, answer);
    AddVerdict(VerdictNamed(answer.verdict()), answers);
  }
}

// "2 pods in the cluster are waiting for a node."
std::string CountInWords(const v1::Explanations& answers,
                         const Inquiry& inquiry) {
  int64_t waiting = 0;
  int64_t bound = 0;
  for (int i = 0; i < answers.pending_size(); ++i)
    (answers.items(i).node_name().empty() ? waiting : bound) +=
        answers.pending(i).count();
  const int workloads = answers.items_size() - answers.pending_size();
  std::vector<std::string> parts;
  const auto add = [&](int64_t count, absl::string_view noun,
                       absl::string_view one, absl::string_view many) {
    if (count > 0)
      parts.push_back(
          absl::StrCat(Several(count, noun),
                       parts.empty() ? " " + inquiry.ScopeInWords() : "",
                       count == 1 ? one : many));
  };
  add(waiting, "pod", " is waiting for a node", " are waiting for a node");
  add(bound, "pod", " has a node and does not start",
      " have a node and do not start");
  add(workloads, "workload", " lacks pods", " lack pods");
  if (parts.empty())
    return absl::StrCat("No pod ", inquiry.ScopeInWords(),
                        " is waiting for a node, and nothing is stuck.");
  return absl::StrCat(absl::StrJoin(parts, "; "),
                      waiting + bound > 1 && answers.items_size() == 1
                          ? ", and they are alike."
                          : ".");
}

absl::StatusOr<v1::Explanations> ExplainAllInScope(
    const ExplainFlags& all_flags, const std::vector<std::string>& objects,
    Inquiry& inquiry) {
  const std::string& output = all_flags.inquiry.output;
  inquiry.ReadEvidenceInScope();
  inquiry.progress().Begin("Explaining");
  v1::ExplainRequest how;
  how.set_node(all_flags.node);
  how.set_no_scale_up(all_flags.manifests.no_scale_up);
  how.mutable_allow()->Add(all_flags.manifests.allow.begin(),
                           all_flags.manifests.allow.end());
  how.mutable_objects()->Add(objects.begin(), objects.end());
  how.set_omit_nodes(true);
  v1::ExplainRequest listing = how;
  *listing.mutable_pending() = inquiry.Scope();
  listing.set_include_stuck(true);
  listing.set_omit_summary(true);
  listing.set_name_every_pod(output == "name");
  ASSIGN_OR_RETURN(const v1::ExplainResponse found, inquiry.Ask(listing));

  const bool several = found.pending_size() + found.short_of_pods_size() > 1;
  how.set_omit_nodes(several || output != "wide");
  std::vector<v1::ExplainRequest> requests;
  for (const auto& group : found.pending())
    requests.push_back(RequestFor(group.pod()));
  for (const auto& workload : found.short_of_pods())
    *requests.emplace_back().mutable_manifest()->mutable_existing() = workload;
  // A table shows only the causes.
  how.set_omit_details(several && output != "json" && output != "yaml");
  v1::Explanations answers;
  std::vector<v1::ExplainRequest> kept;
  for (int i = 0; v1::ExplainRequest & request : requests) {
    const bool is_pod = i++ < found.pending_size();
    request.MergeFrom(how);
    absl::StatusOr<v1::ExplainResponse> answer = inquiry.Ask(request);
    inquiry.progress().Tick();
    // On a running Lodestone, a pod may be deleted meanwhile.
    if (absl::IsNotFound(answer.status())) continue;
    RETURN_IF_ERROR(answer.status());
    // A workload may only be waiting for a pod that is listed already.
    if (!is_pod && (answer->stage() != NameOf(Stage::kCreated))) continue;
    *answers.add_items() = *std::move(answer);
    if (is_pod) *answers.add_pending() = found.pending(i - 1);
    kept.push_back(request);
  }
  if (kept.size() == 1 && how.omit_details()) {
    kept[0].clear_omit_details();
    ASSIGN_OR_RETURN(*answers.mutable_items(0), inquiry.Ask(kept[0]));
  }
  return answers;
}

absl::StatusOr<ExitCode> ExplainStuck(const ExplainFlags& flags,
                                      const ManifestSet& manifests,
                                      Inquiry& inquiry) {
  ASSIGN_OR_RETURN(v1::Explanations answers,
                   ExplainAllInScope(flags, manifests.objects, inquiry));
  CombineVerdicts(inquiry.verdict(), answers);
  return inquiry.Print(answers, flags.manifests.strict, [&](Screen& screen) {
    screen.Line(CountInWords(answers, inquiry));
    if (answers.items_size() == 1) {
      ShowExplanation(answers.items(0), flags.node, {}, screen);
    } else if (answers.items_size() > 1) {
      ShowPending(answers.pending(), answers.items(), screen);
      Repeated<std::string> notes;
      if (!inquiry.caveat().empty()) *notes.Add() = inquiry.caveat();
      ShowNotes(notes, screen);
    } else if (!flags.inquiry.all_namespaces) {
      screen.Line("-A looks in every namespace.", Tone::kFaint);
    }
  });
}

absl::StatusOr<ExitCode> RunExplain(const ExplainFlags& flags) {
  const InquiryFlags& common = flags.inquiry;
  if (!flags.names.empty() &&
      (common.all_namespaces || !common.selector.empty())) {
    return Invalid("-A and -l pick pods by themselves: leave out the name");
  }
  ASSIGN_OR_RETURN(ManifestSet manifests,
                   ReadManifests(flags.manifests, common));
  if (!manifests.nodes.empty()) {
    return Invalid("-f holds nodes: give them to --snapshot or to simulate");
  }
  Inquiry inquiry(common);
  RETURN_IF_ERROR(inquiry.Open());
  if (flags.names.empty() && manifests.workloads.empty())
    return ExplainStuck(flags, manifests, inquiry);

  v1::SimulateRequest together;
  RETURN_IF_ERROR(AddManifests(flags.manifests, manifests, inquiry, together));
  v1::ExplainRequest& how = *together.mutable_explain();
  how.set_omit_nodes(common.output.empty() || common.output == "name");
  how.set_node(flags.node);
  how.set_no_scale_up(flags.manifests.no_scale_up);
  *how.mutable_allow() = together.allow();

  inquiry.progress().Begin("Explaining");
  v1::Explanations answers;
  ASSIGN_OR_RETURN(auto requests, RequestsFor(flags.names, inquiry));
  for (v1::ExplainRequest& request : requests) {
    request.MergeFrom(how);
    if (manifests.workloads.empty())
      *request.mutable_objects() = together.objects();
    ASSIGN_OR_RETURN(*answers.add_items(), inquiry.Ask(request));
    inquiry.progress().Tick();
  }
  if (!manifests.workloads.empty()) {
    ASSIGN_OR_RETURN(const v1::SimulateResponse simulated,
                     inquiry.Ask(together));
    answers.mutable_items()->MergeFrom(simulated.explanations());
    if (simulated.explanations().empty())
      return Invalid("--server explained none of the manifests");
    v1::ExplainResponse& last = *answers.mutable_items()->rbegin();
    if (!inquiry.caveat().empty()) last.add_notes(inquiry.caveat());
  }

  const auto show = [&](Screen& screen) {
    const SharedSentences shared(answers.items());
    for (const auto& answer : answers.items())
      ShowExplanation(answer, flags.node, shared, screen);
    shared.Show(screen);
  };
  CombineVerdicts(inquiry.verdict(), answers);
  const bool strict = flags.manifests.strict;
  return answers.items_size() == 1
             ? inquiry.Print(answers.items(0), strict, show)
             : inquiry.Print(answers, strict, show);
}

}  // namespace

Command ExplainCommand() {
  const auto flags = std::make_shared<ExplainFlags>();
  std::vector<Flag> own = flags->manifests.Describe();
  own.push_back(flags->inquiry.AllNamespacesFlag());
  own.push_back({"--node", &flags->node, "NAME", "Judge this node alone"});
  own.push_back(
      {"POD", &flags->names, "",
       "NAME, NAMESPACE/NAME or KIND/NAME (default: all that is stuck)"});
  return {
      .name = "explain",
      .summary = "Say what holds a pod, where it fits, and what would help",
      .footer =
          "Exits with 1 if a pod gets no node or is stuck, and 2 on an "
          "error.\n\n"
          "Examples:\n"
          "  lodestone explain -A\n"
          "  lodestone explain db-3 -n shop --node n7\n"
          "  lodestone explain deploy/web\n"
          "  lodestone explain -f web.yaml --snapshot cluster.json",
      .flags = flags->inquiry.Describe(std::move(own)),
      .run = [flags] { return RunExplain(*flags); },
  };
}

}  // namespace lodestone
