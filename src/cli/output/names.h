// Objects as kubectl names them: "pod/web-0", "deployment.apps/web".

#ifndef LODESTONE_CLI_OUTPUT_NAMES_H_
#define LODESTONE_CLI_OUTPUT_NAMES_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lodestone/v1/insight.pb.h"
#include "model/kind.h"

namespace lodestone {

// The kind of pod or workload that a word such as "deploy", "Deployment" or
// "deployments.apps" stands for.
std::optional<Kind> KindOfWord(absl::string_view word);

// What an answer is about, for `-o name`.
std::vector<std::string> NamesIn(const v1::ExplainResponse& answer);
std::vector<std::string> NamesIn(const v1::Explanations& answers);
std::vector<std::string> NamesIn(const v1::SimulateResponse& answer);
std::vector<std::string> NamesIn(const v1::AuditResponse& answer);
std::vector<std::string> NamesIn(const v1::RebalanceResponse& answer);

}  // namespace lodestone

#endif  // LODESTONE_CLI_OUTPUT_NAMES_H_
