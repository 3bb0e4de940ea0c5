#include "insight/explain/notes.h"

#include <set>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/symbol.h"
#include "base/text.h"
#include "index/node_table.h"
#include "model/own_rules.h"
#include "rules/framework/counted.h"
#include "rules/framework/evaluate.h"
#include "workloads/caveats.h"

namespace lodestone {
namespace {

std::set<Symbol> TopologyKeysOf(const PodSpec& spec) {
  std::set<Symbol> keys = {spec.gang.required_key, spec.gang.preferred_key};
  ForEachCounted(
      spec, [&](const Counted& counted) { keys.insert(counted.topology_key); });
  keys.erase(Symbol());
  return keys;
}

// Null for a pod that has a node or a gang.
const AffinityTerm* SelfAffinityOf(const View& view, const Pod& pod) {
  if (!pod.node_name.empty() || view.options().KeepsGangOf(*pod.spec))
    return nullptr;
  for (const AffinityTerm& term : pod.spec->terms) {
    if (term.type == AffinityTerm::Type::kRequiredAffinity &&
        view.objects().Selects(*term.selector, pod))
      return &term;
  }
  return nullptr;
}

}  // namespace

std::vector<Warning> WarningsOf(const View& view, const PodSpec& spec) {
  std::vector<Warning> warnings;
  const NodeTable& nodes = view.nodes();
  if (spec.own_rules && !view.options().Serves(spec)) {
    warnings.push_back(
        {"OtherScheduler",
         absl::StrCat(
             "nothing enforces Lodestone's rules, as schedulerName is ",
             spec.scheduler_name.view(), " and not ",
             absl::StrJoin(view.options().scheduler_names, " or "))});
  }
  if (!spec.gang.name.empty() && !spec.gang.is_in_annotation() &&
      view.options().Serves(spec) && !view.options().KeepsGangOf(spec)) {
    warnings.push_back(
        {"IgnoredGang",
         absl::StrCat(
             "the PodGroup ", spec.gang.name.view(),
             " is ignored: kube-scheduler and the extender place one pod at a "
             "time, and only Lodestone's own loop keeps gangs whole")});
  }
  for (const Symbol& key : TopologyKeysOf(spec)) {
    if (nodes.size() == 0 || !nodes.topology(key).nodes().empty()) continue;
    warnings.push_back(
        {"UnknownTopologyKey",
         absl::StrCat("no node has the topology key ", Quoted(key.view()))});
  }
  return warnings;
}

std::vector<std::string> NotesOn(const View& view, const Pod& pod) {
  std::vector<std::string> notes;
  for (const Warning& warning : WarningsOf(view, *pod.spec))
    notes.push_back(AsSentence(warning.message));
  if (const AffinityTerm* term = SelfAffinityOf(view, pod)) {
    notes.push_back(absl::StrCat(
        "These pods require each other but are placed one at a time, so the "
        "first can pick a ",
        term->topology_key.view(),
        " with no room for the rest. To place them together, give them gang: "
        "{name: NAME, minPods: COUNT} in the annotation ",
        kRulesAnnotation, ", under Lodestone's own loop."));
  }
  if (const absl::Status scorable = CheckScorable(*pod.spec); !scorable.ok()) {
    notes.push_back(
        absl::StrCat("Scheduling fails whenever several nodes fit, because ",
                     scorable.message(), "."));
  }
  return notes;
}

}  // namespace lodestone
