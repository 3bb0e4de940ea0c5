#ifndef LODESTONE_CLIENT_PROXY_H_
#define LODESTONE_CLIENT_PROXY_H_

#include <string>

#include "client/url.h"

namespace lodestone {

// The proxy that the environment names for `server`, by the rules of Go, and so
// of kubectl. Empty if there is none.
std::string ProxyFromEnvironment(const Url& server);

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_PROXY_H_
