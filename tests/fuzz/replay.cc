// Stands in for libFuzzer's main: it gives a fuzzer each file of a folder.

#include <glog/logging.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <vector>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

int main(int argc, char** argv) {
  CHECK_EQ(argc, 2) << "give one folder of seeds";
  CHECK(!std::filesystem::is_empty(argv[1])) << argv[1] << " has no seeds";
  for (const auto& seed : std::filesystem::directory_iterator(argv[1])) {
    std::cerr << seed.path().string() << '\n';
    std::ifstream file(seed.path(), std::ios::binary);
    const std::vector<uint8_t> bytes(std::istreambuf_iterator<char>(file), {});
    LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
  }
}
