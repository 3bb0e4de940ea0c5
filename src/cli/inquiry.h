// What explain, simulate, audit and rebalance share: their flags, the way to
// the engine, and the way out to the user.

#ifndef LODESTONE_CLI_INQUIRY_H_
#define LODESTONE_CLI_INQUIRY_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cli/cluster_flags.h"
#include "cli/command.h"
#include "cli/output/names.h"
#include "cli/output/progress.h"
#include "cli/output/screen.h"
#include "cli/remote.h"
#include "engine/options.h"
#include "engine/view.h"
#include "index/index.h"
#include "insight/outcome.h"
#include "lodestone/v1/insight.pb.h"

namespace lodestone {

struct InquiryFlags {
  // `own` come first. The flags point into this.
  std::vector<Flag> Describe(std::vector<Flag> own);
  Flag AllNamespacesFlag();

  ClusterFlags cluster;
  RemoteFlags remote;
  std::string config;
  std::vector<std::string> scheduler_names;
  std::vector<std::string> scheduled_names;
  std::string ns;
  bool all_namespaces = false;
  std::string selector;
  std::string output;
};

// Puts questions to a running Lodestone, or to an index of its own that it has
// filled from an API server or from files. The answers are the same.
class Inquiry {
 public:
  // `flags` must outlive this.
  explicit Inquiry(const InquiryFlags& flags);

  // Checks the flags and reads the cluster. Call it once, first.
  absl::Status Open();

  // From -n, else the kubeconfig's context, else "default".
  const std::string& ns() const { return ns_; }
  // The pods that -n, -A and -l pick, and the same in words.
  v1::PodScope Scope() const;
  std::string ScopeInWords() const;
  // For many questions about that scope: reads its Events at once, so that no
  // question has to ask for its own.
  void ReadEvidenceInScope();

  Progress& progress() { return progress_; }
  // Null unless the cluster was read from an API server.
  ApiClient* client() { return client_.get(); }
  // What could not be read, or empty. It is also among each answer's notes.
  const std::string& caveat() const { return caveat_; }
  // The engine sees only what reached it. This is kWarn if there is a caveat.
  Verdict verdict() const {
    return caveat_.empty() ? Verdict::kPass : Verdict::kWarn;
  }

  absl::StatusOr<v1::ExplainResponse> Ask(const v1::ExplainRequest& request);
  absl::StatusOr<v1::SimulateResponse> Ask(const v1::SimulateRequest& request);
  absl::StatusOr<v1::AuditResponse> Ask(const v1::AuditRequest& request);
  absl::StatusOr<v1::RebalanceResponse> Ask(
      const v1::RebalanceRequest& request);

  // Prints `answer` in the form that -o asks for, or else what `show` draws.
  // Returns the exit code of its verdict.
  template <typename Answer>
  ExitCode Print(Answer answer, bool strict,
                 absl::FunctionRef<void(Screen&)> show) {
    answer.set_version_note(version_note_);
    flags_.output == "name" ? PrintNames(NamesIn(answer))
                            : PrintAnswer(answer, show);
    return VerdictNamed(answer.verdict()) >
                   (strict ? Verdict::kPass : Verdict::kWarn)
               ? ExitCode::kFinding
               : ExitCode::kOk;
  }

 private:
  void PrintNames(const std::vector<std::string>& names);
  void PrintAnswer(const google::protobuf::Message& answer,
                   absl::FunctionRef<void(Screen&)> show);
  absl::Status CheckFlags() const;
  absl::Status ReadCluster();
  template <typename Request, typename Response>
  absl::StatusOr<Response> Put(
      const std::string& path, const Request& request,
      absl::StatusOr<Response> (*answer)(View&, const Request&));

  const InquiryFlags& flags_;
  std::string ns_ = "default";
  Progress progress_;
  // If it is unset, the next two answer.
  std::optional<Remote> remote_;
  EngineOptions options_;
  // It is never freed: the process is about to end, and freeing takes long.
  Index& index_ = *new Index;
  std::unique_ptr<ApiClient> client_;
  std::string caveat_;
  std::string version_note_;
};

}  // namespace lodestone

#endif  // LODESTONE_CLI_INQUIRY_H_
