// Whole requests, answered from the manual's example cluster.

#include <glog/logging.h>

#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "codec/json.h"
#include "kube/manifest.h"
#include "kube/syntax.h"
#include "server/http/questions.h"
#include "server/http/webhooks.h"
#include "tests/fuzz/fuzzer.h"

namespace lodestone {
namespace {

std::unique_ptr<Extender> NewExtender() {
  static const auto& objects = *[] {
    auto* read = new std::vector<ObjectPtr>;
    const absl::Status status = ReadSnapshotFile(
        "docs/examples/shop/cluster.yaml",
        [&](ObjectPtr object) { read->push_back(std::move(object)); });
    CHECK(status.ok()) << status;
    return read;
  }();
  // Time flies, so that a large simulation soon meets its limit.
  Clock clock = [now = absl::UnixEpoch()]() mutable {
    return now += absl::Seconds(2);
  };
  auto extender = std::make_unique<Extender>(
      ExtenderOptions{.placement = Placement::kChoose,
                      .steer = true,
                      .clock = std::move(clock)},
      nullptr);
  for (const ObjectPtr& object : objects) extender->Upsert(object);
  return extender;
}

void CheckReply(const HttpResponse& reply) {
  CHECK_NE(reply.status, 500) << reply.body;
  CHECK(reply.status != 200 || JsonDocument::Parse(reply.body).ok())
      << reply.body;
}

template <auto handle>
void Question(absl::string_view input) {
  const auto extender = NewExtender();
  const Stats before = extender->GetStats();
  CheckReply(handle(*extender, input));
  const Stats after = extender->GetStats();
  CHECK_EQ(after.placed_pods, before.placed_pods);
  CHECK_EQ(after.terms, before.terms);
  CHECK_EQ(after.open_reservations + after.open_nominations, 0);
}

// A call on each line, whose first letter is that of the verb, or "r" for rank.
void Calls(absl::string_view input) {
  const auto extender = NewExtender();
  for (const absl::string_view line : absl::StrSplit(input, '\n')) {
    if (line.empty()) continue;
    const absl::string_view body = line.substr(1);
    if (line[0] == 'f') CheckReply(HandleFilter(*extender, body));
    if (line[0] == 'r') CheckReply(HandlePrioritize(*extender, body));
    if (line[0] == 'p') CheckReply(HandlePreempt(*extender, body));
    if (line[0] == 'b') HandleBind(*extender, body, CheckReply);
    if (line[0] == 'e') CheckReply(HandleExplain(*extender, body));
    extender->Tick();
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
       lodestone::Calls, lodestone::KubectlSyntax});
}
