// The bodies of the scheduler's requests.

#include <glog/logging.h>

#include "codec/json.h"
#include "server/http/webhook_args.h"
#include "tests/fuzz/fuzzer.h"

namespace lodestone {
namespace {

void Filter(absl::string_view input) {
  const auto document = JsonDocument::Parse(input);
  if (!document.ok()) return;
  const auto args = ReadExtenderArgs(document->root());
  if (!args.ok()) return;
  CHECK(args->pod != nullptr);
  CHECK_EQ(args->nodes.size(), args->whole_nodes ? args->names.size() : 0);
  // These are echoed into the reply.
  for (const absl::string_view node : args->nodes)
    CHECK(JsonDocument::Parse(node).ok());
}

template <auto read>
void Request(absl::string_view input) {
  const auto document = JsonDocument::Parse(input);
  if (!document.ok()) return;
  const absl::Status status = read(document->root()).status();
  CHECK(status.ok() || absl::IsInvalidArgument(status)) << status;
}

}  // namespace
}  // namespace lodestone

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using ::lodestone::Request;
  return lodestone::RunDecoder(
      data, size,
      {lodestone::Filter, Request<lodestone::ReadBindingArgs>,
       Request<lodestone::ReadPreemptionArgs>});
}
