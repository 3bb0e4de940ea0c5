#include "client/proxy.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "client/url.h"

namespace lodestone {
namespace {

TEST(ProxyFromEnvironment, FollowsTheRulesOfGo) {
  const struct {
    const char* server;
    std::map<std::string, std::string> environment;
    const char* proxy;
  } cases[] = {
      {"https://api.test",
       {{"HTTPS_PROXY", "upper:1"}, {"https_proxy", "lower:1"}},
       "http://upper:1"},
      {"https://api.test",
       {{"https_proxy", "socks5://lower:1"}},
       "socks5://lower:1"},
      {"https://api.test", {{"HTTP_PROXY", "p"}, {"ALL_PROXY", "p"}}, ""},
      {"http://api.test", {{"HTTP_PROXY", "p"}}, "http://p"},
  };
  const auto proxy_of =
      [](const char* server,
         const std::map<std::string, std::string>& environment) {
        for (const char* name : {"HTTPS_PROXY", "https_proxy", "HTTP_PROXY",
                                 "http_proxy", "NO_PROXY", "no_proxy"})
          unsetenv(name);
        for (const auto& [name, value] : environment)
          setenv(name.c_str(), value.c_str(), 1);
        std::string proxy = ProxyFromEnvironment(ParseUrl(server).value());
        for (const auto& [name, value] : environment) unsetenv(name.c_str());
        return proxy;
      };
  for (const auto& each : cases)
    EXPECT_EQ(proxy_of(each.server, each.environment), each.proxy);

  for (const auto& [server, no_proxy, direct] :
       std::vector<std::tuple<const char*, const char*, bool>>{
           {"https://localhost", "", true},
           {"https://127.0.0.2", "", true},
           {"https://[::1]", "", true},
           {"https://api.test", "", false},
           {"https://api.test", "a, *", true},
           {"https://API.test", "Api.Test", true},
           {"https://a.api.test", "api.test", true},
           {"https://myapi.test", "api.test", false},
           {"https://api.test", ".api.test", false},
           {"https://a.api.test", "*.api.test", true},
           {"https://api.test:6443", "api.test:6443", true},
           {"https://api.test", "api.test:6443", false},
           {"https://192.0.2.7", "192.0.2.7:443", true},
           {"https://192.0.2.7", "192.0.2.0/29", true},
           {"https://192.0.2.8", "192.0.2.0/29", false},
           {"https://[2001:db8::7]", "2001:db8::/32", true},
           {"https://[2001:db8::7]", "[2001:db8::7]:443", true},
       }) {
    EXPECT_EQ(proxy_of(server, {{"HTTPS_PROXY", "p"}, {"NO_PROXY", no_proxy}})
                  .empty(),
              direct)
        << server << " with " << no_proxy;
  }
}

}  // namespace
}  // namespace lodestone
