#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "insight/insight.h"
#include "insight/simulate/manifest_set.h"
#include "tests/support/objects.h"

namespace lodestone {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// The pods are labelled app=web. `spec` is the rest of the workload's.
std::string Manifest(absl::string_view kind, absl::string_view spec,
                     absl::string_view pod = "", absl::string_view cpu = "1") {
  return absl::StrCat(
      "---\n{apiVersion: apps/v1, kind: ", kind,
      ", metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}, "
      "template: {metadata: {labels: {app: web}}, spec: {containers: [{name: "
      "main, image: app, resources: {requests: {",
      cpu.empty() ? "" : "cpu: ", cpu, "}}}], ", pod, "}}, ", spec, "}}\n");
}

// Two nodes of four CPUs each.
class WorkloadsTest : public ::testing::Test {
 protected:
  WorkloadsTest() {
    for (const char* name : {"n1", "n2"})
      index_.Upsert(MakeNode({.name = name}));
  }

  void Add(Kind kind, absl::string_view fields) {
    index_.Upsert(MakeObject(kind, fields));
  }

  // Pods of an earlier template of the Deployment, on alternate nodes.
  void AddOldPods(int count, const std::string& spec) {
    for (int i = 0; i < count; ++i) {
      index_.Upsert(
          MakePod({.name = absl::StrCat("old-", i),
                   .node = i % 2 == 0 ? "n1" : "n2",
                   .labels = "app: web, pod-template-hash: old",
                   .metadata = "ownerReferences: [{apiVersion: apps/v1, kind: "
                               "ReplicaSet, name: web-old, controller: true}]",
                   .spec = spec}));
    }
  }

  v1::SimulateResponse Apply(absl::string_view text) {
    ManifestSet set;
    EXPECT_EQ(set.Read(text, "test"), absl::OkStatus());
    v1::SimulateRequest request;
    request.mutable_workloads()->Add(set.workloads.begin(),
                                     set.workloads.end());
    request.mutable_objects()->Add(set.objects.begin(), set.objects.end());
    View view(index_, options_);
    return Simulate(view, request).value();
  }

  v1::SimulateResponse::Result Result(absl::string_view text) {
    return Apply(text).results(0);
  }

  v1::ExplainResponse Explain(const PodYaml& pod) {
    index_.Upsert(MakePod(pod));
    v1::ExplainRequest request;
    request.set_pod_name(pod.name);
    View view(index_, options_);
    return ExplainPod(view, request).value();
  }

  Index index_;
  EngineOptions options_;
};

TEST_F(WorkloadsTest,
       ARolloutThatCannotSurgeSticksAndTheSettingThatEndsItIsGiven) {
  const std::string apart = RequiredAntiAffinity("app: web", kHostname);
  AddOldPods(2, apart);
  const auto stuck = Result(Manifest("Deployment", "replicas: 2", apart));
  EXPECT_EQ(stuck.outcome(), "fits nowhere");
  EXPECT_EQ(stuck.old_count(), 2);
  EXPECT_EQ(stuck.rollout_fix(), "set maxUnavailable to 1");
  for (const char* strategy :
       {"{rollingUpdate: {maxUnavailable: 1}}", "{type: Recreate}"}) {
    EXPECT_EQ(Result(Manifest("Deployment",
                              absl::StrCat("replicas: 2, strategy: ", strategy),
                              apart))
                  .outcome(),
              "fits");
  }
}

TEST_F(WorkloadsTest,
       AManifestWithNoReplicasKeepsTheLiveCountOrTheAutoscalersMinimum) {
  AddOldPods(6, Requesting("cpu: 100m"));
  EXPECT_EQ(Result(Manifest("Deployment", "")).placements_size(), 6);
  Add(Kind::kHorizontalPodAutoscaler,
      "metadata: {name: web}, spec: {minReplicas: 9, scaleTargetRef: {kind: "
      "Deployment, name: web}}");
  const auto result = Result(Manifest("Deployment", ""));
  EXPECT_EQ(result.placements_size(), 9);
  EXPECT_EQ(result.outcome(), "fits nowhere");
}

TEST_F(WorkloadsTest, ADeploymentScalesItsOldTemplateBeforeItRollsOutTheNew) {
  Add(Kind::kDeployment,
      absl::StrCat("metadata: {name: web}, spec: {replicas: 1, selector: "
                   "{matchLabels: {app: web}}, template: {metadata: {labels: "
                   "{app: web}}, spec: {containers: [{name: main, image: old, "
                   "resources: {requests: {cpu: 4}}}]}}}"));
  AddOldPods(1, Requesting("cpu: 4"));
  const auto result = Result(Manifest("Deployment", "replicas: 2"));
  EXPECT_EQ(result.placed_count(), 0);
  EXPECT_EQ(result.old_count(), 2);
}

TEST_F(WorkloadsTest, ReplicasUseUpVolumesAndClaimsGetTheDefaultClass) {
  Add(Kind::kStorageClass,
      "metadata: {name: local, annotations: "
      "{storageclass.kubernetes.io/is-default-class: 'true'}}, provisioner: "
      "kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer");
  for (const char* name : {"one", "two"})
    Add(Kind::kPersistentVolume,
        absl::StrCat(
            "metadata: {name: ", name,
            "}, spec: {storageClassName: local, capacity: {storage: 1Gi}, "
            "accessModes: [ReadWriteOnce]}, status: {phase: Available}"));
  const auto result =
      Result(Manifest("StatefulSet",
                      "replicas: 3, volumeClaimTemplates: [{metadata: {name: "
                      "data}, spec: {accessModes: [ReadWriteOnce], resources: "
                      "{requests: {storage: 1Gi}}}}]"));
  EXPECT_EQ(result.placed_count(), 2);
  EXPECT_EQ(result.why_not().causes(0).rule(), "VolumeBinding");
}

TEST_F(WorkloadsTest, AQuotaInTheSameFileStopsTheReplicaThatWouldExceedIt) {
  const auto result = Result(
      "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: "
      "{hard: {requests.cpu: 2}}}\n" +
      Manifest("Deployment", "replicas: 3"));
  EXPECT_EQ(result.outcome(), "blocked");
  EXPECT_EQ(result.placed_count(), 2);
  EXPECT_THAT(result.why_not().obstacles(),
              ElementsAre(HasSubstr("ResourceQuota team")));
}

TEST_F(WorkloadsTest, ALimitRangeGivesRequestsAndIsNamed) {
  Add(Kind::kLimitRange,
      "metadata: {name: big}, spec: {limits: [{type: Container, "
      "defaultRequest: {cpu: 3}}]}");
  const auto result = Result(Manifest("Deployment", "replicas: 3", "", ""));
  EXPECT_EQ(result.placed_count(), 2);
  EXPECT_THAT(result.notes(), Contains(HasSubstr("LimitRange big")));
}

TEST_F(WorkloadsTest, AMissingObjectBlocksThePodUnlessItsKindCouldNotBeRead) {
  for (const auto& [kind, field] :
       {std::pair(Kind::kServiceAccount, "serviceAccountName: x"),
        std::pair(Kind::kPriorityClass, "priorityClassName: x"),
        std::pair(Kind::kRuntimeClass, "runtimeClassName: x")}) {
    KindSet unlisted;
    index_.SetUnlisted(unlisted);
    EXPECT_THAT(Result(Manifest("Deployment", "", field)).why_not().obstacles(),
                ElementsAre(HasSubstr(
                    absl::StrCat(InfoOf(kind).name, " x does not exist"))));
    unlisted[kind] = true;
    index_.SetUnlisted(unlisted);
    const auto result = Result(Manifest("Deployment", "", field));
    EXPECT_EQ(result.outcome(), "not judged");
    EXPECT_THAT(result.not_judged(),
                ElementsAre(HasSubstr(std::string(InfoOf(kind).resource))));
  }
}

TEST_F(WorkloadsTest, APreemptedPodIsNamedAndItsReplacementIsPlaced) {
  Add(Kind::kPriorityClass, "metadata: {name: high}, value: 9");
  for (const char* node : {"n1", "n2"}) {
    index_.Upsert(
        MakePod({.name = absl::StrCat("on-", node),
                 .node = node,
                 .metadata = "ownerReferences: [{apiVersion: apps/v1, kind: "
                             "ReplicaSet, name: low, controller: true}]",
                 .spec = Requesting("cpu: 2")}));
  }
  const auto answer = Apply(Manifest(
      "Deployment", "",
      "priorityClassName: high, nodeSelector: {kubernetes.io/hostname: n1}",
      "3"));
  EXPECT_EQ(answer.results(0).outcome(), "fits by preemption");
  EXPECT_THAT(answer.results(0).placements(0).victims(),
              ElementsAre("default/on-n1"));
  EXPECT_EQ(answer.evictions(0).new_node_name(), "n2");
}

TEST_F(WorkloadsTest, APodFitsOnceItsRuleRelaxes) {
  const auto result = Result(absl::StrCat(
      "{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: "
      "{parallelism: 3, template: {metadata: {labels: {app: j}, annotations: {",
      RulesAnnotation(
          "maxPerDomain: [{topologyKey: kubernetes.io/hostname, maxPods: 1, "
          "labelSelector: {matchLabels: {app: j}}, relaxAfter: 5m}]"),
      "}}, spec: {restartPolicy: Never, containers: [{name: c, image: "
      "i}]}}}}"));
  EXPECT_EQ(result.outcome(), "fits later");
  EXPECT_EQ(result.placements(1).after_seconds(), 0);
  EXPECT_EQ(result.placements(2).after_seconds(), 300);
}

TEST_F(WorkloadsTest, ACustomKindGivesAWorkloadForEachOfItsTemplates) {
  const std::string pod =
      "template: {spec: {containers: [{name: c, image: i, resources: "
      "{requests: {cpu: 2}}}]}}";
  const auto answer = Apply(
      absl::StrCat("{apiVersion: kubeflow.org/v1, kind: PyTorchJob, metadata: "
                   "{name: t}, spec: {pytorchReplicaSpecs: {Master: {",
                   pod, "}, Worker: {replicas: 4, ", pod, "}}}}"));
  ASSERT_EQ(answer.results_size(), 2);
  EXPECT_EQ(answer.results(1).name(), "default/t-worker");
  EXPECT_EQ(answer.results(1).placed_count(), 3);
  EXPECT_EQ(Result(absl::StrCat(
                       "{apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet, "
                       "metadata: {name: s}, spec: {replicatedJobs: [{name: w, "
                       "replicas: 2, template: {spec: {parallelism: 3, ",
                       pod, "}}}]}}"))
                .placements_size(),
            6);
  EXPECT_EQ(Result(absl::StrCat("{apiVersion: example.com/v1, kind: Thing, "
                                "metadata: {name: u}, spec: {",
                                pod, "}}"))
                .outcome(),
            "not judged");
}

TEST_F(WorkloadsTest, ReplicasUseUpDevices) {
  Add(Kind::kDeviceClass, "metadata: {name: gpu}");
  const auto add_slice = [&](absl::string_view pool) {
    Add(Kind::kResourceSlice,
        absl::StrCat("metadata: {name: s}, spec: {driver: d, pool: {", pool,
                     "}, nodeName: n1, devices: [{name: one}, {name: two}]}"));
  };
  Add(Kind::kResourceClaimTemplate,
      "metadata: {name: gpu}, spec: {spec: {devices: {requests: [{name: r, "
      "exactly: "
      "{deviceClassName: gpu}}]}}}");
  const auto outcome = [&](const char* replicas) {
    return Result(Manifest("Deployment", replicas,
                           "resourceClaims: [{name: gpu, "
                           "resourceClaimTemplateName: gpu}]"))
        .outcome();
  };
  add_slice("name: p, resourceSliceCount: 1");
  EXPECT_EQ(outcome("replicas: 2"), "fits");
  EXPECT_EQ(outcome("replicas: 3"), "fits nowhere");
  // The snapshots of 0.2.0 have neither that count nor the attributes.
  add_slice("name: p");
  EXPECT_EQ(outcome("replicas: 2"), "not judged");
  EXPECT_EQ(outcome("replicas: 3"), "fits nowhere");
}

TEST_F(WorkloadsTest, GatesAndASchedulerThatIsNotAtWorkBlockAPod) {
  const std::string old = "creationTimestamp: '2020-01-01T00:00:00Z'";
  EXPECT_THAT(Explain({.spec = "schedulingGates: [{name: wait}]"})
                  .summary()
                  .obstacles(),
              ElementsAre(HasSubstr("wait")));
  EXPECT_THAT(
      Explain({.metadata = old,
               .spec = "schedulerName: nobody",
               .status = "phase: Pending"})
          .summary()
          .obstacles(),
      ElementsAre(HasSubstr("Nothing serves the schedulerName nobody")));
  EXPECT_THAT(Explain({.metadata = old, .status = "phase: Pending"})
                  .summary()
                  .obstacles(),
              ElementsAre(HasSubstr("default-scheduler is down")));
  EXPECT_THAT(Explain({}).summary().obstacles(), IsEmpty());
}

TEST_F(WorkloadsTest, APodThatTheSchedulerTurnedDownIsNotSaidToFit) {
  const auto answer =
      Explain({.status = "conditions: [{type: PodScheduled, status: 'False', "
                         "reason: Unschedulable, message: no room}]"});
  EXPECT_EQ(answer.summary().feasible_count(), 2);
  EXPECT_EQ(answer.outcome(), "not judged");
  EXPECT_EQ(answer.condition().message(), "no room");
}

TEST_F(WorkloadsTest, AFixLowersWhatTheAuthorWroteAndLeavesRoomForTheOverhead) {
  EXPECT_THAT(
      Explain({.spec = "overhead: {cpu: 1}, " + Requesting("cpu: 4")})
          .summary()
          .fixes(0)
          .changes(),
      ElementsAre("lower the cpu request of the container main from 4 to 3"));
  EXPECT_THAT(
      Explain({.spec = "initContainers: [{name: load, resources: {requests: "
                       "{cpu: 7}}}], " +
                       Requesting("cpu: 1")})
          .summary()
          .fixes(0)
          .changes(),
      ElementsAre(
          "lower the cpu request of the init container load from 7 to 4"));
}

}  // namespace
}  // namespace lodestone
