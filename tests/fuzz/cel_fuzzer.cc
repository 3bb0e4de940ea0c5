// Device selectors, which any author of a claim can write.

#include <cstddef>
#include <cstdint>
#include <string>

#include "cel/expression.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace cel = lodestone::cel;
  const auto parsed =
      cel::Expression::Parse({reinterpret_cast<const char*>(data), size});
  const cel::Value device{
      cel::Map{cel::MakeParts({{std::string("gpu.example.com")}},
                              {{std::string("driver")}}),
               true}};
  if (parsed.ok()) parsed->Evaluate(device);
  return 0;
}
