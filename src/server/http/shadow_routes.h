#ifndef LODESTONE_SERVER_HTTP_SHADOW_ROUTES_H_
#define LODESTONE_SERVER_HTTP_SHADOW_ROUTES_H_

#include "server/backend.h"
#include "server/http/http.h"

namespace lodestone {

// GET /shadow.
void HandleShadowSummary(Backend& backend, HttpRequest&& request,
                         const Responder& respond);

// POST /shadow/N/explain, which is /explain in the cluster of disagreement N.
void HandleReplay(Backend& backend, HttpRequest&& request,
                  const Responder& respond);

}  // namespace lodestone

#endif  // LODESTONE_SERVER_HTTP_SHADOW_ROUTES_H_
