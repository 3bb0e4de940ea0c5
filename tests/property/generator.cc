#include "tests/property/generator.h"

#include <map>
#include <vector>

#include "absl/strings/str_cat.h"

namespace lodestone {
namespace {

using Grammar = std::map<std::string, std::vector<std::string>>;

// <name> is one of that entry's choices. <30 name> is one followed by a comma
// 30 times in 100, and otherwise nothing.

Grammar Selectors() {
  return {
      {"ns", {"shop", "shop", "shop", "ops", "lab"}},
      {"node", {"n0", "n1", "n2", "n3", "n4", "n5", "n6", "n7", "n8", "n9"}},
      {"digit", {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"}},
      {"small", {"1", "1", "2", "3"}},
      {"app", {"web", "db", "cache"}},
      {"key",
       {"kubernetes.io/hostname", "kubernetes.io/hostname",
        "topology.kubernetes.io/zone", "rack"}},
      {"podLabels", {"{<90 appLabel><50 tierLabel><50 hashLabel>}"}},
      {"appLabel", {"app: <app>"}},
      {"tierLabel", {"tier: front", "tier: back", "tier: ''", "tier: Front"}},
      {"hashLabel", {"pod-template-hash: h1", "pod-template-hash: h2"}},
      {"selector",
       {"{matchLabels: {<appLabel>}}", "{matchLabels: {<appLabel>}}",
        "{matchLabels: {<appLabel>, <tierLabel>}}",
        "{matchExpressions: [<podTest>]}",
        "{matchExpressions: [<podTest>, <podTest>]}",
        "{matchLabels: {<tierLabel>}, matchExpressions: [<podTest>]}", "{}"}},
      {"podTest",
       {"{key: app, operator: In, values: [<app>, <app>]}",
        "{key: app, operator: NotIn, values: [<app>]}",
        "{key: tier, operator: NotIn, values: [front, '']}",
        "{key: tier, operator: Exists}",
        "{key: tier, operator: DoesNotExist}"}},
      {"labelSelector", {"labelSelector: <selector>"}},
      {"scope",
       {"namespaces: [<ns>, <ns>]", "namespaceSelector: <nsSelector>",
        "namespaces: [<ns>], namespaceSelector: <nsSelector>"}},
      {"nsSelector",
       {"{}", "{matchLabels: {<team>}}",
        "{matchExpressions: [{key: team, operator: NotIn, values: [a]}]}",
        "{matchExpressions: [{key: team, operator: DoesNotExist}]}"}},
      {"team", {"team: a", "team: b"}},
      {"term", {"{topologyKey: <key>, <95 labelSelector><35 scope>}"}},
      {"nodeTerm",
       {"{matchExpressions: [<nodeTest>]}", "{matchExpressions: [<nodeTest>]}",
        "{matchExpressions: [<nodeTest>, <nodeTest>]}",
        "{matchFields: [<nameTest>]}",
        "{matchExpressions: [<nodeTest>], matchFields: [<nameTest>]}", "{}"}},
      {"requiredNodeTerm",
       {"<nodeTerm>", "<nodeTerm>", "<nodeTerm>", "<nodeTerm>",
        "{matchFields: [<nameTest>, <nameTest>]}",
        "{matchExpressions: [{key: cores, operator: Gt, values: ['-1']}]}",
        "{matchExpressions: [{key: cores, operator: Lt, values: [many]}]}"}},
      {"nodeTest",
       {"{key: disk, operator: In, values: [ssd, hdd]}",
        "{key: disk, operator: NotIn, values: [hdd]}",
        "{key: rack, operator: Exists}", "{key: disk, operator: DoesNotExist}",
        "{key: cores, operator: Gt, values: ['08']}",
        "{key: cores, operator: Lt, values: ['32']}"}},
      {"nameTest",
       {"{key: metadata.name, operator: In, values: [<node>]}",
        "{key: metadata.name, operator: NotIn, values: [<node>]}"}},
  };
}

Grammar Nodes() {
  return {
      {"Node",
       {"{metadata: {name: <node>, labels: {<85 zone><75 rack><70 disk>"
        "<70 cores><50 driver><20 region>}, annotations: {<8 requireAny>}}, "
        "spec: {<8 cordon><50 provider>taints: [<25 taint><10 taint>]}, "
        "status: {allocatable: {<95 cpuRoom><95 memoryRoom><podRoom>, "
        "<40 gpuRoom><60 diskRoom>}, nodeInfo: {<90 kubelet><90 kernel>"
        "<90 runtime>}, images: [<40 bigImage><40 smallImage>]}}"}},
      {"zone",
       {"topology.kubernetes.io/zone: a", "topology.kubernetes.io/zone: b",
        "topology.kubernetes.io/zone: c"}},
      {"region",
       {"topology.kubernetes.io/region: north",
        "failure-domain.beta.kubernetes.io/region: north",
        "io.rancher.host.zone: b"}},
      {"rack", {"rack: r1", "rack: r2", "rack: r3", "rack: r4", "rack: ''"}},
      {"disk", {"disk: ssd", "disk: hdd", "disk: SSD"}},
      {"cores", {"cores: '8'", "cores: '016'", "cores: '64'", "cores: many"}},
      {"driver", {"driver: '5.15'", "driver: v6.1.2-rc1", "driver: latest"}},
      {"requireAny",
       {"io.rancher.scheduler.require_any: 'app=<app>, TIER'",
        "io.rancher.scheduler.require_any: 'io.rancher.stack.name=<ns>'"}},
      {"cordon", {"unschedulable: true"}},
      {"provider", {"providerID: 'aws:///a/i-1'", "providerID: 'gce://p/z/n'"}},
      {"taint", {"{key: <taintKey>, value: <taintValue>, effect: <effect>}"}},
      {"taintKey", {"gpu", "spot"}},
      {"taintValue", {"a", "''"}},
      {"effect",
       {"NoSchedule", "NoExecute", "PreferNoSchedule", "PreferNoSchedule"}},
      {"cpuRoom", {"cpu: 4", "cpu: 7900m", "cpu: 16", "cpu: 32"}},
      {"memoryRoom", {"memory: 8Gi", "memory: 30G", "memory: 64Gi"}},
      {"podRoom", {"pods: 3", "pods: 110", "pods: 110", "pods: 110"}},
      {"gpuRoom", {"example.com/gpu: <small>", "hugepages-2Mi: 1Gi"}},
      {"diskRoom", {"ephemeral-storage: 20Gi"}},
      {"kubelet",
       {"kubeletVersion: v1.33.4-eks-db838b0", "kubeletVersion: v1.34.0",
        "kubeletVersion: v1.9.11"}},
      {"kernel",
       {"kernelVersion: 5.15.0-91-generic", "kernelVersion: 6.1.0-37-amd64"}},
      {"runtime",
       {"containerRuntimeVersion: 'containerd://1.33.2'",
        "containerRuntimeVersion: 'docker://20.10.7'"}},
      {"bigImage",
       {"{names: ['db:1', 'images.test:5000/web:latest'], "
        "sizeBytes: 900000000}"}},
      {"smallImage", {"{names: ['cache:latest'], sizeBytes: 210000000}"}},
  };
}

Grammar Pods() {
  const std::string required = "requiredDuringSchedulingIgnoredDuringExecution";
  const std::string preferred =
      "preferredDuringSchedulingIgnoredDuringExecution";
  return {
      {"Pod",
       {"{metadata: {name: <podName>, namespace: <ns>, labels: <podLabels>, "
        "<80 created>ownerReferences: [<60 owner>], annotations: {"
        "<22 cattle><28 rules><10 serviceName><3 mirror>}}, "
        "spec: {priority: <small>, "
        "containers: [{name: a, <container>}, <25 second>], "
        "initContainers: [<12 init><12 sidecar><6 lateInit>], "
        "tolerations: [<50 toleration><25 toleration>], volumes: [<12 "
        "volume>], "
        "topologySpreadConstraints: [<20 spreadByZone><12 spreadByHost>"
        "<10 spreadByRack>], <8 nodeSelector><8 overhead><12 podLevel>"
        "affinity: {nodeAffinity: {<15 requiredNodes><25 preferredNodes>}, "
        "podAffinity: {<12 requiredPods><25 preferredPods>}, "
        "podAntiAffinity: {<12 requiredPods><25 preferredPods>}}}}"}},
      {"podName", {"p<digit>", "q<digit>"}},
      {"created",
       {"creationTimestamp: '2023-11-14T22:13:20Z'",
        "creationTimestamp: '2023-11-14T22:00:00Z'"}},
      {"owner", {"{<ownerKind>, controller: true}"}},
      {"ownerKind",
       {"apiVersion: apps/v1, kind: ReplicaSet, name: <app>-h1",
        "apiVersion: apps/v1, kind: StatefulSet, name: <app>",
        "apiVersion: apps/v1, kind: DaemonSet, name: <app>",
        "apiVersion: v1, kind: ReplicationController, name: <app>"}},
      {"container", {"image: <image>, ports: [<12 port>], <resources>"}},
      {"second", {"{name: b, <container>}"}},
      {"init", {"{name: c, <container>}"}},
      {"sidecar", {"{name: d, restartPolicy: Always, <container>}"}},
      {"lateInit", {"{name: e, <container>}"}},
      {"image", {"'db:1'", "'images.test:5000/web'", "cache", "'other:2'"}},
      {"port", {"{containerPort: 80, hostPort: <hostPort>, <40 portDetail>}"}},
      {"hostPort", {"0", "80", "80", "443"}},
      {"portDetail",
       {"protocol: UDP", "protocol: TCP", "hostIP: 192.0.2.<small>",
        "hostIP: 0.0.0.0", "hostIP: '::'"}},
      {"resources",
       {"resources: {requests: {<70 cpu><70 memory><8 extended>}}"}},
      {"cpu", {"cpu: 0", "cpu: 100500u", "cpu: 500m", "cpu: 1", "cpu: 5"}},
      {"memory", {"memory: 0", "memory: 129e6", "memory: 1Gi", "memory: 3G"}},
      {"extended",
       {"example.com/gpu: 1", "ephemeral-storage: 12Gi", "hugepages-2Mi: 1Gi"}},
      {"overhead", {"overhead: {<70 cpu><70 memory>}"}},
      {"podLevel", {"resources: {requests: {<70 cpu><70 memory>}}"}},
      {"resize",
       {"{containerStatuses: [{name: a, <80 resources>"
        "allocatedResources: {<70 cpu><70 memory>}}], "
        "initContainerStatuses: [{name: c, <resources>}, "
        "{name: d, <resources>}], <40 podLevel>allocatedResources: {<30 cpu>}, "
        "conditions: [<50 resizePending>]}"}},
      {"resizePending",
       {"{type: PodResizePending, status: 'True', reason: Infeasible}",
        "{type: PodResizePending, status: 'True', reason: Deferred}"}},
      {"toleration",
       {"{operator: Exists}", "{key: <taintKey>, operator: Exists}",
        "{key: <taintKey>, value: <taintValue>}",
        "{operator: Exists, effect: <effect>}",
        "{key: <taintKey>, operator: Equal, value: a, effect: <effect>}",
        "{key: node.kubernetes.io/unschedulable, operator: Exists}"}},
      {"volume", {"{name: v, persistentVolumeClaim: {claimName: c<small>}}"}},
      {"nodeSelector", {"nodeSelector: {<disk>}", "nodeSelector: {<zone>}"}},
      {"requiredNodes",
       {required +
        ": {nodeSelectorTerms: [<95 requiredNodeTerm><40 nodeTerm>]}"}},
      {"preferredNodes", {preferred + ": [<likedNodes>, <50 likedNodes>]"}},
      {"likedNodes", {"{weight: <weight>, preference: <nodeTerm>}"}},
      {"requiredPods", {required + ": [<term>, <25 term>]"}},
      {"preferredPods", {preferred + ": [<likedPods>, <40 likedPods>]"}},
      {"likedPods", {"{weight: <weight>, podAffinityTerm: <term>}"}},
      {"weight", {"1", "29", "71", "100"}},
      {"spreadByZone",
       {"{topologyKey: topology.kubernetes.io/zone, <action>}"}},
      {"spreadByHost", {"{topologyKey: kubernetes.io/hostname, <action>}"}},
      {"spreadByRack", {"{topologyKey: rack, <action>}"}},
      {"action",
       {"whenUnsatisfiable: DoNotSchedule, <25 minDomains><95 labelSelector>"
        "<spread>",
        "whenUnsatisfiable: ScheduleAnyway, <95 labelSelector><spread>"}},
      {"spread",
       {"<25 affinityPolicy><25 taintsPolicy><20 labelKeys>maxSkew: <small>"}},
      {"minDomains", {"minDomains: 2", "minDomains: 4"}},
      {"affinityPolicy",
       {"nodeAffinityPolicy: Ignore", "nodeAffinityPolicy: Honor"}},
      {"taintsPolicy", {"nodeTaintsPolicy: Ignore", "nodeTaintsPolicy: Honor"}},
      {"labelKeys", {"matchLabelKeys: [pod-template-hash, absent]"}},
  };
}

Grammar OwnRules() {
  const std::string cattle = "io.rancher.scheduler.affinity/";
  return {
      {"cattle",
       {"<hostRule>", "<labelRule>", "<labelRule>", "<nameRule>",
        "<hostRule>, <labelRule>", "<labelRule>, <nameRule>", "<oddRule>"}},
      {"oddRule",
       {cattle + "host_label_maybe: disk=ssd", cattle + "host_label: '=ssd'",
        "io.rancher.scheduler.global: 'true', <hostRule>, <labelRule>"}},
      {"suffix", {"", "_ne", "_soft", "_soft_ne"}},
      {"hostRule",
       {cattle + "host_label<suffix>: '<hostItem>'",
        cattle + "host_label<suffix>: 'cores=64 , <hostItem>'"}},
      {"hostItem",
       {"disk=ssd", "DISK=Hdd", "rack", "io.rancher.host.zone=a",
        "io.rancher.host.region=north", "io.rancher.host.provider=aws",
        "io.rancher.host.linux_kernel_version=5.15",
        "io.rancher.host.docker_version"}},
      {"labelRule",
       {cattle + "container_label<suffix>: '<labelItem>'",
        cattle + "container_label<suffix>: 'pod-template-hash,<labelItem>'"}},
      {"labelItem",
       {"app=<app>", "Tier=FRONT", "tier",
        "io.rancher.stack.name=${stack_name}",
        "io.rancher.stack_service.name=<app>",
        "io.rancher.stack_service.name=$${stack_name}/<app>",
        "io.rancher.stack_service.name=<ns>/<app>"}},
      {"nameRule",
       {cattle + "container<suffix>: <podName>",
        cattle + "container<suffix>: 'P<digit>, <ns>/q<digit>'"}},
      {"serviceName", {"io.rancher.stack_service.name: <app>"}},
      {"mirror", {"kubernetes.io/config.mirror: hash"}},
      {"rules",
       {"lodestone.scheduling/rules: \"{<30 strict><3 misspelt>"
        "maxPerDomain: [<35 most><10 most>], nodeVersions: [<30 version>], "
        "podAffinity: [<30 near><15 near>], "
        "topologySpread: [<30 even><10 even>]}\""}},
      {"strict", {"strictPreferences: true"}},
      {"misspelt", {"maxPerDomian: []"}},
      {"relax", {"relaxAfter: 90s", "relaxAfter: 5m", "relaxAfter: 1h"}},
      {"most",
       {"{maxPods: <small>, topologyKey: <key>, <labelSelector>, <35 scope>"
        "<40 relax>}"}},
      {"near", {"{topologyKey: <key>, <labelSelector>, <35 scope><40 relax>}"}},
      {"even",
       {"{topologyKey: <key>, <labelSelector>, <25 minDomains><40 relax>"
        "<spread>}"}},
      {"version", {"{<subject>, operator: Semver<comparison>, <40 relax>}"}},
      {"comparison", {"Gt", "Ge", "Eq", "Le", "Lt"}},
      {"subject",
       {"field: kubeletVersion, value: '1.33'",
        "field: kubeletVersion, value: v1.33.4",
        "field: kernelVersion, value: '5.15'",
        "field: containerRuntimeVersion, value: '20'",
        "key: driver, value: 5.15.0"}},
  };
}

Grammar OtherKinds() {
  return {
      {"Namespace", {"{metadata: {name: <ns>, labels: {<70 team>}}}"}},
      {"Service",
       {"{metadata: {name: s<small>, namespace: <ns>}, "
        "spec: {selector: {<70 appLabel><30 tierLabel>}}}"}},
      // Its selector agrees with those of the Services that select its pods.
      {"ReplicationController",
       {"{metadata: {name: <app>, namespace: <ns>}, "
        "spec: {selector: {<hashLabel>}}}"}},
      {"ReplicaSet",
       {"{metadata: {name: <app>-h1, namespace: <ns>}, "
        "spec: {selector: <selector>}}"}},
      {"StatefulSet",
       {"{metadata: {name: <app>, namespace: <ns>}, "
        "spec: {selector: <selector>}}"}},
      {"PersistentVolumeClaim",
       {"{metadata: {name: c<small>, namespace: <ns>, annotations: "
        "{pv.kubernetes.io/bind-completed: 'yes'}}, "
        "spec: {volumeName: v<small>}}",
        "{metadata: {name: c<small>, namespace: <ns>}, "
        "spec: {storageClassName: class<small>}}"}},
      {"PersistentVolume",
       {"{metadata: {name: v<small>}, spec: {<80 volumeAffinity>}}"}},
      {"volumeAffinity",
       {"nodeAffinity: {required: {nodeSelectorTerms: "
        "[{matchExpressions: [<nodeTest>]}]}}"}},
      {"StorageClass",
       {"{metadata: {name: class<small>}, volumeBindingMode: Immediate}",
        "{metadata: {name: class<small>}, "
        "volumeBindingMode: WaitForFirstConsumer}"}},
  };
}

const Grammar& WholeGrammar() {
  static const Grammar& whole = *new Grammar([] {
    Grammar grammar = Selectors();
    for (const auto& part : {Nodes(), Pods(), OwnRules(), OtherKinds()}) {
      grammar.insert(part.begin(), part.end());
    }
    return grammar;
  }());
  return whole;
}

}  // namespace

std::string Generator::Object(Kind kind) {
  return Expand(absl::StrCat("<", InfoOf(kind).name, ">"));
}

std::string Generator::ResizeStatus() { return Expand("<resize>"); }
std::string Generator::NodeName() { return Expand("<node>"); }
std::string Generator::PodLabels() { return Expand("{labels: <podLabels>}"); }

std::string Generator::Expand(const std::string& pattern) {
  std::string text;
  size_t done = 0;
  for (size_t open = pattern.find('<'); open != std::string::npos;
       open = pattern.find('<', done)) {
    text += pattern.substr(done, open - done);
    done = pattern.find('>', open) + 1;
    const std::string slot = pattern.substr(open + 1, done - open - 2);
    const size_t space = slot.find(' ');
    const bool optional = space != std::string::npos;
    if (optional && !Chance(std::stoi(slot))) continue;
    const auto& choices = WholeGrammar().at(slot.substr(space + 1));
    text += Expand(choices[Below(static_cast<int>(choices.size()))]);
    if (optional) text += ", ";
  }
  return text + pattern.substr(done);
}

}  // namespace lodestone
