#include "server/page/page.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "codec/json_writer.h"
#include "index/node_set.h"
#include "model/node.h"
#include "model/object.h"
#include "model/pod.h"

namespace lodestone {
namespace {

constexpr size_t kMaxListedPods = 2000;

// Only the page's own files may run, and no text may be parsed as markup.
constexpr absl::string_view kContentSecurityPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'";

struct File {
  absl::string_view path;
  absl::string_view text;
};

// The build writes an entry for each file of page/.
constexpr auto kFiles = std::to_array<File>({
#include "page_files.inc"
});

absl::string_view ContentTypeOf(absl::string_view path) {
  if (absl::EndsWith(path, ".js")) return "text/javascript; charset=utf-8";
  if (absl::EndsWith(path, ".css")) return "text/css; charset=utf-8";
  return "text/html; charset=utf-8";
}

void WriteNode(const Node& node, JsonWriter& json) {
  json.BeginObject().Key("name").String(node.name).Key("labels").BeginObject();
  for (const auto& [key, value] : node.labels) {
    json.Key(key.view()).String(value.view());
  }
  json.EndObject().EndObject();
}

void WritePod(const Pod& pod, JsonWriter& json) {
  json.BeginObject().Key("name").String(pod.FullName());
  json.Key("schedulerName").String(pod.spec->scheduler_name.view());
  if (pod.pending) {
    json.Key("reason").String(pod.pending->failure_reason);
  } else {
    json.Key("nodeName").String(pod.node_name.view());
  }
  json.EndObject();
}

// How many there are, and the first of them.
void WritePods(const std::vector<PodPtr>& pods, JsonWriter& json) {
  json.BeginObject().Key("count").Int(std::ssize(pods));
  json.Key("pods").BeginArray();
  for (size_t i = 0; i < std::min(pods.size(), kMaxListedPods); ++i)
    WritePod(*pods[i], json);
  json.EndArray().EndObject();
}

}  // namespace

std::optional<HttpResponse> PageFile(absl::string_view path) {
  if (path == "/") path = "/page/index.html";
  for (const File& file : kFiles) {
    if (file.path != path) continue;
    return HttpResponse{
        .content_type = ContentTypeOf(path),
        .body = std::string(file.text),
        .headers = {
            {"Content-Security-Policy", std::string(kContentSecurityPolicy)},
            {"Cross-Origin-Opener-Policy", "same-origin"}}};
  }
  return std::nullopt;
}

HttpResponse HandlePageCluster(View& view, absl::string_view /*body*/) {
  std::vector<PodPtr> pending =
      view.Pods([](const Pod& pod) { return pod.pending != nullptr; });
  std::ranges::stable_sort(pending, {}, &Pod::created);

  JsonWriter json;
  WritePods(pending, json.BeginObject().Key("pending"));
  json.Key("versionNote").String(view.index().features().VersionNote());
  json.Key("nodes").BeginArray();
  for (const NodeId node : view.nodes().all())
    WriteNode(*view.nodes()[node].node, json);
  return HttpResponse::Json(json.EndArray().EndObject().Take());
}

HttpResponse HandlePagePods(View& view, absl::string_view text) {
  const std::string wanted = absl::AsciiStrToLower(text);
  std::vector<PodPtr> found = view.Pods([&](const Pod& pod) {
    return absl::StrContains(absl::AsciiStrToLower(pod.FullName()), wanted);
  });
  std::ranges::stable_partition(
      found, [](const PodPtr& pod) { return pod->pending != nullptr; });
  std::ranges::stable_partition(found, [&](const PodPtr& pod) {
    return absl::EqualsIgnoreCase(pod->name, wanted) ||
           absl::EqualsIgnoreCase(pod->FullName(), wanted);
  });
  JsonWriter json;
  WritePods(found, json);
  return HttpResponse::Json(json.Take());
}

}  // namespace lodestone
