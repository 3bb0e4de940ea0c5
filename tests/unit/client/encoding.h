// Writes Kubernetes' protobuf by hand, so that tests do not share the schema
// that they check.

#ifndef LODESTONE_TESTS_UNIT_CLIENT_ENCODING_H_
#define LODESTONE_TESTS_UNIT_CLIENT_ENCODING_H_

#include <cstddef>
#include <string>
#include <vector>

namespace lodestone::encoding {

inline std::string Varint(size_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7)
    bytes += static_cast<char>(number | 0x80);
  return bytes + static_cast<char>(number);
}

inline std::string Field(size_t number, const std::string& value) {
  return Varint(number << 3 | 2) + Varint(value.size()) + value;
}

inline std::string Envelope(const std::string& raw) {
  return std::string("k8s\0", 4) + Field(1, Field(1, "v1")) + Field(2, raw) +
         Field(3, "") + Field(4, "");
}

inline std::string Item(const std::string& name, const std::string& version) {
  return Field(1, Field(1, name) + Field(6, version));
}

inline std::string Page(const std::string& version, const std::string& next,
                        const std::vector<std::string>& items) {
  std::string list = Field(1, Field(2, version) + Field(3, next));
  for (const std::string& item : items) list += Field(2, item);
  return Envelope(list);
}

inline std::string Failure(size_t code, const std::string& message) {
  return Field(3, message) + Varint(6 << 3) + Varint(code);
}

inline std::string Event(const std::string& type, const std::string& object) {
  return Field(1, type) + Field(2, Field(1, Envelope(object)));
}

inline std::string Frame(const std::string& event) {
  std::string frame;
  for (const int shift : {24, 16, 8, 0}) {
    frame += static_cast<char>(event.size() >> shift);
  }
  return frame + event;
}

}  // namespace lodestone::encoding

#endif  // LODESTONE_TESTS_UNIT_CLIENT_ENCODING_H_
