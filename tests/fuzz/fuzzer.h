#ifndef LODESTONE_TESTS_FUZZ_FUZZER_H_
#define LODESTONE_TESTS_FUZZ_FUZZER_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "absl/strings/string_view.h"

namespace lodestone {

using Decoder = void (*)(absl::string_view input);

// The first byte picks the decoder that gets the rest: '0' is the first.
inline int RunDecoder(const uint8_t* data, size_t size,
                      std::initializer_list<Decoder> decoders) {
  if (size > 0) {
    const size_t choice = static_cast<uint8_t>(data[0] - '0') % decoders.size();
    decoders.begin()[choice](
        {reinterpret_cast<const char*>(data) + 1, size - 1});
  }
  return 0;
}

}  // namespace lodestone

#endif  // LODESTONE_TESTS_FUZZ_FUZZER_H_
