#ifndef LODESTONE_CODEC_WRITE_YAML_H_
#define LODESTONE_CODEC_WRITE_YAML_H_

#include <string>

#include "codec/json.h"

namespace lodestone {

// One block-style document that ends in a line break.
std::string WriteYaml(JsonValue value);

}  // namespace lodestone

#endif  // LODESTONE_CODEC_WRITE_YAML_H_
