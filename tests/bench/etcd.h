#ifndef LODESTONE_TESTS_BENCH_ETCD_H_
#define LODESTONE_TESTS_BENCH_ETCD_H_

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "model/kind.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace lodestone {
namespace k8s {
class ObjectMeta;
}  // namespace k8s

// Writes objects into etcd as the API server stores them, which is some fifty
// times quicker than creating them through it.
class EtcdWriter {
 public:
  // Sends `batch` changes in each transaction. These share a revision, and a
  // watch cannot resume within one, so use 1 while an API server runs.
  EtcdWriter(std::string url, int batch)
      : url_(std::move(url)), batch_(batch) {}

  template <typename Message>
  void Put(Kind kind, const Message& object) {
    Put(kind, object.metadata(), object);
  }
  void Delete(Kind kind, const k8s::ObjectMeta& metadata);

  // Sends what is left, and returns the first failure so far.
  absl::Status Flush();

 private:
  void Put(Kind kind, const k8s::ObjectMeta& metadata,
           const google::protobuf::Message& object);
  void Add(absl::string_view operation);

  const std::string url_;
  const int batch_;
  // A TxnRequest of `operations_` changes.
  std::string request_;
  int operations_ = 0;
  absl::Status status_;
};

}  // namespace lodestone

#endif  // LODESTONE_TESTS_BENCH_ETCD_H_
