// The files that users write: manifests, configuration, compose, kubeconfig and
// snapshots.

#include <glog/logging.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "cli/config.h"
#include "client/authority.h"
#include "client/kubeconfig.h"
#include "codec/decode.h"
#include "compose/compose.h"
#include "engine/options.h"
#include "k8s/workloads.pb.h"
#include "kube/manifest.h"
#include "kube/snapshot_file.h"
#include "tests/fuzz/fuzzer.h"

namespace lodestone {
namespace {

void CheckNamesItsFile(const absl::Status& status,
                       absl::string_view name = "file") {
  CHECK(status.ok() || absl::StartsWith(status.message(), name)) << status;
}

absl::Status DecodeWorkload(absl::string_view /*kind*/, JsonValue object) {
  k8s::ReplicaSet workload;
  return Decode(object, workload);
}

void Manifest(absl::string_view input) {
  CheckNamesItsFile(ReadManifestText(input, "file", DecodeWorkload));
}

void ReadAsFile(absl::string_view input,
                absl::FunctionRef<absl::Status(const std::string&)> read) {
  const int file = memfd_create("input", MFD_CLOEXEC);
  PCHECK(write(file, input.data(), input.size()) == std::ssize(input));
  const std::string path = absl::StrCat("/dev/fd/", file);
  CheckNamesItsFile(read(path), path);
  close(file);
}

void Config(absl::string_view input) {
  EngineOptions options;
  ReadAsFile(input, [&](const std::string& path) {
    return LoadConfig(path, options);
  });
}

void Snapshot(absl::string_view input) {
  FLAGS_minloglevel = google::GLOG_ERROR;
  SnapshotReader reader;
  ReadAsFile(input, [&](const std::string& path) {
    return reader.Read(path, [](const ObjectPtr&) {});
  });
  CHECK(reader.version().empty() || reader.version().size() >= 2);
}

// A line of "===" starts rancher-compose.yml.
void Compose(absl::string_view input) {
  const std::pair<std::string, std::string> texts =
      absl::StrSplit(input, absl::MaxSplits("===\n", 1));
  const auto stack =
      ConvertCompose({"file", texts.first}, {"file", texts.second},
                     {.variables = {{"TAG", "1"}}});
  CheckNamesItsFile(stack.status());
  if (!stack.ok()) return;
  CHECK_EQ(ReadManifestText(stack->manifests, "output", DecodeWorkload),
           absl::OkStatus())
      << stack->manifests;
}

void KubeconfigFile(absl::string_view input) {
  Kubeconfig config;
  const absl::Status status = config.Merge("file", input);
  CheckNamesItsFile(status);
  if (status.ok()) config.Resolve("").IgnoreError();
}

}  // namespace

// It stands in for client/authority.cc, so that no made-up path is opened.
absl::StatusOr<std::string> ReadAuthority(const std::string& path) {
  if (absl::EndsWith(path, ".crt")) return "-----BEGIN CERTIFICATE-----";
  return absl::InvalidArgumentError("no such file");
}

}  // namespace lodestone

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return lodestone::RunDecoder(
      data, size,
      {lodestone::Manifest, lodestone::Config, lodestone::Compose,
       lodestone::KubeconfigFile, lodestone::Snapshot});
}
