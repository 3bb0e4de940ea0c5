#include "kube/convert_storage.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/quantity.h"
#include "base/symbol.h"
#include "k8s/cluster.pb.h"
#include "k8s/csi.pb.h"
#include "kube/convert_parts.h"
#include "model/labels.h"
#include "model/pod_claims.h"
#include "model/selector.h"
#include "model/storage.h"

namespace lodestone {
namespace {

constexpr absl::string_view kAwsDriver = "ebs.csi.aws.com";
constexpr absl::string_view kGceDriver = "pd.csi.storage.gke.io";
constexpr absl::string_view kAzureDriver = "disk.csi.azure.com";
constexpr absl::string_view kCinderDriver = "cinder.csi.openstack.org";
constexpr absl::string_view kPortworxDriver = "pxd.portworx.com";

// Kubernetes' own disk plugins have each migrated to a CSI driver.
absl::string_view DriverOf(absl::string_view provisioner) {
  if (provisioner == "kubernetes.io/aws-ebs") return kAwsDriver;
  if (provisioner == "kubernetes.io/gce-pd") return kGceDriver;
  if (provisioner == "kubernetes.io/azure-disk") return kAzureDriver;
  if (provisioner == "kubernetes.io/cinder") return kCinderDriver;
  if (provisioner == "kubernetes.io/portworx-volume") return kPortworxDriver;
  return provisioner;
}

// `source` is a pod's or a PersistentVolume's.
template <typename Source>
VolumeHandle MigratedHandle(const Source& source) {
  if (source.has_awselasticblockstore()) {
    // It may be written "aws://ZONE/ID".
    const std::string& id = source.awselasticblockstore().volumeid();
    return {Symbol(kAwsDriver), id.substr(id.rfind('/') + 1)};
  }
  if (source.has_gcepersistentdisk())
    return {Symbol(kGceDriver), source.gcepersistentdisk().pdname()};
  if (source.has_azuredisk())
    return {Symbol(kAzureDriver), source.azuredisk().diskuri()};
  if (source.has_cinder())
    return {Symbol(kCinderDriver), source.cinder().volumeid()};
  if (source.has_portworxvolume())
    return {Symbol(kPortworxDriver), source.portworxvolume().volumeid()};
  return {};
}

InlineDisk ToInlineDisk(const k8s::VolumeSource& source) {
  InlineDisk disk{.handle = MigratedHandle(source)};
  if (source.has_awselasticblockstore()) {
    disk.name = Symbol("awsElasticBlockStore " +
                       source.awselasticblockstore().volumeid());
  } else if (source.has_gcepersistentdisk()) {
    disk.name = Symbol("gcePersistentDisk " + disk.handle.id);
    disk.read_only = source.gcepersistentdisk().readonly();
  } else if (source.has_iscsi()) {
    disk.name = Symbol("iscsi " + source.iscsi().iqn());
    disk.read_only = source.iscsi().readonly();
  } else if (source.has_rbd()) {
    const k8s::RBDVolumeSource& rbd = source.rbd();
    disk.name = Symbol(absl::StrCat(
        "rbd ", rbd.pool().empty() ? "rbd" : rbd.pool(), "/", rbd.image()));
    disk.read_only = rbd.readonly();
    for (const std::string& monitor : rbd.monitors())
      disk.monitors.emplace_back(monitor);
  }
  return disk;
}

int64_t BytesOf(const k8s::Quantity& quantity) {
  return ToUnits(ParseQuantity(quantity.string()).value_or(0));
}

// `object` is a claim or a volume.
template <typename Message>
VolumeShape ToShape(const Message& object, const QuantityMap& amounts) {
  const auto& spec = object.spec();
  const auto& annotations = object.metadata().annotations();
  const auto beta = annotations.find(std::string(kStorageClassAnnotation));
  const auto storage = amounts.find("storage");
  VolumeShape shape{
      .storage_class = Symbol(
          beta == annotations.end() ? spec.storageclassname() : beta->second),
      .attributes_class = Symbol(spec.volumeattributesclassname()),
      .bytes = storage == amounts.end() ? 0 : BytesOf(storage->second),
      .block = spec.volumemode() == "Block"};
  for (size_t i = 0; i < kAccessModes.size(); ++i) {
    if (std::ranges::count(spec.accessmodes(), kAccessModes[i]) > 0)
      shape.access_modes |= 1 << i;
  }
  return shape;
}

}  // namespace

void Read(const k8s::PersistentVolumeClaim& from, Claim& to) {
  const k8s::ObjectMeta& metadata = from.metadata();
  to.shape = ToShape(from, from.spec().resources().requests());
  if (from.spec().has_selector())
    to.selector =
        ToSelector(&from.spec().selector()).value_or(LabelSelector::Nothing());
  to.volume = from.spec().volumename();
  if (to.volume.empty()) to.resource_version = metadata.resourceversion();
  to.selected_node = Symbol(FindAnnotation(metadata, kSelectedNodeAnnotation));
  to.lost = from.status().phase() == "Lost";
  to.terminating = metadata.has_deletiontimestamp();
  // Without a status it was written by hand, or saved with little else.
  const bool stored = from.has_status();
  to.bound = !to.volume.empty() &&
             (!stored || metadata.annotations().contains(
                             std::string(kBindCompletedAnnotation)));
  if (const k8s::OwnerReference* owner = ControllerOf(metadata);
      owner || stored)
    to.owner_uid = owner ? owner->uid() : "";
}

void Read(const k8s::PersistentVolume& from, Volume& to) {
  const k8s::PersistentVolumeSpec& spec = from.spec();
  to.labels = Labels::From(from.metadata().labels());
  to.shape = ToShape(from, spec.capacity());
  if (spec.nodeaffinity().has_required()) {
    std::vector<NodeTerm> terms = ToNodeTerms(spec.nodeaffinity().required());
    // A volume's affinity sees only the labels of a node.
    for (NodeTerm& term : terms) term.names.clear();
    to.affinity = NodeAffinity::Of(std::move(terms));
  }
  const k8s::PersistentVolumeSource& source = spec.persistentvolumesource();
  to.csi = source.has_csi();
  to.handle = to.csi ? VolumeHandle{Symbol(source.csi().driver()),
                                    source.csi().volumehandle()}
                     : MigratedHandle(source);
  if (spec.has_claimref())
    to.claim_ref = {Symbol(spec.claimref().namespace_()),
                    Symbol(spec.claimref().name()), spec.claimref().uid()};
  if (spec.claimref().uid().empty())
    to.resource_version = from.metadata().resourceversion();
  const std::string& phase = from.status().phase();
  if (!phase.empty() && phase != "Available")
    to.phase = phase == "Bound"      ? Volume::Phase::kBound
               : phase == "Released" ? Volume::Phase::kReleased
                                     : Volume::Phase::kOther;
  to.terminating = from.metadata().has_deletiontimestamp();
}

void Read(const k8s::StorageClass& from, StorageClass& to) {
  const k8s::ObjectMeta& metadata = from.metadata();
  to.provisioner = Symbol(from.provisioner());
  to.driver = Symbol(DriverOf(from.provisioner()));
  to.binds_late = from.volumebindingmode() == "WaitForFirstConsumer";
  to.is_default =
      FindAnnotation(metadata, "storageclass.kubernetes.io/is-default-class") ==
          "true" ||
      FindAnnotation(metadata,
                     "storageclass.beta.kubernetes.io/is-default-class") ==
          "true";
  to.created = metadata.creationtimestamp().seconds();
  if (from.allowedtopologies().empty()) return;
  k8s::NodeSelector allowed;
  for (const k8s::TopologySelectorTerm& topology : from.allowedtopologies()) {
    k8s::NodeSelectorTerm& term = *allowed.add_nodeselectorterms();
    for (const auto& expression : topology.matchlabelexpressions()) {
      k8s::LabelSelectorRequirement& requirement = *term.add_matchexpressions();
      requirement.set_key(expression.key());
      requirement.set_operator_("In");
      *requirement.mutable_values() = expression.values();
    }
  }
  to.allowed_topologies = NodeAffinity::Of(ToNodeTerms(allowed));
}

void Read(const k8s::CSINode& from, CsiNode& to) {
  for (const k8s::CSINodeDriver& driver : from.spec().drivers()) {
    CsiNode::Driver& read = to.drivers.emplace_back();
    read.name = Symbol(driver.name());
    for (const std::string& key : driver.topologykeys())
      read.topology_keys.emplace_back(key);
    if (driver.allocatable().has_count())
      read.max_volumes = driver.allocatable().count();
  }
}

void Read(const k8s::CSIDriver& from, CsiDriver& to) {
  to.publishes_capacity = from.spec().storagecapacity();
  to.must_be_installed = from.spec().preventpodschedulingifmissing();
}

void Read(const k8s::CSIStorageCapacity& from, StorageCapacity& to) {
  to.storage_class = Symbol(from.storageclassname());
  to.nodes =
      ToSelector(from.has_nodetopology() ? &from.nodetopology() : nullptr)
          .value_or(LabelSelector::Nothing());
  if (from.has_capacity()) to.free_bytes = BytesOf(from.capacity());
  to.max_bytes = from.has_maximumvolumesize()
                     ? BytesOf(from.maximumvolumesize())
                     : to.free_bytes.value_or(-1);
}

void Read(const k8s::VolumeAttachment& from, VolumeAttachment& to) {
  to.node = Symbol(from.spec().nodename());
  to.attacher = Symbol(from.spec().attacher());
  to.volume = from.spec().source().persistentvolumename();
}

void ReadVolumes(const k8s::Pod& from, PodClaims& to) {
  for (const k8s::Volume& volume : from.spec().volumes()) {
    const k8s::VolumeSource& source = volume.volumesource();
    if (source.has_persistentvolumeclaim()) {
      to.mounts.push_back({Symbol(source.persistentvolumeclaim().claimname())});
    } else if (source.has_ephemeral()) {
      to.mounts.push_back({.claim = Symbol(absl::StrCat(from.metadata().name(),
                                                        "-", volume.name())),
                           .ephemeral = true});
    } else if (InlineDisk disk = ToInlineDisk(source); disk != InlineDisk()) {
      to.disks.push_back(std::move(disk));
    }
  }
}

}  // namespace lodestone
