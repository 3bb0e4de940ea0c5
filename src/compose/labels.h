#ifndef LODESTONE_COMPOSE_LABELS_H_
#define LODESTONE_COMPOSE_LABELS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace lodestone {
namespace k8s {
class PodTemplateSpec;
}  // namespace k8s

// Carries one service's Docker labels into its pod template: Cattle's rules
// become annotations, or node affinity if the service is global.
class ComposeLabels {
 public:
  // `ns` may be empty. `pod` must outlive this.
  ComposeLabels(absl::string_view service, absl::string_view ns,
                k8s::PodTemplateSpec& pod);

  // Fails for a rule that would make the pod unschedulable.
  absl::Status Add(const std::string& key, absl::string_view value);
  // Call once, after the last Add. Returns what was not carried over as it was.
  std::vector<std::string> Finish();

  bool global() const { return global_; }
  bool has_rules() const { return !rules_.empty(); }

 private:
  struct Rule {
    // Such as "host_label_ne".
    std::string name;
    // Such as "disk=ssd".
    std::string item;
  };

  absl::Status AddRules(const std::string& name, absl::string_view items);
  void AddPlain(const std::string& key, absl::string_view value);
  void Annotate(const Rule& rule);
  void AddToNodeAffinity(const Rule& rule);
  std::string ExpandMacros(absl::string_view text) const;
  void Note(const Rule& rule, absl::string_view what);

  std::string service_;
  std::string ns_;
  k8s::PodTemplateSpec& pod_;
  bool global_ = false;
  std::vector<Rule> rules_;
  std::vector<std::string> notes_;
};

}  // namespace lodestone

#endif  // LODESTONE_COMPOSE_LABELS_H_
