#ifndef LODESTONE_SERVER_LISTENER_OPTIONS_H_
#define LODESTONE_SERVER_LISTENER_OPTIONS_H_

#include "server/address.h"
#include "server/client_limits.h"

namespace lodestone {

class TlsIdentity;

struct ListenerOptions {
  Address address;
  // Null for plain text. Must outlive the server.
  const TlsIdentity* tls = nullptr;
  ClientLimits limits;
};

}  // namespace lodestone

#endif  // LODESTONE_SERVER_LISTENER_OPTIONS_H_
