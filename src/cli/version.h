#ifndef LODESTONE_CLI_VERSION_H_
#define LODESTONE_CLI_VERSION_H_

namespace lodestone {

// The build passes in the project's version.
inline constexpr const char* kVersion = LODESTONE_VERSION;

}  // namespace lodestone

#endif  // LODESTONE_CLI_VERSION_H_
