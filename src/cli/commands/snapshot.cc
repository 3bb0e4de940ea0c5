#include <glog/logging.h>

#include <cstddef>
#include <cstdint>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/counts.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/cluster_flags.h"
#include "cli/command.h"
#include "cli/commands/commands.h"
#include "cli/output/progress.h"
#include "client/list.h"
#include "kube/convert.h"
#include "kube/snapshot_file.h"
#include "kube/snapshot_writer.h"
#include "model/kind.h"

namespace lodestone {
namespace {

using google::protobuf::Message;

struct SnapshotFlags {
  ClusterFlags cluster;
  std::string output = "json";
  bool anonymize = false;
};

// A snapshot is whole without it, so a failure is only worth a warning.
void ListAllEvidence(ApiClient& client, Progress& progress,
                     MessageVisitor add) {
  for (const Kind kind : kAllEvidence) {
    progress.Begin(absl::StrCat("Listing ", InfoOf(kind).resource));
    const absl::Status status =
        ListEvidence(client, kind, Symbol(), "",
                     [&](const Message& message) { add(kind, message); });
    // Most clusters lack the custom kinds, and then forbid or do not serve
    // them.
    LOG_IF(WARNING, !status.ok() && !InfoOf(kind).is_custom())
        << Printable(status.message());
  }
}

absl::StatusOr<ExitCode> RunSnapshot(const SnapshotFlags& flags) {
  FLAGS_log_prefix = false;
  SnapshotWriter writer;
  Progress progress;
  const auto add = [&](Kind kind, const Message& message) {
    writer.Add(kind, message);
    progress.Tick();
  };
  SnapshotWriter::Options options{.yaml = flags.output == "yaml",
                                  .anonymize = flags.anonymize};
  ASSIGN_OR_RETURN(const auto client, flags.cluster.Connect());
  if (client) {
    ASSIGN_OR_RETURN(options.unlisted,
                     ListCluster(*client, progress, Templates::kCompared,
                                 [&](Kind kind, const Message& message) {
                                   writer.Add(kind, message);
                                 }));
    ListAllEvidence(*client, progress, add);
    options.taken_at = absl::Now();
    ASSIGN_OR_RETURN(options.version, ReadVersion(*client));
  } else {
    SnapshotReader reader;
    for (const std::string& path : flags.cluster.snapshots) {
      progress.BeginReading(path);
      RETURN_IF_ERROR(reader.ReadMessages(path, add));
    }
    options.unlisted = reader.Unlisted();
    options.taken_at = reader.taken_at();
    options.version = reader.version();
  }
  const std::string caveat = client ? CaveatAbout(options.unlisted) : "";
  progress.Clear();
  writer.Write(options, std::cout);
  if (!std::cout.flush()) {
    return absl::UnavailableError("cannot write to standard output");
  }
  std::cerr << absl::StrCat("Saved ",
                            Several(writer.count(Kind::kNode), "node"), " and ",
                            Several(writer.count(Kind::kPod), "pod"), ".",
                            caveat.empty() ? "" : " ", caveat, "\n");
  return ExitCode::kOk;
}

}  // namespace

Command SnapshotCommand() {
  const auto flags = std::make_shared<SnapshotFlags>();
  std::vector<Flag> own = flags->cluster.Describe();
  own.push_back({"-o,--output",
                 &flags->output,
                 "",
                 "JSON is much faster to read",
                 {"json", "yaml"}});
  own.push_back({"--anonymize", &flags->anonymize, "",
                 "Replace names, values, images and free text"});
  return {
      .name = "snapshot",
      .summary = "Print what scheduling needs of a cluster, without secrets",
      .footer =
          "Examples:\n"
          "  lodestone snapshot > cluster.json\n"
          "  lodestone snapshot --anonymize --snapshot bundle.tar.gz > "
          "shared.json\n"
          "  lodestone explain -A --snapshot cluster.json",
      .flags = own,
      .run = [flags] { return RunSnapshot(*flags); },
  };
}

}  // namespace lodestone
