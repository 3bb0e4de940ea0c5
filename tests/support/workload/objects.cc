#include "tests/support/workload/objects.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace lodestone::workload {
namespace {

constexpr char kTemplateHash[] = "7c9d5b8f64";
constexpr char kImage[] = "images.example.com/shop/server:1.42.0";
constexpr char kDigest[] =
    "9f2c4e6a8b0d1f3e5c7a9b1d3f5e7c9a0b2d4f6e8c0a1b3d5f7e9c1a3b5d7f90";

constexpr char kControllerFields[] =
    R"({"f:metadata":{"f:generateName":{},"f:labels":{".":{},"f:app":{},)"
    R"("f:pod-template-hash":{},"f:tier":{}},"f:ownerReferences":{".":{}}},)"
    R"("f:spec":{"f:containers":{"k:{\"name\":\"server\"}":{".":{},"f:env":{)"
    R"(".":{},"k:{\"name\":\"CACHE_URL\"}":{".":{},"f:name":{},"f:value":{}},)"
    R"("k:{\"name\":\"DATABASE_URL\"}":{".":{},"f:name":{},"f:value":{}},)"
    R"("k:{\"name\":\"LOG_LEVEL\"}":{".":{},"f:name":{},"f:value":{}},)"
    R"("k:{\"name\":\"TRACE_URL\"}":{".":{},"f:name":{},"f:value":{}}},)"
    R"("f:image":{},"f:imagePullPolicy":{},"f:name":{},"f:ports":{".":{}},)"
    R"("f:resources":{".":{},"f:requests":{".":{},"f:cpu":{},"f:memory":{}}},)"
    R"("f:terminationMessagePath":{},"f:terminationMessagePolicy":{},)"
    R"("f:volumeMounts":{".":{},"k:{\"mountPath\":\"/etc/server\"}":{".":{},)"
    R"("f:mountPath":{},"f:name":{}}}}},"f:dnsPolicy":{},)"
    R"("f:enableServiceLinks":{},"f:restartPolicy":{},"f:schedulerName":{},)"
    R"("f:securityContext":{},"f:terminationGracePeriodSeconds":{},)"
    R"("f:volumes":{".":{},"k:{\"name\":\"config\"}":{".":{},"f:configMap":{)"
    R"(".":{},"f:defaultMode":{},"f:name":{}},"f:name":{}}}}})";

constexpr char kKubeletFields[] =
    R"({"f:status":{"f:conditions":{"k:{\"type\":\"ContainersReady\"}":{)"
    R"(".":{},"f:lastTransitionTime":{},"f:status":{},"f:type":{}},)"
    R"("k:{\"type\":\"Initialized\"}":{".":{},"f:lastTransitionTime":{},)"
    R"("f:status":{},"f:type":{}},"k:{\"type\":\"Ready\"}":{".":{},)"
    R"("f:lastTransitionTime":{},"f:status":{},"f:type":{}}},)"
    R"("f:containerStatuses":{},"f:hostIP":{},"f:phase":{},"f:startTime":{}}})";

Fields Identity(const std::string& name, const std::string& uid) {
  return {Text(1, "name", name), Text(5, "uid", uid),
          Time(8, "creationTimestamp", kCreated)};
}

Fields Manager(const char* name, const char* fields) {
  return {Text(1, "manager", name),          Text(2, "operation", "Update"),
          Text(3, "apiVersion", "v1"),       Time(4, "time", kCreated),
          Text(6, "fieldsType", "FieldsV1"), RawJson(7, "fieldsV1", fields)};
}

Fields Variable(const char* name, const char* value) {
  return {Text(1, "name", name), Text(2, "value", value)};
}

Fields Mount(const char* name, const char* path) {
  return {Text(1, "name", name), Text(3, "mountPath", path)};
}

Fields Toleration(const char* key) {
  return {Text(1, "key", key), Text(2, "operator", "Exists"),
          Text(4, "effect", "NoExecute"), Int(5, "tolerationSeconds", 300)};
}

Fields Container(const Service& service) {
  static const auto& common = *new Fields{
      Text(1, "name", "server"),
      Text(2, "image", kImage),
      Objects(6, "ports",
              {{Int(3, "containerPort", 8080), Text(4, "protocol", "TCP")}}),
      Objects(7, "env",
              {Variable("CACHE_URL", "redis://cache.shared.svc:6379/0"),
               Variable("DATABASE_URL", "postgres://db.shared.svc:5432/shop"),
               Variable("LOG_LEVEL", "info"),
               Variable("TRACE_URL", "http://collector.tracing.svc:4317")}),
      Objects(9, "volumeMounts",
              {Mount("config", "/etc/server"), Mount("scratch", "/tmp")}),
      Text(13, "terminationMessagePath", "/dev/termination-log"),
      Text(14, "imagePullPolicy", "IfNotPresent"),
      Text(20, "terminationMessagePolicy", "File")};
  constexpr std::array kCpu = {"100m", "250m", "500m", "1"};
  constexpr std::array kMemory = {"256Mi", "512Mi", "1Gi", "2Gi"};
  const uint64_t size = Scramble(service.id);
  return {common,
          Object(8, "resources",
                 Quantities(2, "requests",
                            {{"cpu", service.is_uniform ? "1" : kCpu[size % 4]},
                             {"memory", kMemory[size / 4 % 4]}}))};
}

Fields PodSpec(const Service& service) {
  static const auto& common = *new Fields{
      Objects(
          1, "volumes",
          {{Text(1, "name", "config"),
            Inline(2, Object(19, "configMap",
                             {Inline(1, Text(1, "name", "server-config")),
                              Int(3, "defaultMode", 0644)}))},
           {Text(1, "name", "scratch"), Inline(2, Object(2, "emptyDir", {}))}}),
      Text(3, "restartPolicy", "Always"),

      Text(6, "dnsPolicy", "ClusterFirst"),
      Object(14, "securityContext", {}),
      Text(19, "schedulerName", "default-scheduler"),
      Objects(22, "tolerations",
              {Toleration("node.kubernetes.io/not-ready"),
               Toleration("node.kubernetes.io/unreachable")}),

      Bool(30, "enableServiceLinks", true),
      Text(31, "preemptionPolicy", "PreemptLowerPriority")};
  return {common, Objects(2, "containers", {Container(service)}),
          Int(4, "terminationGracePeriodSeconds", service.is_uniform ? 0 : 30),
          Int(25, "priority", service.priority), service.spec};
}

Fields RunningStatus() {
  std::vector<Fields> conditions;
  for (const char* type :
       {"Initialized", "Ready", "ContainersReady", "PodScheduled"}) {
    conditions.push_back({Text(1, "type", type), Text(2, "status", "True"),
                          Time(4, "lastTransitionTime", kCreated)});
  }
  const Fields container = {
      Text(1, "name", "server"),
      Object(2, "state", Object(2, "running", Time(1, "startedAt", kCreated))),
      Bool(4, "ready", true),
      Text(6, "image", kImage),
      Text(7, "imageID", absl::StrCat(kImage, "@sha256:", kDigest)),
      Text(8, "containerID", absl::StrCat("containerd://", kDigest))};
  return {Text(1, "phase", "Running"),
          Objects(2, "conditions", conditions),
          Text(5, "hostIP", "192.0.2.1"),
          Time(7, "startTime", kCreated),
          Objects(8, "containerStatuses", {container}),
          Text(9, "qosClass", "Burstable")};
}

Pairs SelectorLabels(const Service& service) {
  return {{"app", service.name}, {"pod-template-hash", kTemplateHash}};
}

std::string ReplicaSetUid(const Service& service) {
  return MakeUid(0xa, service.id);
}

}  // namespace

uint64_t Scramble(uint64_t value) {
  // Multiplying spreads low bits upwards, and shifting brings them back.
  for (int round = 0; round < 2; ++round) {
    value = (value + 1) * 0x9e3779b97f4a7c15;
    value ^= value >> 32;
  }
  return value;
}

std::string MakeUid(uint64_t family, uint64_t index) {
  return absl::StrFormat("%08x-0000-4000-8000-%012x", family, index);
}

std::string NodeName(int index) { return absl::StrFormat("node-%05d", index); }

std::string ZoneName(int zone) { return absl::StrCat("zone-", zone % kZones); }

std::string ReplicaSetName(const Service& service) {
  return absl::StrCat(service.name, "-", kTemplateHash);
}

Fields NodeFields(int index, int cpus) {
  const std::string name = NodeName(index);
  const Pairs labels = {
      {kHostname, name},
      {kZone, ZoneName(index)},
      {kRack, absl::StrCat("rack-", index % kZones, "-", index / kZones / 20)},
      {"kubernetes.io/arch", "amd64"},
      {"kubernetes.io/os", "linux"},
      {"disk", index % 4 == 0 ? "ssd" : "hdd"}};
  const Pairs room = {
      {"cpu", absl::StrCat(cpus)}, {"memory", "256Gi"}, {"pods", "110"}};
  const Fields status = {
      Quantities(1, "capacity", room), Quantities(2, "allocatable", room),
      Objects(4, "conditions",
              {{Text(1, "type", "Ready"), Text(2, "status", "True")}}),
      Object(
          7, "nodeInfo",
          {Text(4, "kernelVersion", "6.1.0-37-amd64"),
           Text(6, "containerRuntimeVersion", "containerd://2.1.4"),
           Text(7, "kubeletVersion", index % 10 == 9 ? "v1.32.9" : "v1.34.3")}),
      Objects(8, "images",
              {{Texts(1, "names", {kImage}), Int(2, "sizeBytes", 90 << 20)}})};
  return {
      Object(1, "metadata",
             {Identity(name, MakeUid(0xb, index)), Map(11, "labels", labels)}),
      Object(3, "status", status)};
}

Fields NamespaceFields(const std::string& name, int index) {
  const Pairs labels = {{"kubernetes.io/metadata.name", name},
                        {"team", "shop"}};
  return {
      Object(1, "metadata",
             {Identity(name, MakeUid(0xc, index)), Map(11, "labels", labels)}),
      Object(3, "status", Text(1, "phase", "Active"))};
}

Fields ReplicaSetFields(const Service& service, int replicas) {
  const Pairs labels = SelectorLabels(service);
  const Fields pod = {Object(1, "metadata", Map(11, "labels", labels)),
                      Object(2, "spec", PodSpec(service))};
  return {Object(1, "metadata",
                 {Identity(ReplicaSetName(service), ReplicaSetUid(service)),
                  Text(3, "namespace", service.ns)}),
          Object(2, "spec",
                 {Int(1, "replicas", replicas),
                  Object(2, "selector", Map(1, "matchLabels", labels)),
                  Object(3, "template", pod)})};
}

Fields PodFields(const Service& service, const Replica& replica) {
  Pairs labels = SelectorLabels(service);
  labels.emplace_back("tier", "backend");
  labels.insert(labels.end(), replica.extra_labels.begin(),
                replica.extra_labels.end());
  const Fields owner = {Text(1, "kind", "ReplicaSet"),
                        Text(3, "name", ReplicaSetName(service)),
                        Text(4, "uid", ReplicaSetUid(service)),
                        Text(5, "apiVersion", "apps/v1"),
                        Bool(6, "controller", true),
                        Bool(7, "blockOwnerDeletion", true)};
  std::vector<Fields> managers = {
      Manager("kube-controller-manager", kControllerFields)};
  Fields spec = PodSpec(service);
  Fields status = {Text(1, "phase", "Pending"),
                   Text(9, "qosClass", "Burstable")};
  if (!replica.node.empty()) {
    managers.push_back(
        {Manager("kubelet", kKubeletFields), Text(8, "subresource", "status")});
    spec += Text(10, "nodeName", replica.node);
    status = RunningStatus();
  }
  return {Object(1, "metadata",
                 {Identity(replica.name, replica.uid),
                  Text(2, "generateName", ReplicaSetName(service) + "-"),
                  Text(3, "namespace", service.ns), Int(7, "generation", 1),
                  Map(11, "labels", labels),
                  Map(12, "annotations", service.annotations),
                  Objects(13, "ownerReferences", {owner}),
                  Objects(17, "managedFields", managers)}),
          Object(2, "spec", spec), Object(3, "status", status)};
}

}  // namespace lodestone::workload
