#ifndef LODESTONE_BASE_ENVIRONMENT_H_
#define LODESTONE_BASE_ENVIRONMENT_H_

#include <map>
#include <string>

namespace lodestone {

// Empty if it is not set.
std::string EnvironmentVariable(const char* name);

std::map<std::string, std::string> EnvironmentVariables();

}  // namespace lodestone

#endif  // LODESTONE_BASE_ENVIRONMENT_H_
