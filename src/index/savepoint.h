#ifndef LODESTONE_INDEX_SAVEPOINT_H_
#define LODESTONE_INDEX_SAVEPOINT_H_

#include "index/index.h"

namespace lodestone {

// A hypothesis. Whatever is done to the index from here on is undone when this
// goes out of scope, unless it is committed. Savepoints nest.
class Savepoint {
 public:
  explicit Savepoint(Index& index)
      : index_(index), mark_(index.undo_log_.size()) {
    ++index_.savepoints_;
  }
  Savepoint(const Savepoint&) = delete;
  Savepoint& operator=(const Savepoint&) = delete;
  ~Savepoint();

  // Keeps the changes so far, though an enclosing savepoint still undoes them.
  // The outermost one cannot keep a pod lifted.
  void Commit() { mark_ = index_.undo_log_.size(); }

 private:
  Index& index_;
  size_t mark_;
};

}  // namespace lodestone

#endif  // LODESTONE_INDEX_SAVEPOINT_H_
