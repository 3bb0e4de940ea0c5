#ifndef LODESTONE_CLIENT_CLAIM_WRITER_H_
#define LODESTONE_CLIENT_CLAIM_WRITER_H_

#include "absl/time/time.h"
#include "client/cluster.h"
#include "client/dispatcher.h"

namespace lodestone {

// Makes the writes in turn, each within `timeout`, until one fails.
//
// A patch makes the API server spell a driver's opaque parameters anew, and it
// then refuses that as a change to an immutable field. Such a claim is read and
// written back in protobuf, which keeps its bytes.
void WriteClaim(Dispatcher& dispatcher, const DeviceClaimWrite& write,
                absl::Duration timeout, Cluster::Done done);

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_CLAIM_WRITER_H_
