#ifndef LODESTONE_SERVER_EXPLANATION_JSON_H_
#define LODESTONE_SERVER_EXPLANATION_JSON_H_

#include "placement/explanation.h"
#include "server/json_writer.h"

namespace lodestone {

// Adds the members "nodes" and "notes" to the object that `json` has open.
void WriteExplanation(const Explanation& explanation, JsonWriter& json);

}  // namespace lodestone

#endif  // LODESTONE_SERVER_EXPLANATION_JSON_H_
