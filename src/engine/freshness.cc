#include "engine/freshness.h"

#include "absl/strings/str_cat.h"

namespace lodestone {

void Freshness::BeginList(Kind kind, Uptime now) {
  Watch& watch = watches_[kind];
  ++watch.lists;
  watch.listing = true;
  watch.list_began_at = now;
}

void Freshness::EndList(Kind kind) {
  Watch& watch = watches_[kind];
  watch.listing = false;
  watch.failed = false;
  // All its pages show the cluster as it was when the list began.
  watch.current_at = watch.list_began_at;
}

void Freshness::Heard(Kind kind, Uptime now) {
  Watch& watch = watches_[kind];
  if (watch.lists > 0 && !watch.listing) watch.current_at = now;
}

KindSet Freshness::Unlisted(Uptime now, absl::Duration limit) const {
  KindSet unlisted;
  for (const KindInfo& info : kKinds) {
    const Watch& watch = watches_[info.kind];
    unlisted[info.kind] = info.need != Need::kRequired &&
                          (watch.failed || watch.current_at < now - limit);
  }
  return unlisted;
}

absl::Status Freshness::Check(Uptime now, absl::Duration limit) const {
  const Uptime oldest_allowed = now - limit;
  for (const KindInfo& info : kKinds) {
    const Uptime current_at = watches_[info.kind].current_at;
    if (current_at == kLongAgo && !watches_[info.kind].failed) {
      return absl::UnavailableError(
          absl::StrCat("the snapshot is not complete: ", info.resource,
                       " have not been listed yet"));
    }
    // Without the age, so that the text is the same at every attempt.
    if (current_at < oldest_allowed && info.need == Need::kRequired) {
      return absl::UnavailableError(
          absl::StrCat("the snapshot is stale: no news of ", info.resource,
                       " for over ", absl::FormatDuration(limit)));
    }
  }
  return absl::OkStatus();
}

}  // namespace lodestone
