#ifndef LODESTONE_CODEC_YAML_MENDER_H_
#define LODESTONE_CODEC_YAML_MENDER_H_

#include <string>

#include "absl/strings/string_view.h"

namespace lodestone {

// Rewrites the few forms that Lodestone 0.1.0 read, but that libyaml and
// kubectl refuse, such as a tab on a blank line. It touches only text that has
// been refused, and keeps every line where it was.
class YamlMender {
 public:
  // `text` must outlive this.
  explicit YamlMender(absl::string_view text)
      : text_(text), budget_((size_t{1} << 20) + 16 * text.size()) {}

  absl::string_view text() const { return text_; }

  // Takes libyaml's words, and the number of characters before the fault. False
  // if it is no such form, or if parsing again would cost too much.
  bool Mend(absl::string_view problem, size_t characters);

 private:
  absl::string_view text_;
  std::string mended_;
  // How many more bytes may be parsed again.
  size_t budget_;
};

}  // namespace lodestone

#endif  // LODESTONE_CODEC_YAML_MENDER_H_
