#ifndef LODESTONE_CODEC_JSON_FORM_H_
#define LODESTONE_CODEC_JSON_FORM_H_

#include <cstdint>
#include <string>

#include "google/protobuf/descriptor.h"

namespace lodestone {

// How Kubernetes writes a message in JSON and YAML.
enum class JsonForm : uint8_t {
  kObject,
  kQuantity,
  kTime,
  kIntOrString,
  // Any value, whose JSON is in its one field.
  kRaw,
  // Its fields stand directly in the message that holds it.
  kInline,
};

inline JsonForm JsonFormOf(const google::protobuf::Descriptor& type) {
  const std::string& name = type.full_name();
  if (name == "lodestone.k8s.Quantity") return JsonForm::kQuantity;
  if (name == "lodestone.k8s.Time") return JsonForm::kTime;
  if (name == "lodestone.k8s.IntOrString") return JsonForm::kIntOrString;
  if (name == "lodestone.k8s.RawExtension") return JsonForm::kRaw;
  if (name == "lodestone.k8s.DeviceConfiguration" ||
      name == "lodestone.k8s.VolumeSource" ||
      name == "lodestone.k8s.PersistentVolumeSource")
    return JsonForm::kInline;
  return JsonForm::kObject;
}

}  // namespace lodestone

#endif  // LODESTONE_CODEC_JSON_FORM_H_
