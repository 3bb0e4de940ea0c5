#include "rules/framework/counted.h"

#include "rules/framework/rule.h"

namespace lodestone {

void ForEachCounted(const PodSpec& spec, CountedVisitor visit) {
  for (const Rule* rule : AllRules()) {
    if (rule->counts) rule->counts(spec, visit);
  }
}

}  // namespace lodestone
