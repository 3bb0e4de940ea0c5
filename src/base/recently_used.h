#ifndef LODESTONE_BASE_RECENTLY_USED_H_
#define LODESTONE_BASE_RECENTLY_USED_H_

#include <algorithm>
#include <cstddef>
#include <list>

namespace lodestone {

// The latest few entries of a cache. Not thread-safe.
template <typename Entry>
class RecentlyUsed {
 public:
  // The entry for which `matches` holds, or else the one that `make` returns.
  // That takes the place of the least recently used, if there are `limit`.
  template <typename Matches, typename Make>
  Entry& Find(size_t limit, Matches matches, Make make) {
    if (const auto known = std::ranges::find_if(entries_, matches);
        known != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, known);
    } else {
      if (entries_.size() >= limit) entries_.pop_back();
      entries_.push_front(make());
    }
    return entries_.front();
  }

  void clear() { entries_.clear(); }
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }

 private:
  std::list<Entry> entries_;
};

}  // namespace lodestone

#endif  // LODESTONE_BASE_RECENTLY_USED_H_
