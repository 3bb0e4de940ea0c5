#include "server/explanation_json.h"

#include <string>

#include "model/node.h"

namespace lodestone {
namespace {

void WriteVerdict(const Explanation::NodeVerdict& verdict, JsonWriter& json) {
  json.BeginObject();
  json.Key("name").String(verdict.node->name);
  json.Key("feasible").Bool(verdict.feasible());
  json.Key("reasons").BeginArray();
  for (const Explanation::Reason& reason : verdict.reasons) {
    json.BeginObject();
    json.Key("rule").String(reason.rule);
    json.Key("message").String(reason.message);
    json.Key("detail").String(reason.detail);
    json.Key("resolvable").Bool(reason.resolvable);
    json.EndObject();
  }
  json.EndArray().Key("scores").BeginObject();
  for (const Explanation::Score& score : verdict.scores) {
    json.Key(score.rule).Int(score.value);
  }
  json.EndObject();
  json.Key("total").Int(verdict.total);
  json.Key("shortfall").Int(verdict.shortfall);
  json.EndObject();
}

}  // namespace

void WriteExplanation(const Explanation& explanation, JsonWriter& json) {
  json.Key("nodes").BeginArray();
  for (const auto& verdict : explanation.nodes) WriteVerdict(verdict, json);
  json.EndArray().Key("notes").BeginArray();
  for (const std::string& note : explanation.notes) json.String(note);
  json.EndArray();
}

}  // namespace lodestone
