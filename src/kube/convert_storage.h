// Converts claims, volumes, drivers and devices. The identity of each object is
// set beforehand.

#ifndef LODESTONE_KUBE_CONVERT_STORAGE_H_
#define LODESTONE_KUBE_CONVERT_STORAGE_H_

#include "k8s/cluster.pb.h"
#include "k8s/csi.pb.h"
#include "k8s/pod.pb.h"
#include "model/pod_claims.h"
#include "model/storage.h"

namespace lodestone {

void Read(const k8s::PersistentVolumeClaim& from, Claim& to);
void Read(const k8s::PersistentVolume& from, Volume& to);
void Read(const k8s::StorageClass& from, StorageClass& to);
void Read(const k8s::CSINode& from, CsiNode& to);
void Read(const k8s::CSIDriver& from, CsiDriver& to);
void Read(const k8s::CSIStorageCapacity& from, StorageCapacity& to);
void Read(const k8s::VolumeAttachment& from, VolumeAttachment& to);

// Adds the pod's claims and inline disks.
void ReadVolumes(const k8s::Pod& from, PodClaims& to);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_CONVERT_STORAGE_H_
