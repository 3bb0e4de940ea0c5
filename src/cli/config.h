#ifndef LODESTONE_CLI_CONFIG_H_
#define LODESTONE_CLI_CONFIG_H_

#include <string>

#include "absl/status/status.h"
#include "engine/options.h"

namespace lodestone {

// Applies the configuration file at `path` to `options`. What the file leaves
// out keeps its value. An error names the file, the line and the key, and
// leaves `options` as it was.
absl::Status LoadConfig(const std::string& path, EngineOptions& options);

}  // namespace lodestone

#endif  // LODESTONE_CLI_CONFIG_H_
