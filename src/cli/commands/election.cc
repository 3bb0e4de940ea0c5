#include "cli/commands/election.h"

#include <unistd.h>

#include <array>
#include <climits>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/random/random.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "glog/logging.h"

namespace lodestone {
namespace {

std::string HostName() {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), HOST_NAME_MAX);
  return host.data();
}

}  // namespace

std::unique_ptr<Lease> StandFor(LeaseOptions lease, ApiClient& client) {
  if (lease.ns.empty()) lease.ns = client.credentials().default_namespace;
  lease.identity = absl::StrCat(
      HostName(), "_", absl::Hex(absl::Uniform<uint64_t>(absl::BitGen())));
  LOG(INFO) << "standing for the Lease " << lease.ns << "/" << lease.name
            << " as " << lease.identity;
  return std::make_unique<Lease>(client, std::move(lease));
}

ExtenderElection::ExtenderElection(ApiClient& client, LeaseOptions lease,
                                   bool follows)
    : client_(client), options_(std::move(lease)), follows_(follows) {
  if (options_.ns.empty()) options_.ns = client.credentials().default_namespace;
  options_.on_lost = [this] { lost_ = true; };
}

ExtenderElection::~ExtenderElection() {
  if (lease_) lease_->Release();
}

bool ExtenderElection::IsActive() {
  if (follows_) {
    const absl::StatusOr<bool> held =
        IsHeldByHost(client_, options_, HostName());
    LOG_IF_EVERY_N(WARNING, !held.ok(), 60)
        << "not rebalancing: cannot read the Lease " << options_.ns << "/"
        << options_.name << ": " << held.status().message();
    return held.value_or(false);
  }
  // The webhooks go on without the Lease, so the process stands again instead
  // of exiting.
  if (!lease_ || lost_.exchange(false)) lease_ = StandFor(options_, client_);
  return lease_->IsHeld();
}

}  // namespace lodestone
