#include "compose/values.h"

#include <arpa/inet.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/quantity.h"
#include "base/status_macros.h"
#include "base/text.h"

namespace lodestone {
namespace {

constexpr size_t kNowhere = absl::string_view::npos;

absl::string_view LeadingName(absl::string_view text) {
  size_t length = 0;
  while (length < text.size() &&
         (absl::ascii_isalnum(text[length]) || text[length] == '_')) {
    ++length;
  }
  return text.substr(0, length);
}

// `reference` is what stands between the braces.
absl::StatusOr<std::string> Expand(
    absl::string_view reference,
    const std::map<std::string, std::string>& variables) {
  if (absl::EqualsIgnoreCase(reference, "stack_name") ||
      absl::EqualsIgnoreCase(reference, "service_name")) {
    // In capitals they are ordinary variables, if set.
    if (absl::ascii_islower(reference[0]) ||
        !variables.contains(std::string(reference))) {
      return absl::StrCat("${", absl::AsciiStrToLower(reference), "}");
    }
  }
  const std::string name(LeadingName(reference));
  absl::string_view rest = reference.substr(name.size());
  const bool empty_is_unset = absl::ConsumePrefix(&rest, ":");
  const bool has_default = absl::ConsumePrefix(&rest, "-");
  if (name.empty() || absl::StrContains(rest, '$') ||
      !(has_default || rest.empty() || rest[0] == '?')) {
    return Invalid("cannot expand ", Quoted(absl::StrCat("${", reference, "}")),
                   "; write $$ for a dollar sign");
  }
  const auto found = variables.find(name);
  if (found != variables.end() && !(empty_is_unset && found->second.empty())) {
    return found->second;
  }
  if (has_default) return std::string(rest);
  return Invalid("the environment variable ", name, " is not set");
}

struct PortRange {
  int32_t first = 0;
  int32_t count = 0;
};

std::optional<PortRange> ParseRange(absl::string_view text) {
  const size_t dash = text.find('-');
  int32_t first = 0;
  int32_t last = 0;
  if (!absl::SimpleAtoi(text.substr(0, dash), &first) ||
      !absl::SimpleAtoi(dash == kNowhere ? text : text.substr(dash + 1),
                        &last) ||
      first < 1 || last < first || last > 65535) {
    return std::nullopt;
  }
  return PortRange{first, last - first + 1};
}

// Removes and returns what follows the last colon, or else everything.
absl::string_view TakeLastPart(absl::string_view& text) {
  const size_t colon = text.rfind(':');
  const absl::string_view part =
      colon == kNowhere ? text : text.substr(colon + 1);
  text = text.substr(0, colon == kNowhere ? 0 : colon);
  return part;
}

bool IsIpAddress(const std::string& text) {
  in6_addr address{};
  return !absl::StrContains(text, '\0') &&
         (inet_pton(AF_INET, text.c_str(), &address) == 1 ||
          inet_pton(AF_INET6, text.c_str(), &address) == 1);
}

}  // namespace

absl::StatusOr<std::string> Interpolate(
    absl::string_view text,
    const std::map<std::string, std::string>& variables) {
  std::string out;
  for (size_t dollar = text.find('$'); dollar != kNowhere;
       dollar = text.find('$')) {
    absl::StrAppend(&out, text.substr(0, dollar));
    text.remove_prefix(dollar + 1);
    absl::string_view reference = LeadingName(text);
    if (absl::ConsumePrefix(&text, "{")) {
      reference = text.substr(0, text.find('}'));
      if (reference.size() == text.size()) return Invalid("${ is never closed");
      text.remove_prefix(reference.size() + 1);
    } else if (!reference.empty() && !absl::ascii_isdigit(reference[0])) {
      text.remove_prefix(reference.size());
    } else {
      absl::ConsumePrefix(&text, "$");
      out += '$';
      continue;
    }
    ASSIGN_OR_RETURN(const std::string value, Expand(reference, variables));
    out += value;
  }
  return absl::StrCat(out, text);
}

absl::StatusOr<std::vector<ComposePort>> ParseComposePorts(
    absl::string_view text) {
  const auto invalid = [&](absl::string_view cause) {
    return Invalid(Quoted(text), ": ", cause);
  };
  std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(text, absl::MaxSplits('/', 1));
  ComposePort port{.protocol = parts.second.empty()
                                   ? "TCP"
                                   : absl::AsciiStrToUpper(parts.second)};
  if (port.protocol != "TCP" && port.protocol != "UDP" &&
      port.protocol != "SCTP") {
    return invalid("the protocol must be tcp, udp or sctp");
  }
  const std::optional<PortRange> container =
      ParseRange(TakeLastPart(parts.first));
  const absl::string_view host_text = TakeLastPart(parts.first);
  const std::optional<PortRange> host = host_text.empty() || host_text == "0"
                                            ? PortRange()
                                            : ParseRange(host_text);
  port.host_ip =
      std::string(absl::StripSuffix(absl::StripPrefix(parts.first, "["), "]"));
  if (!container || !host ||
      !(port.host_ip.empty() || IsIpAddress(port.host_ip))) {
    return invalid(
        "expected [[IP:]HOST:]CONTAINER, with ports from 1 to 65535");
  }
  const bool fixed = host->count == container->count;
  if (!fixed && host->count > 0 && container->count > 1) {
    return invalid("the two ranges differ in length");
  }
  if (container->count > kMaxComposePorts) {
    return invalid(absl::StrCat("more than ", kMaxComposePorts, " ports"));
  }
  if (!fixed || port.host_ip == "0.0.0.0") port.host_ip.clear();

  std::vector<ComposePort> ports;
  for (int32_t i = 0; i < container->count; ++i) {
    port.container_port = container->first + i;
    port.host_port = fixed ? host->first + i : 0;
    ports.push_back(port);
  }
  return ports;
}

std::optional<std::string> ParseComposeBytes(absl::string_view text) {
  const std::string upper = absl::AsciiStrToUpper(text);
  absl::string_view number = absl::StripSuffix(upper, "B");
  absl::ConsumeSuffix(&number, "I");
  std::string unit;
  if (!number.empty() && absl::StrContains("KMGT", number.back())) {
    unit = {number.back(), 'i'};
    number.remove_suffix(1);
  }
  number = absl::StripAsciiWhitespace(number);
  std::string quantity = absl::StrCat(number, unit);
  if (number.find_first_not_of("0123456789.") != kNowhere ||
      std::none_of(number.begin(), number.end(), absl::ascii_isdigit) ||
      !ParseQuantity(quantity)) {
    return std::nullopt;
  }
  return quantity;
}

std::string ToDnsLabel(absl::string_view name) {
  std::string label;
  for (const char c : name) {
    if (absl::ascii_isalnum(c)) {
      label += absl::ascii_tolower(c);
    } else if (!label.empty()) {
      label += '-';
    }
  }
  label.resize(std::min<size_t>(label.size(), 63));
  label.erase(label.find_last_not_of('-') + 1);
  return label;
}

}  // namespace lodestone
