#include "kube/template_defaults.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/quantity.h"
#include "codec/number.h"

namespace lodestone {
namespace {

struct Default {
  // How the parent's name ends.
  absl::string_view parent;
  absl::string_view key;
  absl::string_view text;
};

// It includes the fields for which zero is the same as nothing.
constexpr auto kDefaults = std::to_array<Default>(
    {{"spec", "restartPolicy", "Always"},
     {"spec", "terminationGracePeriodSeconds", "30"},
     {"spec", "dnsPolicy", "ClusterFirst"},
     {"spec", "schedulerName", "default-scheduler"},
     {"spec", "hostNetwork", "false"},
     {"spec", "hostPID", "false"},
     {"spec", "hostIPC", "false"},
     {"spec", "volumeMode", "Filesystem"},
     {"ontainers", "terminationMessagePath", "/dev/termination-log"},
     {"ontainers", "terminationMessagePolicy", "File"},
     {"ontainers", "stdin", "false"},
     {"ontainers", "stdinOnce", "false"},
     {"ontainers", "tty", "false"},
     {"ports", "protocol", "TCP"},
     {"ports", "hostPort", "0"},
     {"Probe", "initialDelaySeconds", "0"},
     {"Probe", "timeoutSeconds", "0"},
     {"Probe", "timeoutSeconds", "1"},
     {"Probe", "periodSeconds", "0"},
     {"Probe", "periodSeconds", "10"},
     {"Probe", "successThreshold", "0"},
     {"Probe", "successThreshold", "1"},
     {"Probe", "failureThreshold", "0"},
     {"Probe", "failureThreshold", "3"},
     {"httpGet", "path", "/"},
     {"httpGet", "scheme", "HTTP"},
     {"fieldRef", "apiVersion", "v1"},
     {"resourceFieldRef", "divisor", "0"},
     {"serviceAccountToken", "expirationSeconds", "3600"},
     {"", "defaultMode", "420"},
     {"", "readOnly", "false"},
     {"iscsi", "iscsiInterface", "default"},
     {"rbd", "pool", "rbd"},
     {"rbd", "user", "admin"},
     {"rbd", "keyring", "/etc/ceph/keyring"},
     {"azureDisk", "cachingMode", "ReadWrite"},
     {"azureDisk", "fsType", "ext4"},
     {"azureDisk", "kind", "Shared"}});

// The API server gives a Job's template these.
constexpr auto kJobLabels = std::to_array<absl::string_view>(
    {"controller-uid", "job-name", "batch.kubernetes.io/controller-uid",
     "batch.kubernetes.io/job-name"});

// The keys of these are the user's own.
constexpr auto kMaps =
    std::to_array<absl::string_view>({"labels", "annotations", "nodeSelector",
                                      "matchLabels", "volumeAttributes"});

absl::string_view PullPolicyFor(absl::string_view image) {
  const absl::string_view name = image.substr(0, image.find('@'));
  const bool has_tag = absl::StrContains(name.substr(name.rfind('/') + 1), ':');
  return absl::EndsWith(name, ":latest") || (!has_tag && name == image)
             ? "Always"
             : "IfNotPresent";
}

}  // namespace

std::string NormalizedText(const TemplateField& field) {
  const JsonValue value = field.value;
  if (value.type() == JsonType::kBool)
    return value.is_true() ? "true" : "false";
  std::string text = value.type() == JsonType::kNumber
                         ? NumberInJson(value.text())
                         : std::string(value.text());
  if (field.parent == "requests" || field.parent == "limits" ||
      field.parent == "overhead" || field.key == "sizeLimit" ||
      field.key == "divisor")
    return absl::StrCat(ToMillis(ParseQuantity(text).value_or(0)), "m,",
                        ToUnits(ParseQuantity(text).value_or(0)));
  return text;
}

bool IsDefault(const TemplateField& field) {
  if (std::ranges::count(kMaps, field.parent) > 0)
    return field.parent == "labels" &&
           std::ranges::count(kJobLabels, field.key) > 0;
  const absl::string_view text = field.value.text();
  if (field.key == "imagePullPolicy" &&
      text == PullPolicyFor(field.object["image"].text()))
    return true;
  if (field.key == "pullPolicy" &&
      text == PullPolicyFor(field.object["reference"].text()))
    return true;
  // It is an old name, which the API server fills in from the new one.
  if (field.key == "serviceAccount" &&
      !field.object["serviceAccountName"].text().empty())
    return true;
  const std::string plain = NormalizedText({.value = field.value});
  return text.empty() ||
         std::ranges::any_of(kDefaults, [&](const Default& each) {
           return each.key == field.key && each.text == plain &&
                  absl::EndsWith(field.parent, each.parent);
         });
}

}  // namespace lodestone
