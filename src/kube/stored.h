// Objects that only questions read. They are kept as messages, so that
// admission and rollouts can work on them as they do on manifests.

#ifndef LODESTONE_KUBE_STORED_H_
#define LODESTONE_KUBE_STORED_H_

#include <string>

#include "base/symbol.h"
#include "model/object.h"
#include "model/other_objects.h"

namespace lodestone {

template <typename Message>
struct Stored : Object {
  Message message;
};

// A workload of any kind. There are many, so each is kept in its encoding.
struct Controller : SelectorObject {
  // `Message` is the type that NewMessage() gives for the kind.
  template <typename Message>
  Message Parse() const {
    Message message;
    message.ParseFromString(bytes);
    return message;
  }

  std::string bytes;
  // The name of the Deployment that controls a ReplicaSet.
  Symbol owner;
  // How many of a Job's pods have ended in each way.
  int32_t succeeded = 0;
  int32_t failed = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_KUBE_STORED_H_
