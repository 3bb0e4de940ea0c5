#include "server/unserved_names.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/counts.h"
#include "base/text.h"
#include "engine/transaction.h"
#include "glog/logging.h"

namespace lodestone {

void UnservedNames::Update(Engine& engine) {
  std::map<std::string, Name> names;
  engine.Transact([&](Transaction& transaction) {
    if (engine.is_in_memory() || !transaction.Ready().ok()) return;
    for (const auto& [name, pods] : transaction.index().untouched()) {
      if (name == "default-scheduler" ||
          transaction.index().ShowsWorkOf(name) ||
          std::ranges::count(engine.options().scheduled_names, name.view()) > 0)
        continue;
      names[name.str()].pods = pods;
      if (names.size() > kMaxNames) names.erase(std::prev(names.end()));
    }
  });
  const MutexLock lock(mutex_);
  for (auto& [name, state] : names) {
    state.updates = names_[name].updates + 1;
    LOG_IF(WARNING, state.updates == 2)
        << "nothing serves the schedulerName " << Quoted(name) << ", which "
        << Several(state.pods, "pod") << (state.pods == 1 ? " waits" : " wait")
        << " for. To serve it, add it to --schedule, or to config.profiles of "
           "the chart";
  }
  names_ = std::move(names);
}

void UnservedNames::AddTo(Scrape& scrape) {
  scrape.Family(
      "lodestone_unserved_pods",
      "Pods that wait for a schedulerName which nothing is seen to serve.");
  const MutexLock lock(mutex_);
  for (const auto& [name, state] : names_)
    scrape.Sample(state.pods, {{"scheduler_name", name}});
}

}  // namespace lodestone
