#include "client/url.h"

#include <curl/curl.h>
#include <glog/logging.h>

#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace lodestone {

std::optional<Url> ParseUrl(const std::string& text) {
  CURLU* url = curl_url();
  const absl::Cleanup release = [url] { curl_url_cleanup(url); };
  if (curl_url_set(url, CURLUPART_URL, text.c_str(),
                   CURLU_NON_SUPPORT_SCHEME) != CURLUE_OK) {
    return std::nullopt;
  }
  const auto get = [url](CURLUPart part) {
    char* value = nullptr;
    curl_url_get(url, part, &value, CURLU_DEFAULT_PORT);
    std::string copy = value == nullptr ? "" : value;
    curl_free(value);
    return copy;
  };
  return Url{.scheme = get(CURLUPART_SCHEME),
             .host = get(CURLUPART_HOST),
             .port = get(CURLUPART_PORT),
             .path = std::string(absl::StripSuffix(get(CURLUPART_PATH), "/")),
             .has_user = !get(CURLUPART_USER).empty()};
}

std::string PercentEncoded(absl::string_view text) {
  // To libcurl, a length of 0 means "up to the first NUL".
  if (text.empty()) return "";
  const std::unique_ptr<char, decltype(&curl_free)> encoded(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())),
      curl_free);
  return CHECK_NOTNULL(encoded.get());
}

std::string HostForUrl(const std::string& host) {
  return absl::StrContains(host, ':') ? "[" + host + "]" : host;
}

std::string PathSegment(absl::string_view name) {
  return name.empty() || name == "." || name == ".." ? "-"
                                                     : PercentEncoded(name);
}

}  // namespace lodestone
