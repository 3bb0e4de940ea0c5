#include "server/http/routes.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "engine/view.h"
#include "extender/extender.h"
#include "server/http/browser_guard.h"
#include "server/http/questions.h"
#include "server/http/shadow_routes.h"
#include "server/http/webhooks.h"
#include "server/metrics.h"
#include "server/page/page.h"

namespace lodestone {
namespace {

enum class Audience {
  // Served on the health listener too.
  kProbe,
  // May change state, so never answers a browser.
  kScheduler,
  // Changes nothing but may be slow, so is answered from a view.
  kPerson,
};

// A larger body is read away from the listener's thread.
constexpr size_t kLargeBody = size_t{1} << 20;

using Action = void (*)(Backend&, HttpRequest&&, const Responder&);

struct Route {
  absl::string_view method;
  absl::string_view path;
  Audience audience;
  Action action;
  // What it counts as in the metrics.
  std::optional<Verb> verb;
};

template <void (*kHandle)(Extender&, absl::string_view, const Responder&)>
void Call(Backend& backend, HttpRequest&& request, const Responder& respond) {
  Extender& extender = backend.extender();
  if (request.body.size() <= kLargeBody)
    return kHandle(extender, request.body, respond);
  const absl::Status queued =
      backend.RunLargeCall([&extender, body = std::move(request.body),
                            respond] { kHandle(extender, body, respond); });
  if (!queued.ok()) respond(HttpResponse::Error(queued));
}

template <HttpResponse (*kHandle)(Extender&, absl::string_view)>
void AtOnce(Extender& extender, absl::string_view body,
            const Responder& respond) {
  respond(kHandle(extender, body));
}

template <HttpResponse (*kHandle)(View&, absl::string_view)>
void Ask(Backend& backend, HttpRequest&& request, const Responder& respond) {
  backend.Ask(
      request.abandoned,
      [body = std::move(request.body), respond](View& view) {
        respond(kHandle(view, body));
      },
      [respond](const absl::Status& error) {
        respond(HttpResponse::Error(error));
      });
}

void Live(Backend& /*backend*/, HttpRequest&& /*request*/,
          const Responder& respond) {
  respond(HttpResponse::Text(200, "ok"));
}

void Ready(Backend& backend, HttpRequest&& /*request*/,
           const Responder& respond) {
  const absl::Status ready = backend.extender().Ready();
  respond(ready.ok() ? HttpResponse::Text(200, "ok")
                     : HttpResponse::Text(503, ready.message()));
}

void Scrape(Backend& backend, HttpRequest&& /*request*/,
            const Responder& respond) {
  respond({.content_type = "text/plain; version=0.0.4; charset=utf-8",
           .body = backend.metrics().Render(backend.extender().GetStats(),
                                            backend.extender().Ready().ok())});
}

constexpr auto kRoutes = std::to_array<Route>({
    {"POST", "/filter", Audience::kScheduler, &Call<AtOnce<HandleFilter>>,
     Verb::kFilter},
    {"POST", "/bind", Audience::kScheduler, &Call<HandleBind>, Verb::kBind},
    {"POST", "/prioritize", Audience::kScheduler,
     &Call<AtOnce<HandlePrioritize>>, Verb::kPrioritize},
    {"POST", "/preempt", Audience::kScheduler, &Call<AtOnce<HandlePreempt>>,
     Verb::kPreempt},
    {"POST", "/explain", Audience::kPerson, &Ask<HandleExplain>,
     Verb::kExplain},
    {"POST", "/simulate", Audience::kPerson, &Ask<HandleSimulate>,
     Verb::kSimulate},
    {"POST", "/audit", Audience::kPerson, &Ask<HandleAudit>, Verb::kAudit},
    {"POST", "/rebalance", Audience::kPerson, &Ask<HandleRebalance>,
     Verb::kRebalance},
    {"GET", "/page/cluster", Audience::kPerson, &Ask<HandlePageCluster>},
    {"POST", "/page/pods", Audience::kPerson, &Ask<HandlePagePods>},
    {"POST", "/page/manifest", Audience::kPerson, &Ask<HandleExplainManifest>,
     Verb::kExplain},
    {"GET", "/shadow", Audience::kPerson, &HandleShadowSummary},
    {"POST", "/shadow/N/explain", Audience::kPerson, &HandleReplay,
     Verb::kExplain},
    {"GET", "/livez", Audience::kProbe, &Live},
    {"GET", "/readyz", Audience::kProbe, &Ready},
    {"GET", "/metrics", Audience::kProbe, &Scrape},
});

const Route* FindRoute(absl::string_view path) {
  if (absl::StartsWith(path, "/shadow/") && absl::EndsWith(path, "/explain") &&
      std::ranges::count(path, '/') == 3)
    path = "/shadow/N/explain";
  for (const Route& route : kRoutes) {
    if (route.path == path) return &route;
  }
  return nullptr;
}

HttpResponse WrongMethod(absl::string_view allowed) {
  HttpResponse refusal = HttpResponse::Text(
      405, absl::StrCat("lodestone: this path takes only ", allowed));
  refusal.headers.emplace_back("Allow", allowed);
  return refusal;
}

Responder Timed(Metrics& metrics, Verb verb, Responder respond) {
  return [&metrics, verb, start = Metrics::Stopwatch::now(),
          respond = std::move(respond)](HttpResponse response) {
    metrics.RecordRequest(verb, start,
                          response.failed || response.status != 200);
    respond(std::move(response));
  };
}

void Serve(Backend& backend, const Route* route, HttpRequest request,
           Responder respond) {
  if (route == nullptr) {
    return respond(HttpResponse::Text(404, "lodestone: no such path"));
  }
  if (request.method != route->method) {
    return respond(WrongMethod(route->method));
  }
  if (route->verb) {
    respond = Timed(backend.metrics(), *route->verb, std::move(respond));
  }
  route->action(backend, std::move(request), respond);
}

}  // namespace

HttpHandler ApiHandler(Backend& backend) {
  return [&backend](HttpRequest request, Responder respond) {
    const Route* route = FindRoute(request.path);
    absl::Status allowed = CheckSameSite(request);
    if (route != nullptr && route->audience == Audience::kScheduler) {
      allowed.Update(CheckNotBrowser(request));
    }
    if (!allowed.ok()) return respond(HttpResponse::Error(allowed));
    if (route == nullptr) {
      if (std::optional<HttpResponse> file = PageFile(request.path)) {
        return respond(request.method == "GET" ? *std::move(file)
                                               : WrongMethod("GET"));
      }
    }
    Serve(backend, route, std::move(request), std::move(respond));
  };
}

HttpHandler HealthHandler(Backend& backend) {
  return [&backend](HttpRequest request, Responder respond) {
    const Route* route = FindRoute(request.path);
    const bool probe = route != nullptr && route->audience == Audience::kProbe;
    Serve(backend, probe ? route : nullptr, std::move(request),
          std::move(respond));
  };
}

}  // namespace lodestone
