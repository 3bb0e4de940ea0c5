// The small languages inside a compose file's values.

#ifndef LODESTONE_COMPOSE_VALUES_H_
#define LODESTONE_COMPOSE_VALUES_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace lodestone {

// Expands $NAME, ${NAME}, ${NAME:-default}, ${NAME-default} and $$. Cattle's
// ${stack_name} and ${service_name} stay. An unset variable is an error.
absl::StatusOr<std::string> Interpolate(
    absl::string_view text,
    const std::map<std::string, std::string>& variables);

struct ComposePort {
  std::string host_ip;
  // Zero if Docker would choose one.
  int32_t host_port = 0;
  int32_t container_port = 0;
  std::string protocol;

  bool ClashesWith(const ComposePort& other) const {
    return host_port != 0 && other.host_port == host_port &&
           other.protocol == protocol && other.host_ip == host_ip;
  }
  bool operator==(const ComposePort&) const = default;
};

inline constexpr int kMaxComposePorts = 1024;

// Reads "[[IP:]HOST:]CONTAINER[/PROTOCOL]", where ports may be ranges.
absl::StatusOr<std::vector<ComposePort>> ParseComposePorts(
    absl::string_view text);

// Reads Docker's sizes, such as "512m" or "1.5GB", as a Kubernetes quantity.
std::optional<std::string> ParseComposeBytes(absl::string_view text);

// The nearest RFC 1123 label; empty if `name` has no letter or digit.
std::string ToDnsLabel(absl::string_view name);

}  // namespace lodestone

#endif  // LODESTONE_COMPOSE_VALUES_H_
