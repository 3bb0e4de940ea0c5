#ifndef LODESTONE_CLI_COMMANDS_ELECTION_H_
#define LODESTONE_CLI_COMMANDS_ELECTION_H_

#include <atomic>
#include <memory>

#include "client/api_client.h"
#include "client/lease.h"

namespace lodestone {

// Fills in the namespace, if it is empty, and an identity of this process, and
// stands for the Lease.
std::unique_ptr<Lease> StandFor(LeaseOptions lease, ApiClient& client);

// Whether this replica of the extender is the one that rebalances. Only one
// thread may use it.
class ExtenderElection {
 public:
  // If it `follows`, the Lease is kube-scheduler's, whose calls come to the
  // replica on its own host. Otherwise it stands for the Lease itself. `client`
  // must outlive this.
  ExtenderElection(ApiClient& client, LeaseOptions lease, bool follows);
  ~ExtenderElection();

  // It may block on a request.
  bool IsActive();

 private:
  ApiClient& client_;
  LeaseOptions options_;
  const bool follows_;
  std::atomic<bool> lost_ = false;
  std::unique_ptr<Lease> lease_;
};

}  // namespace lodestone

#endif  // LODESTONE_CLI_COMMANDS_ELECTION_H_
