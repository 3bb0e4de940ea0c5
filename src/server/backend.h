#ifndef LODESTONE_SERVER_BACKEND_H_
#define LODESTONE_SERVER_BACKEND_H_

#include "extender/extender.h"
#include "server/metrics.h"
#include "server/worker.h"

namespace lodestone {

// What the listeners share. All of it must outlive them.
struct Backend {
  Extender& extender;
  Metrics& metrics;
  Worker& worker;
};

}  // namespace lodestone

#endif  // LODESTONE_SERVER_BACKEND_H_
