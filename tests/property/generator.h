#ifndef LODESTONE_TESTS_PROPERTY_GENERATOR_H_
#define LODESTONE_TESTS_PROPERTY_GENERATOR_H_

#include <random>
#include <string>

#include "model/kind.h"

namespace lodestone {

// Writes random objects as YAML. Names, labels and values come from small sets,
// so that objects often replace and select one another.
class Generator {
 public:
  explicit Generator(int seed) : random_(seed) {}

  int Below(int bound) { return static_cast<int>(random_() % bound); }
  bool Chance(int percent) { return Below(100) < percent; }

  // Any kind but a disruption budget. Pods are pending, and have no UID.
  std::string Object(Kind kind);
  // The status of a pod whose containers are being resized.
  std::string ResizeStatus();
  std::string NodeName();
  std::string PodLabels();

 private:
  // Expands each <name> in `pattern`, from left to right.
  std::string Expand(const std::string& pattern);

  std::mt19937 random_;
};

}  // namespace lodestone

#endif  // LODESTONE_TESTS_PROPERTY_GENERATOR_H_
