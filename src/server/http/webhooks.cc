#include "server/http/webhooks.h"

#include <glog/logging.h>

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "codec/json.h"
#include "codec/json_writer.h"
#include "extender/verbs.h"
#include "server/http/webhook_args.h"

namespace lodestone {
namespace {

HttpResponse Malformed(const absl::Status& cause) {
  // kube-scheduler reports the status alone, so the log has to say the rest.
  LOG_EVERY_T(WARNING, 10) << "malformed request: " << cause.message();
  return HttpResponse::Error(cause);
}

HttpResponse Unavailable(const absl::Status& error) {
  return HttpResponse::Text(503, error.message());
}

// The reply of filter or bind that holds only `Error`, empty if `status` is OK.
HttpResponse ErrorField(const absl::Status& status) {
  JsonWriter json;
  json.BeginObject().Key("Error").String(status.message()).EndObject();
  HttpResponse response = HttpResponse::Json(json.Take());
  response.failed = !status.ok();
  return response;
}

void WritePassed(const ExtenderArgs& args, const FilterResult& result,
                 JsonWriter& json) {
  if (args.whole_nodes) {
    json.Key("Nodes").BeginObject().Key("items").BeginArray();
    for (const size_t position : result.passed) json.Raw(args.nodes[position]);
    json.EndArray().EndObject();
  } else {
    json.Key("NodeNames").BeginArray();
    for (const size_t position : result.passed) {
      json.String(args.names[position]);
    }
    json.EndArray();
  }
}

void WriteFailures(const FilterResult& result, bool resolvable,
                   JsonWriter& json) {
  json.Key(resolvable ? "FailedNodes" : "FailedAndUnresolvableNodes");
  json.BeginObject();
  for (const FilterResult::Failure& failure : result.failures) {
    if (failure.resolvable != resolvable) continue;
    const std::string message = JsonWriter().String(failure.message).Take();
    for (const std::string& node : failure.nodes) json.Key(node).Raw(message);
  }
  json.EndObject();
}

}  // namespace

HttpResponse HandleFilter(Extender& extender, absl::string_view body) {
  const auto document = JsonDocument::Parse(body);
  const auto args = ReadArgs(document, &ReadExtenderArgs);
  if (!args.ok()) return Malformed(args.status());
  const auto result = extender.Filter(args->pod, args->names);
  if (!result.ok()) return ErrorField(result.status());

  JsonWriter json;
  json.BeginObject();
  WritePassed(*args, *result, json);
  WriteFailures(*result, /*resolvable=*/true, json);
  WriteFailures(*result, /*resolvable=*/false, json);
  json.Key("Error").String("").EndObject();
  return HttpResponse::Json(json.Take());
}

HttpResponse HandlePrioritize(Extender& extender, absl::string_view body) {
  const auto document = JsonDocument::Parse(body);
  const auto args = ReadArgs(document, &ReadExtenderArgs);
  if (!args.ok()) return Malformed(args.status());
  const auto priorities = extender.Prioritize(args->pod, args->names);
  if (!priorities.ok()) return Unavailable(priorities.status());

  JsonWriter json;
  json.BeginArray();
  for (size_t i = 0; i < args->names.size(); ++i) {
    json.BeginObject().Key("Host").String(args->names[i]);
    json.Key("Score").Int((*priorities)[i]).EndObject();
  }
  return HttpResponse::Json(json.EndArray().Take());
}

HttpResponse HandlePreempt(Extender& extender, absl::string_view body) {
  auto args = ReadArgs(JsonDocument::Parse(body), &ReadPreemptionArgs);
  if (!args.ok()) return Malformed(args.status());
  const auto kept = extender.Preempt(args->pod, std::move(args->candidates));
  if (!kept.ok()) return Unavailable(kept.status());

  JsonWriter json;
  json.BeginObject().Key("NodeNameToMetaVictims").BeginObject();
  for (const Victims& victims : *kept) {
    json.Key(victims.node).BeginObject().Key("Pods").BeginArray();
    for (const std::string& uid : victims.uids) {
      json.BeginObject().Key("UID").String(uid).EndObject();
    }
    json.EndArray().Key("NumPDBViolations").Int(victims.budget_violations);
    json.EndObject();
  }
  return HttpResponse::Json(json.EndObject().EndObject().Take());
}

void HandleBind(Extender& extender, absl::string_view body,
                const Responder& respond) {
  const auto args = ReadArgs(JsonDocument::Parse(body), &ReadBindingArgs);
  if (!args.ok()) return respond(Malformed(args.status()));
  extender.Bind(args->pod, args->node, [respond](const absl::Status& status) {
    respond(ErrorField(status));
  });
}

}  // namespace lodestone
