#include "server/http/routes.h"

#include <array>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/http/browser_guard.h"
#include "server/http/questions.h"
#include "server/http/webhooks.h"
#include "server/page/page.h"

namespace lodestone {
namespace {

enum class Audience {
  // Served on the health listener too.
  kProbe,
  // May change state, so never answers a browser.
  kScheduler,
  // Changes nothing but may be slow, so runs on the worker.
  kPerson,
};

using Action = void (*)(const Backend&, const std::string& body,
                        const Responder&);

struct Route {
  absl::string_view method;
  absl::string_view path;
  Audience audience;
  Action action;
  // What it counts as in the metrics.
  std::optional<Verb> verb;
};

template <HttpResponse (*kHandle)(Extender&, absl::string_view)>
void Answer(const Backend& backend, const std::string& body,
            const Responder& respond) {
  respond(kHandle(backend.extender, body));
}

void Bind(const Backend& backend, const std::string& body,
          const Responder& respond) {
  HandleBind(backend.extender, body, respond);
}

void Live(const Backend& /*backend*/, const std::string& /*body*/,
          const Responder& respond) {
  respond(HttpResponse::Text(200, "ok"));
}

void Ready(const Backend& backend, const std::string& /*body*/,
           const Responder& respond) {
  const absl::Status ready = backend.extender.Ready();
  respond(ready.ok() ? HttpResponse::Text(200, "ok")
                     : HttpResponse::Text(503, ready.message()));
}

void Scrape(const Backend& backend, const std::string& /*body*/,
            const Responder& respond) {
  respond({.content_type = "text/plain; version=0.0.4; charset=utf-8",
           .body = backend.metrics.Render(backend.extender.GetStats(),
                                          backend.extender.Ready().ok())});
}

constexpr auto kRoutes = std::to_array<Route>({
    {"POST", "/filter", Audience::kScheduler, &Answer<HandleFilter>,
     Verb::kFilter},
    {"POST", "/bind", Audience::kScheduler, &Bind, Verb::kBind},
    {"POST", "/prioritize", Audience::kScheduler, &Answer<HandlePrioritize>,
     Verb::kPrioritize},
    {"POST", "/preempt", Audience::kScheduler, &Answer<HandlePreempt>,
     Verb::kPreempt},
    {"POST", "/explain", Audience::kPerson, &Answer<HandleExplain>,
     Verb::kExplain},
    {"POST", "/simulate", Audience::kPerson, &Answer<HandleSimulate>,
     Verb::kSimulate},
    {"POST", "/audit", Audience::kPerson, &Answer<HandleAudit>, Verb::kAudit},
    {"GET", "/page/cluster", Audience::kPerson, &Answer<HandlePageCluster>},
    {"POST", "/page/manifest", Audience::kPerson,
     &Answer<HandleExplainManifest>, Verb::kExplain},
    {"GET", "/livez", Audience::kProbe, &Live},
    {"GET", "/readyz", Audience::kProbe, &Ready},
    {"GET", "/metrics", Audience::kProbe, &Scrape},
});

const Route* FindRoute(absl::string_view path) {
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

void Serve(const Backend& backend, const Route* route, HttpRequest request,
           Responder respond) {
  if (route == nullptr) {
    return respond(HttpResponse::Text(404, "lodestone: no such path"));
  }
  if (request.method != route->method) {
    return respond(WrongMethod(route->method));
  }
  if (route->verb) {
    respond = Timed(backend.metrics, *route->verb, std::move(respond));
  }
  if (route->audience != Audience::kPerson) {
    return route->action(backend, request.body, respond);
  }
  const absl::Status queued = backend.worker.Submit(
      [backend, route, body = std::move(request.body), respond] {
        route->action(backend, body, respond);
      });
  if (!queued.ok()) respond(HttpResponse::Error(queued));
}

}  // namespace

HttpHandler ApiHandler(const Backend& backend) {
  return [backend](HttpRequest request, Responder respond) {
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

HttpHandler HealthHandler(const Backend& backend) {
  return [backend](HttpRequest request, Responder respond) {
    const Route* route = FindRoute(request.path);
    const bool probe = route != nullptr && route->audience == Audience::kProbe;
    Serve(backend, probe ? route : nullptr, std::move(request),
          std::move(respond));
  };
}

}  // namespace lodestone
