// Whole requests, answered from the manual's example cluster.

#include <glog/logging.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "codec/json.h"
#include "engine/index_replica.h"
#include "kube/snapshot_file.h"
#include "kube/syntax.h"
#include "server/http/questions.h"
#include "server/http/webhooks.h"
#include "tests/fuzz/fuzzer.h"

namespace lodestone {
namespace {

std::unique_ptr<Engine> NewEngine() {
  static const auto& objects = *[] {
    auto* read = new std::vector<ObjectPtr>;
    const absl::Status status = SnapshotReader().Read(
        "docs/examples/shop/cluster.yaml",
        [&](ObjectPtr object) { read->push_back(std::move(object)); });
    CHECK(status.ok()) << status;
    return read;
  }();
  // Time flies, so that a large simulation soon meets its limit.
  Clock clock = [now = Uptime()]() mutable {
    now += absl::Seconds(2);
    return Instant{absl::UnixEpoch() + now, now};
  };
  auto engine =
      std::make_unique<Engine>(EngineOptions{.clock = std::move(clock)});
  for (const ObjectPtr& object : objects) engine->Upsert(object);
  return engine;
}

void CheckReply(const HttpResponse& reply) {
  CHECK_NE(reply.status, 500) << reply.body;
  CHECK(reply.status != 200 || JsonDocument::Parse(reply.body).ok())
      << reply.body;
}

template <auto handle>
void Question(absl::string_view input) {
  const auto engine = NewEngine();
  IndexReplica replica(*engine);
  CHECK(replica.Ask({}, [&](View& view) { CheckReply(handle(view, input)); })
            .ok());
  const EngineStats stats = engine->GetStats();
  const auto is_unchanged = [&](View& view) {
    CHECK_EQ(static_cast<int64_t>(view.index().counted_pods()),
             stats.placed_pods);
    CHECK_EQ(std::ssize(view.index().terms()), stats.terms);
  };
  CHECK(replica.Ask({}, is_unchanged).ok());
}

// Adds a snapshot file to the cluster, and asks about all that is then in it.
void Snapshot(absl::string_view input) {
  const int file = memfd_create("snapshot", 0);
  CHECK_EQ(write(file, input.data(), input.size()), std::ssize(input));
  const auto engine = NewEngine();
  const absl::Status read = SnapshotReader().Read(
      absl::StrCat("/proc/self/fd/", file),
      [&](ObjectPtr object) { engine->Upsert(std::move(object)); });
  close(file);
  if (!read.ok()) return;
  IndexReplica replica(*engine);
  const auto ask = [&](auto handle, absl::string_view body) {
    CHECK(replica.Ask({}, [&](View& view) { CheckReply(handle(view, body)); })
              .ok());
  };
  ask(HandleExplain, R"({"pending":{}})");
  ask(HandleAudit, "");
  ask(HandleRebalance, "");
  ask(HandleSimulate, R"({"grow":"rack"})");
}

// A call on each line, whose first letter is that of the verb, or "r" for rank.
void Calls(absl::string_view input) {
  const auto engine = NewEngine();
  Extender extender(*engine,
                    {.placement = PlacementMode::kChoose, .steer = true});
  IndexReplica replica(*engine);
  for (const absl::string_view line : absl::StrSplit(input, '\n')) {
    if (line.empty()) continue;
    const absl::string_view body = line.substr(1);
    if (line[0] == 'f') CheckReply(HandleFilter(extender, body));
    if (line[0] == 'r') CheckReply(HandlePrioritize(extender, body));
    if (line[0] == 'p') CheckReply(HandlePreempt(extender, body));
    if (line[0] == 'b') HandleBind(extender, body, CheckReply);
    if (line[0] == 'e') {
      CHECK(replica
                .Ask({},
                     [&](View& view) { CheckReply(HandleExplain(view, body)); })
                .ok());
    }
    engine->Tick();
    extender.Tick();
  }
}

void KubectlSyntax(absl::string_view input) {
  for (const absl::Status& status :
       {ParseSelector(input).status(), ParseLabelChange(input).status(),
        ParseTaintChange(input).status()}) {
    CHECK(status.ok() || absl::IsInvalidArgument(status)) << status;
  }
}

}  // namespace
}  // namespace lodestone

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using ::lodestone::Question;
  return lodestone::RunDecoder(
      data, size,
      {Question<lodestone::HandleExplain>,
       Question<lodestone::HandleExplainManifest>,
       Question<lodestone::HandleSimulate>, Question<lodestone::HandleAudit>,
       lodestone::Calls, lodestone::KubectlSyntax,
       Question<lodestone::HandleRebalance>, lodestone::Snapshot});
}
