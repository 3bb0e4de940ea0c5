#include "insight/pools/daemons.h"

#include <algorithm>
#include <utility>

#include "index/savepoint.h"
#include "rules/framework/evaluate.h"
#include "workloads/caveats.h"
#include "workloads/pod_maker.h"

namespace lodestone {

Daemons::Daemons(View& view, const std::vector<Blueprint>& applied)
    : view_(view) {
  view.objects().ForEach(Kind::kDaemonSet, [&](const ObjectPtr& stored) {
    const auto replaces = [&](const Blueprint& each) {
      return each.kind() == Kind::kDaemonSet &&
             each.FullName() == stored->FullName();
    };
    v1::Workload workload;
    if (std::ranges::none_of(applied, replaces) &&
        LoadWorkload(view.objects(), Kind::kDaemonSet, stored->ns, stored->name,
                     workload))
      Add(Blueprint::Of(std::move(workload), "").value());
  });
  for (const Blueprint& blueprint : applied) {
    if (blueprint.kind() == Kind::kDaemonSet) Add(blueprint);
  }
}

void Daemons::Add(const Blueprint& blueprint) {
  Caveats ignored;
  if (blueprint.has_template())
    pods_.push_back(
        PodMaker(blueprint, "", view_.objects(), ignored).Sketch(0));
}

void Daemons::PutOn(NodeTemplate& like) const {
  if (pods_.empty()) return;
  // A snapshot may have the pods of a DaemonSet without it.
  std::erase_if(like.daemons, [&](const Pod& seen) {
    return std::ranges::any_of(pods_, [&](const PodPtr& pod) {
      return pod->ns == seen.ns &&
             pod->spec->owner_name == seen.spec->owner_name;
    });
  });
  const Savepoint tried(view_.index());
  int serial = 1;
  const NodeSet node = NodeSet::Of(
      like.AddCopy(view_.index(), like.FreeName(view_.nodes(), serial)));
  const std::vector<const Rule*> rules = RulesWhere(&Rule::picks_daemon_nodes);
  for (const PodPtr& pod : pods_) {
    if (!RunFilters(view_.Decide(*pod).incoming(), rules, node)
             .passed()
             .empty())
      like.daemons.push_back(*pod);
  }
}

}  // namespace lodestone
