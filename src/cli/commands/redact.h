#ifndef LODESTONE_CLI_COMMANDS_REDACT_H_
#define LODESTONE_CLI_COMMANDS_REDACT_H_

#include "google/protobuf/message.h"
#include "model/kind.h"

namespace lodestone {

// Takes from a message of NewMessage(kind) the free text that no decision
// reads. The messages have no field for env, commands or Secrets, but an
// annotation such as last-applied-configuration repeats them all.
void Redact(Kind kind, google::protobuf::Message& message);

}  // namespace lodestone

#endif  // LODESTONE_CLI_COMMANDS_REDACT_H_
