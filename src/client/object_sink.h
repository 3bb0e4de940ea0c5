#ifndef LODESTONE_CLIENT_OBJECT_SINK_H_
#define LODESTONE_CLIENT_OBJECT_SINK_H_

#include "model/kind.h"
#include "model/object.h"
#include "model/version.h"

namespace lodestone {

// Receives a cluster's objects as they are listed and watched. Calls for one
// kind come in order; calls for different kinds may come at once.
class ObjectSink {
 public:
  virtual ~ObjectSink() = default;

  // The API server's version, before the first list of nodes and whenever it
  // changes. Empty if it does not tell.
  virtual void SetVersion(const Version& version) = 0;

  // A list starts, or starts over. Its items follow through Upsert().
  virtual void BeginList(Kind kind) = 0;
  // The list is whole: any object not upserted since BeginList() is gone.
  virtual void EndList(Kind kind) = 0;

  virtual void Upsert(ObjectPtr object) = 0;
  virtual void Erase(const Object& object) = 0;

  // The watch of `kind` has just proved to be alive, by an event or a bookmark.
  virtual void Heard(Kind kind) = 0;
  // An object could not be parsed, and was left out.
  virtual void Skipped(Kind kind) = 0;
  // An optional kind could not be listed. Its next list ends this.
  virtual void Unlisted(Kind kind) = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_OBJECT_SINK_H_
