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
#include "base/counts.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/cluster_flags.h"
#include "cli/command.h"
#include "cli/commands/commands.h"
#include "cli/output/progress.h"
#include "codec/encode.h"
#include "kube/convert.h"
#include "kube/redact.h"
#include "kube/snapshot_file.h"
#include "model/kind.h"

namespace lodestone {
namespace {

using google::protobuf::Message;

struct SnapshotFlags {
  ClusterFlags cluster;
  std::string output = "json";
};

// Holds the text back until it is whole: part of a cluster would be believed.
class SnapshotWriter {
 public:
  explicit SnapshotWriter(bool yaml) : yaml_(yaml) {}

  void Add(Kind kind, const Message& message) {
    const std::unique_ptr<Message> copy = NewMessage(kind);
    copy->CopyFrom(message);
    Redact(kind, *copy);
    const EncodeOptions options = {.api_version = InfoOf(kind).api_version,
                                   .kind = InfoOf(kind).short_name()};
    items_.push_back(yaml_ ? PrintableLines(EncodeYaml(*copy, options))
                           : EncodeJson(*copy, options));
    ++counts_[kind];
    kinds_.Saw(kind);
  }

  // Says which kinds could not be read, where the objects would not show it.
  void AddStatement(const KindSet& unlisted) {
    const std::string json = kinds_.StatementOf(unlisted);
    if (!json.empty())
      items_.push_back(yaml_ ? JsonToYaml(json).value() : json);
  }

  int64_t count(Kind kind) const { return counts_[kind]; }

  void Write(std::ostream& out) const {
    if (yaml_) {
      for (const std::string& item : items_) out << "---\n" << item;
      return;
    }
    // An object on each line, for grep and diff.
    out << R"({"apiVersion":"v1","kind":"List","items":[)";
    for (size_t i = 0; i < items_.size(); ++i) {
      out << (i == 0 ? "\n" : ",\n") << items_[i];
    }
    out << "\n]}\n";
  }

 private:
  const bool yaml_;
  std::vector<std::string> items_;
  PerKind<int64_t> counts_;
  SnapshotKinds kinds_;
};

absl::StatusOr<ExitCode> RunSnapshot(const SnapshotFlags& flags) {
  FLAGS_log_prefix = false;
  SnapshotWriter writer(flags.output == "yaml");
  const auto add = [&](Kind kind, const Message& message) {
    writer.Add(kind, message);
  };
  Progress progress;
  SnapshotKinds kinds;
  ASSIGN_OR_RETURN(const auto client, flags.cluster.Connect());

  for (const std::string& path : flags.cluster.snapshots) {
    progress.BeginReading(path);
    RETURN_IF_ERROR(ReadSnapshotMessages(
        path, kinds, [&](Kind kind, const Message& message) {
          add(kind, message);
          progress.Tick();
        }));
  }
  ASSIGN_OR_RETURN(
      const KindSet unlisted,
      client ? ListCluster(*client, progress, add) : kinds.Unlisted());
  writer.AddStatement(unlisted);
  const std::string caveat = CaveatAbout(unlisted);
  progress.Clear();
  writer.Write(std::cout);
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
  return {
      .name = "snapshot",
      .summary = "Print what scheduling needs of a cluster, without secrets",
      .footer =
          "Examples:\n"
          "  lodestone snapshot > cluster.json\n"
          "  lodestone explain -A --snapshot cluster.json",
      .flags = own,
      .run = [flags] { return RunSnapshot(*flags); },
  };
}

}  // namespace lodestone
