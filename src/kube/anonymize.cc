#include "kube/anonymize.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "codec/decode.h"
#include "codec/encode.h"
#include "google/protobuf/descriptor.h"
#include "k8s/csi.pb.h"
#include "kube/autoscaler_status.h"
#include "lodestone/v1/rules.pb.h"
#include "model/evidence.h"
#include "model/own_rules.h"
#include "model/pod.h"

namespace lodestone {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// These hold Kubernetes' own words, quantities or versions.
constexpr auto kKeptFields =
    std::to_array<absl::string_view>({"kind",
                                      "operator",
                                      "effect",
                                      "status",
                                      "state",
                                      "phase",
                                      "reason",
                                      "mode",
                                      "medium",
                                      "protocol",
                                      "restartPolicy",
                                      "action",
                                      "declaredFeatures",
                                      "bindMountOptions",
                                      "preemptionPolicy",
                                      "podManagementPolicy",
                                      "unhealthyPodEvictionPolicy",
                                      "whenUnsatisfiable",
                                      "nodeAffinityPolicy",
                                      "nodeTaintsPolicy",
                                      "accessModes",
                                      "volumeMode",
                                      "allocationMode",
                                      "version",
                                      "volumeBindingMode",
                                      "scopes",
                                      "scopeName",
                                      "autoscalerStatus",
                                      "errorCode",
                                      "time",
                                      "string",
                                      "strVal",
                                      "field",
                                      "relaxAfter",
                                      "providerID",
                                      "kubeletVersion",
                                      "kernelVersion",
                                      "containerRuntimeVersion"});
constexpr auto kKeyFields = std::to_array<absl::string_view>(
    {"key", "topologyKey", "topologyKeys", "matchLabelKeys",
     "mismatchLabelKeys", "extendedResourceName", "matchAttribute",
     "distinctAttribute", "apiVersion", "schedulerName", "provisioner",
     "driver", "attacher", "component", "reportingComponent"});
// The types whose text names a component.
constexpr auto kNamedByKey =
    std::to_array<absl::string_view>({"CSINodeDriver", "PodSchedulingGate"});
// How the keys end whose values are Kubernetes' own words, or versions.
constexpr auto kKeysOfKeptValues = std::to_array<absl::string_view>(
    {"kubernetes.io/os", "kubernetes.io/arch",
     "pod-security.kubernetes.io/enforce",
     "pod-security.kubernetes.io/enforce-version",
     "karpenter.sh/do-not-disrupt", "io.rancher.host.provider",
     "io.rancher.host.docker_version", "io.rancher.host.linux_kernel_version"});

bool IsOneOf(const auto& list, absl::string_view text) {
  return std::ranges::count(list, text) > 0;
}

// Empty if the message has no such field of text.
std::string TextOf(const Message& message, const char* name) {
  const FieldDescriptor* field = message.GetDescriptor()->FindFieldByName(name);
  if (!field || field->is_repeated() ||
      field->type() != FieldDescriptor::TYPE_STRING)
    return "";
  return message.GetReflection()->GetString(message, field);
}

std::vector<const FieldDescriptor*> FieldsSetIn(const Message& message) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  return fields;
}

}  // namespace

void Anonymizer::Study(const Message& message) {
  const std::string op = TextOf(message, "operator");
  if (absl::StartsWith(op, "Gt") || absl::StartsWith(op, "Lt") ||
      absl::StartsWith(op, "Semver"))
    compared_.insert(TextOf(message, "key"));
  if (v1::Rules rules; TextOf(message, "key") == kRulesAnnotation &&
                       DecodeText(TextOf(message, "value"), rules).ok())
    Study(rules);
  const auto& reflection = *message.GetReflection();
  for (const FieldDescriptor* field : FieldsSetIn(message)) {
    if (field->type() != FieldDescriptor::TYPE_MESSAGE) continue;
    if (!field->is_repeated()) Study(reflection.GetMessage(message, field));
    for (int i = 0;
         field->is_repeated() && i < reflection.FieldSize(message, field); ++i)
      Study(reflection.GetRepeatedMessage(message, field, i));
  }
}

std::string Anonymizer::OfRules(const std::string& text) {
  v1::Rules rules;
  // A word is no more readable as rules than the original was.
  if (!DecodeText(text, rules, UnknownFields::kReject).ok())
    return pseudonyms_.OfText(text);
  Replace(rules);
  return EncodeJson(rules);
}

std::string Anonymizer::OfCattleItems(absl::string_view items,
                                      bool are_labels) {
  std::vector<std::string> replaced;
  for (const absl::string_view item : absl::StrSplit(items, ',')) {
    const size_t equals = item.find('=');
    const std::string key(absl::StripAsciiWhitespace(item.substr(0, equals)));
    replaced.push_back(are_labels ? pseudonyms_.OfKey(key)
                                  : pseudonyms_.OfName(key));
    if (equals == item.npos) continue;
    absl::StrAppend(
        &replaced.back(), "=",
        OfValue(
            absl::AsciiStrToLower(key),
            std::string(absl::StripAsciiWhitespace(item.substr(equals + 1)))));
  }
  return absl::StrJoin(replaced, ",");
}

std::string Anonymizer::OfValue(const std::string& key,
                                const std::string& value) {
  if (compared_.contains(key) ||
      std::ranges::any_of(kKeysOfKeptValues, [&](absl::string_view each) {
        return absl::EndsWith(key, each);
      }))
    return value;
  if (key == kRulesAnnotation) return OfRules(value);
  if (absl::StartsWithIgnoreCase(key, "io.rancher.scheduler."))
    return OfCattleItems(
        value, absl::StrContains(absl::AsciiStrToLower(key), "_label") ||
                   absl::EndsWith(key, "require_any"));
  return absl::EndsWith(key, "-topology") ? pseudonyms_.OfKey(value)
                                          : pseudonyms_.OfName(value);
}

std::string Anonymizer::OfField(const Message& message, const std::string& key,
                                absl::string_view field,
                                const std::string& text) {
  const std::string& type = message.GetDescriptor()->name();
  if (type == "DeviceAttribute" && field == "string")
    return pseudonyms_.OfName(text);
  // A word is no selector that can be evaluated, so the devices are not judged.
  if (field == "expression") return pseudonyms_.OfText(text);
  if (IsOneOf(kKeptFields, field) || type == "PodOS") return text;
  if (field == "value" || field == "values") return OfValue(key, text);
  // The keys of these maps are the names of pods and of tasks.
  if (type == "DisruptedPodsEntry" || type == "MinTaskMemberEntry")
    return pseudonyms_.OfName(text);
  if (IsOneOf(kKeyFields, field) || IsOneOf(kNamedByKey, type))
    return pseudonyms_.OfKey(text);
  // A condition of someone's own has a domain.
  if (field == "type")
    return absl::StrContains(text, '/') ? pseudonyms_.OfKey(text) : text;
  const std::string condition = TextOf(message, "type");
  if (!absl::EndsWithIgnoreCase(field, "message") ||
      condition == kSteeredCondition || condition == kHeldCondition)
    return pseudonyms_.OfName(text);
  return absl::StrCat(absl::StrContains(text, kQuotaRefusal)
                          ? absl::StrCat(kQuotaRefusal, ": ")
                          : "",
                      pseudonyms_.OfText(text));
}

void Anonymizer::Replace(Message& message) {
  if (auto* map = dynamic_cast<k8s::ConfigMap*>(&message)) {
    k8s::AutoscalerStatus status = ReadAutoscalerStatus(*map);
    Replace(status);
    Replace(*map->mutable_metadata());
    (*map->mutable_data())[kAutoscalerStatusKey] = EncodeJson(status);
    return;
  }
  // Volumes and nodes know a driver by the name of this object.
  if (auto* driver = dynamic_cast<k8s::CSIDriver*>(&message)) {
    const std::string name = pseudonyms_.OfKey(driver->metadata().name());
    Replace(*driver->mutable_metadata());
    return driver->mutable_metadata()->set_name(name);
  }
  const std::string key = TextOf(message, "key");
  const auto& reflection = *message.GetReflection();
  for (const FieldDescriptor* field : FieldsSetIn(message)) {
    const int count =
        field->is_repeated() ? reflection.FieldSize(message, field) : 0;
    if (field->type() == FieldDescriptor::TYPE_MESSAGE) {
      if (!field->is_repeated())
        Replace(*reflection.MutableMessage(&message, field));
      for (int i = 0; i < count; ++i)
        Replace(*reflection.MutableRepeatedMessage(&message, field, i));
    } else if (field->type() == FieldDescriptor::TYPE_STRING) {
      const auto replaced = [&](const std::string& text) {
        return OfField(message, key, field->name(), text);
      };
      if (!field->is_repeated())
        reflection.SetString(&message, field,
                             replaced(reflection.GetString(message, field)));
      for (int i = 0; i < count; ++i)
        reflection.SetRepeatedString(
            &message, field, i,
            replaced(reflection.GetRepeatedString(message, field, i)));
    }
  }
}

}  // namespace lodestone
