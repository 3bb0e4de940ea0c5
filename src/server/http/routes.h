#ifndef LODESTONE_SERVER_HTTP_ROUTES_H_
#define LODESTONE_SERVER_HTTP_ROUTES_H_

#include "server/backend.h"
#include "server/http/http.h"

namespace lodestone {

// Every route: the webhooks, questions about the cluster, the page and probes.
HttpHandler ApiHandler(Backend& backend);

// Only /livez, /readyz and /metrics.
HttpHandler HealthHandler(Backend& backend);

}  // namespace lodestone

#endif  // LODESTONE_SERVER_HTTP_ROUTES_H_
