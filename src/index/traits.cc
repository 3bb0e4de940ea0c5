#include "index/traits.h"

#include <algorithm>

namespace lodestone {
namespace {

Trait KeyTrait(const Symbol& key) { return MixHashes(1, key.folded_hash()); }

Trait NameTrait(absl::string_view name) {
  return MixHashes(2, FoldedHash(name));
}

Trait LabelTrait(uint64_t key_hash, const Symbol& value) {
  return MixHashes(key_hash, value.folded_hash());
}

template <typename Vector>
void MakeDistinct(Vector& traits) {
  std::sort(traits.begin(), traits.end());
  traits.erase(std::unique(traits.begin(), traits.end()), traits.end());
}

}  // namespace

Trait NamespaceTrait(const Symbol& ns) {
  static const uint64_t key_hash = FoldedHash(kStackLabel);
  return LabelTrait(key_hash, ns);
}

Traits TraitsOf(const Pod& pod) {
  static const uint64_t service_hash = FoldedHash(kServiceLabel);
  Traits traits = {NamespaceTrait(pod.ns), NameTrait(pod.name)};
  if (!pod.spec->service.empty()) {
    traits.push_back(LabelTrait(service_hash, pod.spec->service));
  }
  for (const auto& [key, value] : pod.labels) {
    traits.push_back(KeyTrait(key));
    traits.push_back(LabelTrait(key.folded_hash(), value));
  }
  MakeDistinct(traits);
  return traits;
}

std::vector<Anchor> AnchorsOf(const PodSelector& selector) {
  std::vector<Anchor> anchors;
  for (const Requirement& requirement : selector.labels.requirements) {
    if (requirement.op == Requirement::Operator::kExists) {
      anchors.push_back({KeyTrait(requirement.key)});
    } else if (requirement.op == Requirement::Operator::kIn) {
      Anchor& anchor = anchors.emplace_back();
      for (const Symbol& value : requirement.values) {
        anchor.push_back(LabelTrait(requirement.key.folded_hash(), value));
      }
      MakeDistinct(anchor);
    }
  }
  if (const auto& label = selector.cattle_label) {
    if (!label->any_value) {
      anchors.push_back({LabelTrait(label->key.folded_hash(), label->value)});
    } else if (label->key != kStackLabel && label->key != kServiceLabel) {
      anchors.push_back({KeyTrait(label->key)});
    }
  }
  if (!selector.name.empty())
    anchors.push_back({NameTrait(selector.name.view())});
  return anchors;
}

Anchor NamespaceAnchorOf(const PodSelector& selector) {
  Anchor anchor;
  if (selector.namespace_selector.matches_nothing) {
    for (const Symbol& ns : selector.namespaces)
      anchor.push_back(NamespaceTrait(ns));
  }
  MakeDistinct(anchor);
  return anchor;
}

}  // namespace lodestone
