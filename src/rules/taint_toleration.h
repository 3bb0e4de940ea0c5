#ifndef LODESTONE_RULES_TAINT_TOLERATION_H_
#define LODESTONE_RULES_TAINT_TOLERATION_H_

#include "rules/framework/rule.h"

namespace lodestone {

extern const Rule kTaintToleration;

}  // namespace lodestone

#endif  // LODESTONE_RULES_TAINT_TOLERATION_H_
