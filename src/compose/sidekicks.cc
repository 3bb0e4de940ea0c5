#include "compose/sidekicks.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/text.h"
#include "compose/labels.h"
#include "model/cattle_label.h"

namespace lodestone {
namespace {

class Merger {
 public:
  Merger(absl::string_view ns, std::vector<ComposeService>& services)
      : ns_(ns), services_(services) {
    for (ComposeService& service : services)
      by_name_[service.written_name] = &service;
  }

  void Run() {
    for (ComposeService& primary : services_) {
      for (const std::string& name : primary.sidekicks) {
        const auto found = by_name_.find(name);
        const std::string why = found == by_name_.end()
                                    ? "there is no such service"
                                    : WhyApart(primary, *found->second);
        if (why.empty()) {
          Merge(primary, *found->second);
        } else {
          primary.notes.push_back(absl::StrCat("the sidekick ", Quoted(name),
                                               " is not in this pod: ", why));
        }
      }
    }
  }

 private:
  // The label of pods that a rule of `owner` names. Nothing for a rule about
  // nodes.
  std::optional<CattleLabel> PodLabelOf(const CattleRule& rule,
                                        const ComposeService& owner) const {
    if (!rule.name.starts_with("container_label")) return std::nullopt;
    return CattleLabel::Parse(ExpandMacros(rule.item, ns_, owner));
  }

  static bool NamesService(const CattleLabel& label,
                           const ComposeService& service) {
    const absl::string_view value = label.value.view();
    return label.key == kServiceLabel &&
           absl::EqualsIgnoreCase(value.substr(value.rfind('/') + 1),
                                  service.written_name);
  }

  // Whether the rule picks out `other`, and not its `owner`.
  bool IsAbout(const CattleRule& rule, const ComposeService& owner,
               const ComposeService& other) const {
    const std::optional<CattleLabel> label = PodLabelOf(rule, owner);
    const auto matches = [&](const ComposeService& service) {
      return NamesService(*label, service) ||
             label->Matches(Labels::From(service.pod.metadata().labels()));
    };
    return label && matches(other) && !matches(owner);
  }

  // A required rule of `a` that no pod with both could keep. Null if there is
  // none.
  const CattleRule* Contradicted(const ComposeService& a,
                                 const ComposeService& b) const {
    for (const CattleRule& rule : a.rules) {
      if (rule.name == "container_label_ne" && IsAbout(rule, a, b))
        return &rule;
      const std::optional<CattleLabel> wanted =
          rule.name == "host_label" ? CattleLabel::Parse(rule.item)
                                    : std::nullopt;
      for (const CattleRule& other : b.rules) {
        const std::optional<CattleLabel> label = CattleLabel::Parse(other.item);
        if (!wanted || !label || label->key != wanted->key) continue;
        const bool same = label->value == wanted->value;
        if (other.name == "host_label_ne"
                ? same || label->any_value
                : other.name == "host_label" && !same && !label->any_value &&
                      !wanted->any_value)
          return &rule;
      }
    }
    return nullptr;
  }

  // Empty if the two can share a pod.
  std::string WhyApart(const ComposeService& primary,
                       const ComposeService& sidekick) const {
    if (sidekick.pod.spec().containers().empty())
      return "it is in another already";
    if (!sidekick.sidekicks.empty()) return "it has sidekicks itself";
    if (sidekick.global && !primary.global)
      return "only the sidekick is global";
    for (const CattleRule* rule :
         {Contradicted(primary, sidekick), Contradicted(sidekick, primary)}) {
      if (rule)
        return absl::StrCat("together they would break ", rule->name, " ",
                            Quoted(rule->item));
    }
    for (const auto& [key, value] :
         Labels::From(sidekick.pod.metadata().labels())) {
      const auto& labels = primary.pod.metadata().labels();
      if (labels.contains(key.str()) && labels.at(key.str()) != value.view())
        return absl::StrCat("their labels ", Quoted(key.view()), " differ");
    }
    for (const ComposePort& port : sidekick.ports) {
      for (const ComposePort& other : primary.ports) {
        if (port.ClashesWith(other) ||
            (port.protocol == other.protocol &&
             port.container_port == other.container_port))
          return "both use the same port";
      }
    }
    for (const ComposeService& third : services_) {
      if (&third == &primary || &third == &sidekick) continue;
      for (const CattleRule& rule : third.rules) {
        const std::optional<CattleLabel> label = PodLabelOf(rule, third);
        if (label && NamesService(*label, sidekick))
          return absl::StrCat("a rule of ", Quoted(third.written_name),
                              " names it");
      }
    }
    return "";
  }

  void Merge(ComposeService& primary, ComposeService& sidekick) const {
    // One pod keeps them together, where the rule would wait for a pod that
    // never comes.
    std::erase_if(primary.rules, [&](const CattleRule& rule) {
      return IsAbout(rule, primary, sidekick);
    });
    for (const CattleRule& rule : sidekick.rules) {
      if (!IsAbout(rule, sidekick, primary) &&
          std::ranges::count(primary.rules, rule) == 0)
        primary.rules.push_back(rule);
    }
    primary.ports.insert(primary.ports.end(), sidekick.ports.begin(),
                         sidekick.ports.end());
    primary.pod.mutable_metadata()->MergeFrom(sidekick.pod.metadata());
    k8s::PodSpec& spec = *primary.pod.mutable_spec();
    *(sidekick.starts_once ? spec.add_initcontainers()
                           : spec.add_containers()) =
        sidekick.pod.spec().containers(0);
    sidekick.pod.Clear();
    sidekick.notes.push_back(
        absl::StrCat("the sidekick is ",
                     sidekick.starts_once ? "an init container" : "a container",
                     " of ", primary.name));
    sidekick.starts_once = false;
  }

  const absl::string_view ns_;
  std::vector<ComposeService>& services_;
  absl::flat_hash_map<std::string, ComposeService*> by_name_;
};

}  // namespace

void MergeSidekicks(absl::string_view ns,
                    std::vector<ComposeService>& services) {
  Merger(ns, services).Run();
}

}  // namespace lodestone
