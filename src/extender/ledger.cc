#include "extender/ledger.h"

#include "absl/strings/match.h"
#include "glog/logging.h"
#include "rules/framework/evaluate.h"

namespace lodestone {
namespace {

// Whether a failure arose after filtering: in Reserve, Permit or PreBind, or in
// the call itself. Any other is an earlier attempt's, which the watch brought
// late. A wrong guess is safe: bind checks afresh, and a new filter releases.
bool FailedAfterFiltering(const PendingStatus& status) {
  const std::string& message = status.failure_message;
  if (message.empty() || absl::StrContains(message, kErrorPrefix)) return false;
  if (absl::StartsWith(message, "0/")) return absl::StartsWith(message, "0/1 ");
  return status.failure_reason != "SchedulingGated" &&
         !absl::StartsWith(message, "no nodes available");
}

bool LooksAlike(const Pod& a, const Pod& b) {
  return a.labels == b.labels && a.spec == b.spec;
}

}  // namespace

Record& Ledger::Open(const PodPtr& pod, absl::Time now) {
  const std::pair key(pod->ns, pod->name);
  if (const auto old = records_.find(key);
      old != records_.end() && !SameUid(old->second.pod->uid, pod->uid)) {
    Close(old->second, now);
  }
  const auto [entry, is_new] = records_.try_emplace(key);
  Record& record = entry->second;
  record.pod = pod;
  if (is_new) Move(record, Phase::kAsked, now);
  return record;
}

Record* Ledger::Find(const Symbol& ns, const std::string& name,
                     absl::string_view uid) {
  if (records_.empty()) return nullptr;
  const auto entry = records_.find(std::pair(ns, name));
  return entry != records_.end() && SameUid(entry->second.pod->uid, uid)
             ? &entry->second
             : nullptr;
}

std::vector<Record*> Ledger::All() {
  std::vector<Record*> all;
  all.reserve(records_.size());
  for (auto& [key, record] : records_) all.push_back(&record);
  return all;
}

void Ledger::Close(Record& record, absl::Time now) {
  Release(record, /*kept=*/false, now);
  Erase(record);
}

void Ledger::Erase(Record& record) {
  by_phase_[static_cast<size_t>(record.phase)].erase(&record);
  records_.erase(std::pair(record.pod->ns, record.pod->name));
}

void Ledger::Move(Record& record, Phase phase, absl::Time now,
                  const Symbol& node) {
  CHECK_EQ(phase >= Phase::kSteered, !node.empty());
  const bool firm = phase >= Phase::kReserved;
  const bool kept = firm && record.phase >= Phase::kReserved &&
                    record.node() == node &&
                    LooksAlike(*record.assumed, *record.pod);
  if (!kept) {
    // `node` may be the assumed pod's own, so the copy is made first.
    PodPtr assumed = node.empty() ? nullptr : record.pod->On(node);
    Release(record, /*kept=*/false, now);
    record.assumed = std::move(assumed);
    if (record.assumed) {
      index_.Assume(*record.assumed,
                    firm ? Index::Standing::kReserved : Index::Standing::kHeld);
    }
    if (firm) {
      record.serial = ++serial_;
      ++version_;  // Another pod may need this one near.
      VLOG(1) << "reserved " << record.pod->FullName() << " " << record.pod->uid
              << " on " << record.node().view();
    }
  }
  by_phase_[static_cast<size_t>(record.phase)].erase(&record);
  by_phase_[static_cast<size_t>(phase)].insert(&record);
  record.phase = phase;
  record.stay = {
      .since = now, .searched_at = now, .searched_version = version_};
}

void Ledger::Release(Record& record, bool kept, absl::Time now) {
  const PodPtr assumed = std::move(record.assumed);
  if (!assumed) return;
  index_.Forget(*assumed);
  ++version_;
  if (kept || record.phase < Phase::kReserved) return;
  VLOG(1) << "released " << assumed->FullName() << " " << record.pod->uid;
  SuspectIf([&](const Record& later) {
    return later.serial > record.serial &&
           BearingOf({index_, profile_, *later.assumed, now}, profile_.filters,
                     *assumed)
               .helps;
  });
}

void Ledger::SuspectIf(absl::FunctionRef<bool(const Record&)> affected) {
  for (Record* record : In(Phase::kReserved)) {
    if (!record->stay.suspect && affected(*record)) record->stay.suspect = true;
  }
}

void Ledger::SuspectThoseHinderedBy(const Pod& other, absl::Time now) {
  SuspectIf([&](const Record& record) {
    return BearingOf({index_, profile_, *record.assumed, now}, profile_.filters,
                     other)
        .hinders;
  });
}

void Ledger::Observe(const Index::Change& change, absl::Time now) {
  const auto& [before, after] = change;
  if (!before && !after) return;
  switch ((before ? before : after)->kind) {
    case Kind::kPod:
      return ObservePod(static_cast<const Pod*>(before.get()),
                        std::static_pointer_cast<const Pod>(after), now);
    case Kind::kNode:
      ObserveNode(static_cast<const Node*>(before.get()),
                  static_cast<const Node*>(after.get()), now);
      break;
    case Kind::kNamespace:
      if (before && after &&
          static_cast<const Namespace&>(*before).labels !=
              static_cast<const Namespace&>(*after).labels) {
        SuspectIf([](const Record&) { return true; });
      }
      break;
    default:
      break;
  }
  if (before != after) ++version_;
}

void Ledger::ObservePod(const Pod* before, const PodPtr& after,
                        absl::Time now) {
  const auto takes_room = [](const Pod* pod) {
    return pod && (!pod->pending || !pod->pending->nominated_node.empty());
  };
  if (before != after.get() && (takes_room(before) || takes_room(after.get())))
    ++version_;

  if (before && (!after || after->uid != before->uid)) {
    if (Record* record = Find(*before)) Close(*record, now);
    before = nullptr;
  }
  if (!after) return;
  Record* record = Find(*after);
  if (after->pending) {
    if (record) ObserveOwnUpdate(*record, before, after, now);
    return;
  }
  bool expected = before && !before->pending && LooksAlike(*before, *after);
  if (record) {
    expected = record->phase >= Phase::kReserved &&
               record->node() == after->node_name &&
               record->assumed->labels == after->labels;
    Release(*record, expected, now);
    Erase(*record);
  }
  if (!expected) SuspectThoseHinderedBy(*after, now);
}

void Ledger::ObserveOwnUpdate(Record& record, const Pod* before,
                              const PodPtr& after, absl::Time now) {
  if (!before) return;
  const PodPtr asked = record.pod;
  if (!LooksAlike(*before, *after) && !LooksAlike(*asked, *after)) {
    record.pod = after;
    record.stay.suspect = true;
    ++version_;
  }
  const auto is_news = [&](const Pod& pod) {
    return !pod.pending ||
           pod.pending->failure_message != after->pending->failure_message;
  };
  if (record.phase == Phase::kReserved && is_news(*before) && is_news(*asked) &&
      FailedAfterFiltering(*after->pending)) {
    Move(record, Phase::kAsked, now);
  }
}

void Ledger::ObserveNode(const Node* before, const Node* after,
                         absl::Time now) {
  if (before == after || In(Phase::kReserved).empty()) return;
  const bool moved = !before || !after || before->labels != after->labels;
  if (moved || before->taints != after->taints ||
      before->unschedulable != after->unschedulable ||
      before->require_any != after->require_any || before->uid != after->uid) {
    const std::string& name = (before ? before : after)->name;
    SuspectIf([&](const Record& record) { return record.node() == name; });
  }
  if (!moved || !after) return;
  // Its pods may have come into the domain of a reservation.
  for (const Pod* pod :
       index_.nodes()[*index_.nodes().Find(after->name)].pods) {
    SuspectThoseHinderedBy(*pod, now);
  }
}

}  // namespace lodestone
