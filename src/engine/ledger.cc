
#include "engine/ledger.h"

#include <glog/logging.h>

#include <algorithm>

#include "glog/logging.h"
#include "index/node_table.h"
#include "model/kind.h"
#include "model/labels.h"
#include "model/other_objects.h"
#include "rules/framework/evaluate.h"

namespace lodestone {

Reservation* Ledger::Find(const Symbol& ns, const std::string& name,
                          absl::string_view uid) {
  if (reservations_.empty()) return nullptr;
  const auto entry = reservations_.find(std::pair(ns, name));
  return entry != reservations_.end() && SameUid(entry->second.pod->uid, uid)
             ? &entry->second
             : nullptr;
}

Reservation& Ledger::Put(const Pod& pod, const Symbol& node, Phase phase,
                         const Instant& now) {
  // The arguments may belong to the reservation that is about to go.
  const PodPtr placed = pod.On(node);
  const bool firm = phase >= Phase::kReserved;
  Reservation* reservation = Find(pod.ns, pod.name, /*uid=*/"");
  const bool stays =
      reservation && firm && reservation->phase >= Phase::kReserved &&
      reservation->pod->uid == pod.uid && reservation->node() == node &&
      LooksAlike(*reservation->pod, pod);
  if (!stays) {
    if (reservation) Release(*reservation, now);
    reservation = &reservations_[{placed->ns, placed->name}];
    *reservation = {.pod = placed, .serial = ++serial_};
    index_.Assume(placed,
                  firm ? Index::Standing::kReserved : Index::Standing::kHeld);
    if (firm) {
      ++version_;  // Another pod may need this one near.
      VLOG(1) << "reserved " << placed->FullName() << " " << placed->uid
              << " on " << placed->node_name.view();
    }
  }
  reservation->phase = phase;
  reservation->since = now.uptime;
  reservation->needs_check = false;
  deadlines_.Set(reservation, kNever);
  if (phase == Phase::kReserved) {
    checked_.insert(reservation);
  } else {
    checked_.erase(reservation);
  }
  return *reservation;
}

void Ledger::Release(Reservation& reservation, const Instant& now) {
  const Reservation gone = reservation;
  Erase(reservation);
  if (gone.phase == Phase::kHeld) return;
  VLOG(1) << "released " << gone.pod->FullName() << " " << gone.pod->uid;
  RecheckIf([&](const Reservation& later) {
    return later.serial > gone.serial &&
           InfluenceOn(Compile(later, now), *gone.pod).helps;
  });
}

void Ledger::Erase(Reservation& reservation) {
  index_.Forget(*reservation.pod);
  ++version_;
  checked_.erase(&reservation);
  deadlines_.Set(&reservation, kNever);
  reservations_.erase(std::pair(reservation.pod->ns, reservation.pod->name));
}

void Ledger::RecheckIf(absl::FunctionRef<bool(const Reservation&)> affected) {
  absl::erase_if(checked_, [&](Reservation* reservation) {
    return reservation->needs_check = affected(*reservation);
  });
}

void Ledger::RecheckThoseHinderedBy(const Pod& other, const Instant& now) {
  RecheckIf([&](const Reservation& reservation) {
    return InfluenceOn(Compile(reservation, now), other).hinders;
  });
}

void Ledger::Observe(const Index::Change& change, const Instant& now) {
  const Object* before = change.before.get();
  const Object* after = change.after.get();
  const Kind kind = change.latest().kind;
  if (kind == Kind::kPod) {
    return ObservePod(static_cast<const Pod*>(before),
                      static_cast<const Pod*>(after), now);
  }
  // A Job's status tells how many members of its gang have succeeded.
  if (InfoOf(kind).need == Need::kQuestions && kind != Kind::kJob) return;
  ++version_;
  if (kind == Kind::kNode) {
    ObserveNode(static_cast<const Node*>(before),
                static_cast<const Node*>(after), now);
  } else if (kind == Kind::kNamespace) {
    const auto labels = [](const Object* ns) {
      return ns ? static_cast<const Namespace*>(ns)->labels : Labels();
    };
    if (before && labels(before) != labels(after))
      RecheckIf([](const Reservation&) { return true; });
  }
}

void Ledger::ObservePod(const Pod* before, const Pod* after,
                        const Instant& now) {
  const auto takes_room = [](const Pod* pod) {
    return pod && (!pod->pending || !pod->pending->nominated_node.empty() ||
                   !pod->pending->held_node.empty() ||
                   !pod->spec->pinned_node.empty());
  };
  if (takes_room(before) || takes_room(after)) ++version_;
  if (before && (!after || after->uid != before->uid)) {
    if (Reservation* ended = Find(*before)) Release(*ended, now);
    before = nullptr;
  }
  if (!after) return;

  Reservation* reservation = Find(*after);
  if (after->pending) {
    if (!before || LooksAlike(*before, *after)) return;
    ++version_;
    if (reservation && !LooksAlike(*reservation->pod, *after)) {
      RecheckIf([&](const Reservation& each) { return &each == reservation; });
    }
    return;
  }

  // The pod as it has counted on this node so far, if it has.
  const Pod* counted = before && !before->pending ? before : nullptr;
  const PodPtr assumed = reservation ? reservation->pod : nullptr;
  if (reservation && reservation->phase >= Phase::kReserved &&
      reservation->node() == after->node_name) {
    counted = assumed.get();
    Erase(*reservation);
  } else if (reservation) {
    Release(*reservation, now);
  }
  if (!counted || (counted == before && before->spec != after->spec)) {
    RecheckThoseHinderedBy(*after, now);
  }
  if (!counted || counted->labels == after->labels) return;
  // A Binding copies some of its node's labels, which few selectors read.
  RecheckIf([&](const Reservation& other) {
    return Compile(other, now).TellsApart(*counted, *after);
  });
}

void Ledger::ObserveNode(const Node* before, const Node* after,
                         const Instant& now) {
  if (checked_.empty()) return;
  if (before && after) {
    // No filter reads a node's images, which change often.
    Node rest = *after;
    rest.images = before->images;
    if (rest == *before) return;
  }
  const std::string& name = (before ? before : after)->name;
  RecheckIf([&](const Reservation& reservation) {
    return reservation.node() == name;
  });
  if (!after || (before && before->labels == after->labels)) return;
  // Its pods may have come into the domain of a reservation, or left it.
  const NodeTable& nodes = index_.nodes();
  RecheckIf([&](const Reservation& reservation) {
    const CompiledPod incoming = Compile(reservation, now);
    return std::ranges::any_of(
        nodes[*nodes.Find(name)].pods, [&](const Pod* pod) {
          const auto [helps, hinders] = InfluenceOn(incoming, *pod);
          return helps || hinders;
        });
  });
}

}  // namespace lodestone
