#ifndef LODESTONE_MODEL_WRITE_YAML_H_
#define LODESTONE_MODEL_WRITE_YAML_H_

#include <string>

#include "base/json.h"

namespace lodestone {

// One block-style document that ends in a line break.
std::string WriteYaml(JsonValue value);

}  // namespace lodestone

#endif  // LODESTONE_MODEL_WRITE_YAML_H_
