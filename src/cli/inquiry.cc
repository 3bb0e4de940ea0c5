#include "cli/inquiry.h"

#include <glog/logging.h>
#include <unistd.h>

#include <iostream>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/config.h"
#include "cli/output/terminal.h"
#include "cli/output/views.h"
#include "client/list.h"
#include "codec/encode.h"
#include "insight/insight.h"
#include "kube/convert.h"
#include "kube/snapshot_file.h"
#include "kube/syntax.h"
#include "model/features.h"
#include "model/kind.h"
#include "model/object.h"

namespace lodestone {

std::vector<Flag> InquiryFlags::Describe(std::vector<Flag> own) {
  const auto add = [&](const std::vector<Flag>& more) {
    own.insert(own.end(), more.begin(), more.end());
  };
  add({{"-n,--namespace", &ns, "NAME", "Instead of the context's namespace"},
       {"-l,--selector", &selector, "SELECTOR",
        "Only with these labels: 'env in (prod,qa)'"},
       {"-o,--output",
        &output,
        "",
        "wide leaves nothing out",
        {"json", "yaml", "wide", "name"}}});
  add(cluster.Describe());
  add({{"--config", &config, "FILE", "The LodestoneConfiguration to judge by"},
       {"--scheduler-name", &scheduler_names, "NAME",
        "A scheduler that calls Lodestone (repeatable)"},
       {"--schedule", &scheduled_names, "NAME",
        "A name that Lodestone's own loop serves (repeatable)"},
       {"--server", &remote.url, "URL", "Ask a running Lodestone instead"},
       {"--certificate-authority", &remote.authority, "FILE",
        "The CA of --server"},
       {"--client-certificate", &remote.certificate, "FILE",
        "The certificate to show to --server"},
       {"--client-key", &remote.key, "FILE", "The key of that certificate"},
       {"--tls-server-name", &remote.tls_server_name, "NAME",
        "The name in the certificate of --server"}});
  return own;
}

Flag InquiryFlags::AllNamespacesFlag() {
  return {"-A,--all-namespaces", &all_namespaces, "",
          "Look in every namespace"};
}

Inquiry::Inquiry(const InquiryFlags& flags) : flags_(flags) {
  FLAGS_log_prefix = false;  // A warning is for a person, not for a log.
}

absl::Status Inquiry::CheckFlags() const {
  RETURN_IF_ERROR(ParseSelector(flags_.selector).status());
  if (flags_.remote.url.empty()) {
    if (!flags_.remote.has_tls()) return absl::OkStatus();
    return Invalid(
        "the TLS flags are for --server; a cluster's come from its kubeconfig");
  }
  if (flags_.cluster.names_live_cluster() ||
      !flags_.cluster.snapshots.empty() || !flags_.config.empty() ||
      !flags_.scheduler_names.empty() || !flags_.scheduled_names.empty()) {
    return Invalid(
        "--server has its own cluster and configuration: leave out --snapshot, "
        "--kubeconfig, --context, --as, --config, --scheduler-name and "
        "--schedule");
  }
  return absl::OkStatus();
}

absl::Status Inquiry::Open() {
  RETURN_IF_ERROR(CheckFlags());
  if (flags_.remote.url.empty()) {
    RETURN_IF_ERROR(ReadCluster());
  } else {
    ASSIGN_OR_RETURN(const absl::Duration timeout, flags_.cluster.Timeout());
    ASSIGN_OR_RETURN(remote_, Remote::Open(flags_.remote, timeout));
  }
  if (!flags_.ns.empty()) ns_ = flags_.ns;
  return absl::OkStatus();
}

absl::Status Inquiry::ReadCluster() {
  if (!flags_.config.empty()) {
    RETURN_IF_ERROR(LoadConfig(flags_.config, options_));
  }
  if (!flags_.scheduler_names.empty()) {
    options_.scheduler_names = flags_.scheduler_names;
  }

  options_.scheduled_names = flags_.scheduled_names;
  options_.assumes_gangs = true;
  ASSIGN_OR_RETURN(client_, flags_.cluster.Connect());
  if (client_) {
    ns_ = client_->credentials().default_namespace;
    const auto add = [&](Kind kind, const google::protobuf::Message& message) {
      index_.Upsert(ToObject(kind, message));
    };
    ASSIGN_OR_RETURN(const KindSet unlisted,
                     ListCluster(*client_, progress_, Templates::kInPart, add));
    index_.SetUnlisted(unlisted);
    ASSIGN_OR_RETURN(const Version version, ReadVersion(*client_));
    index_.SetFeatures(Features(version, options_.features));
    caveat_ = CaveatAbout(unlisted);
    options_.evidence = std::make_shared<ApiEvidence>(*client_);
    return absl::OkStatus();
  }
  SnapshotReader reader;
  for (const std::string& path : flags_.cluster.snapshots) {
    progress_.BeginReading(path);
    RETURN_IF_ERROR(reader.Read(path, [&](ObjectPtr object) {
      index_.Upsert(std::move(object));
      progress_.Tick();
    }));
  }
  index_.SetUnlisted(reader.Unlisted());
  index_.SetFeatures(Features(reader.version(), options_.features));
  options_.evidence = reader.evidence();
  // Otherwise what a failed `kubectl get > file` leaves would pass an audit.
  return index_.nodes().size() > 0 ? absl::OkStatus()
                                   : Invalid("--snapshot holds no nodes");
}

void Inquiry::ReadEvidenceInScope() {
  if (!client_) return;
  progress_.Begin("Listing events");
  options_.evidence = std::make_shared<SavedEvidence>(SavedEvidence::CopyOf(
      *options_.evidence, Symbol(Scope().namespace_()), kAllEvidence));
}

v1::PodScope Inquiry::Scope() const {
  v1::PodScope scope;
  if (!flags_.all_namespaces) scope.set_namespace_(ns_);
  scope.set_selector(flags_.selector);
  return scope;
}

std::string Inquiry::ScopeInWords() const {
  return absl::StrCat(
      flags_.all_namespaces ? "in the cluster" : "in the namespace " + ns_,
      flags_.selector.empty() ? "" : " with ", flags_.selector);
}

template <typename Request, typename Response>
absl::StatusOr<Response> Inquiry::Put(
    const std::string& path, const Request& request,
    absl::StatusOr<Response> (*answer)(View&, const Request&)) {
  Response response;
  if (remote_) {
    RETURN_IF_ERROR(remote_->Post(path, request, response));
  } else {
    View view(index_, options_);
    view.OnTick([this] { progress_.Tick(); });
    ASSIGN_OR_RETURN(response, answer(view, request));
  }
  if (!caveat_.empty()) response.add_notes(caveat_);
  // A command may put many questions, and says this once.
  version_note_ = std::exchange(*response.mutable_version_note(), "");
  return response;
}

absl::StatusOr<v1::ExplainResponse> Inquiry::Ask(
    const v1::ExplainRequest& request) {
  return Put("/explain", request, &ExplainPod);
}

absl::StatusOr<v1::SimulateResponse> Inquiry::Ask(
    const v1::SimulateRequest& request) {
  return Put("/simulate", request, &Simulate);
}

absl::StatusOr<v1::AuditResponse> Inquiry::Ask(
    const v1::AuditRequest& request) {
  return Put("/audit", request, &Audit);
}

absl::StatusOr<v1::RebalanceResponse> Inquiry::Ask(
    const v1::RebalanceRequest& request) {
  return Put("/rebalance", request, &Rebalance);
}

void Inquiry::PrintNames(const std::vector<std::string>& names) {
  progress_.Clear();
  LOG_IF(WARNING, !version_note_.empty()) << Printable(version_note_);
  for (const std::string& name : names) std::cout << Printable(name) << '\n';
}

void Inquiry::PrintAnswer(const google::protobuf::Message& answer,
                          absl::FunctionRef<void(Screen&)> show) {
  progress_.Clear();
  if (flags_.output == "json") {
    std::cout << EncodeJson(answer, {.indent = 2}) << '\n';
  } else if (flags_.output == "yaml") {
    std::cout << PrintableLines(EncodeYaml(answer));
  } else {
    Screen screen(Terminal::Of(STDOUT_FILENO), flags_.output == "wide");
    show(screen);
    if (!version_note_.empty()) {
      Repeated<std::string> notes;
      *notes.Add() = version_note_;
      ShowNotes(notes, screen);
    }
    std::cout << screen.text();
  }
}

}  // namespace lodestone
