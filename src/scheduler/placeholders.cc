#include "scheduler/placeholders.h"

#include <algorithm>
#include <memory>

#include "absl/strings/str_cat.h"
#include "glog/logging.h"
#include "scheduler/device_writes.h"

namespace lodestone {
namespace {

// The name of its one request marks a placeholder.
constexpr absl::string_view kPlaceholder = "lodestone-placeholder";
// By then kube-scheduler has taken a device that it was waiting for.
constexpr absl::Duration kSpareTime = absl::Seconds(3);

bool IsPlaceholder(const ResourceClaim& claim) {
  return claim.reserved_for.empty() && claim.needs->requests.size() == 1 &&
         claim.needs->requests.front().name.view() == kPlaceholder;
}

}  // namespace

std::vector<DeviceClaimWrite> Placeholders::For(const ResourceClaim& claim,
                                                const Index& index) {
  std::vector<DeviceClaimWrite> writes;
  for (const ResourceClaim::Result& result : claim.allocation.value().results) {
    if (result.share || result.admin_access ||
        index.devices().HoldersOf(result.device).size() < 2)
      continue;
    const Symbol request(kPlaceholder);
    const DeviceNeeds::Option option{
        request, claim.needs->requests.front().options.front().device_class};
    auto made = std::make_shared<ResourceClaim>();
    const uint64_t hash = FoldedHash(absl::StrCat(
        claim.uid, claim.resource_version, result.device.ToString()));
    static_cast<Object&>(*made) = {
        .kind = claim.kind,
        .ns = claim.ns,
        .name = absl::StrCat(kPlaceholder, "-", absl::Hex(hash))};
    made->needs = Interned<DeviceNeeds>::Of(
        DeviceNeeds{.requests = {{request, {option}}}});
    made->allocation = {.results = {{request, result.device}}};
    writes.push_back(CreatingWithoutPod(std::move(made)));
  }
  return writes;
}

void Placeholders::Write(const std::vector<DeviceClaimWrite>& writes,
                         Transaction& transaction) {
  for (const DeviceClaimWrite& write : writes)
    transaction.WriteDeviceClaim(
        write, [name = write.after->FullName()](Transaction& /*later*/,
                                                const absl::Status& outcome) {
          LOG_IF(WARNING, !outcome.ok() && !absl::IsNotFound(outcome))
              << "could not write " << name << ": " << outcome.message();
        });
}

void Placeholders::OnChange(const Index::Change& change, Uptime now) {
  const auto& claim = static_cast<const ResourceClaim&>(change.latest());
  if (change.after && IsPlaceholder(claim)) {
    needed_at_[{claim.ns, claim.name}] = now;
  } else if (!needed_at_.empty()) {
    needed_at_.erase({claim.ns, claim.name});
  }
}

void Placeholders::Step(Transaction& transaction) {
  const Index& index = transaction.index();
  const Uptime now = transaction.now().uptime;
  std::vector<DeviceClaimWrite> deletions;
  for (auto& [name, needed_at] : needed_at_) {
    const auto claim = std::static_pointer_cast<const ResourceClaim>(
        index.objects().Get(Kind::kResourceClaim, name.first, name.second));
    const bool is_needed =
        claim->allocation &&
        std::ranges::any_of(claim->allocation->results,
                            [&](const ResourceClaim::Result& result) {
                              return std::ranges::any_of(
                                  index.devices().HoldersOf(result.device),
                                  [](const DeviceTable::Holder& holder) {
                                    return !IsPlaceholder(*holder.claim);
                                  });
                            });
    if (!is_needed && now - needed_at < kSpareTime) continue;
    needed_at = now;
    if (!is_needed) deletions.push_back({.after = claim, .deletes = true});
  }
  Write(deletions, transaction);
}

}  // namespace lodestone
