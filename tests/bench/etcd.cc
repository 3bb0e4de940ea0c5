#include "tests/bench/etcd.h"

#include <curl/curl.h>

#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "k8s/meta.pb.h"
#include "tests/support/workload/field.h"

namespace lodestone {
namespace {

using workload::Delimited;

std::string KeyOf(Kind kind, const k8s::ObjectMeta& metadata) {
  const KindInfo& info = InfoOf(kind);
  return absl::StrCat(
      "/registry/", kind == Kind::kNode ? "minions" : info.resource, "/",
      metadata.namespace_(), info.namespaced ? "/" : "", metadata.name());
}

size_t Collect(char* data, size_t /*one*/, size_t size, void* text) {
  static_cast<std::string*>(text)->append(data, size);
  return size;
}

// One gRPC call, by hand: it needs neither etcd's schema nor a stub. Each gets
// its own connection, since curl 7.88 cannot reuse a plain-text HTTP/2 one.
absl::Status Call(const std::string& url, const std::string& message) {
  std::string frame(1, '\0');
  for (const int shift : {24, 16, 8, 0}) {
    frame += static_cast<char>(message.size() >> shift);
  }
  frame += message;

  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl_slist_append(
          curl_slist_append(nullptr, "Content-Type: application/grpc"),
          "TE: trailers"),
      curl_slist_free_all);
  const std::unique_ptr<CURL, void (*)(CURL*)> owner(curl_easy_init(),
                                                     curl_easy_cleanup);
  CURL* curl = owner.get();
  std::string reply;
  std::string trailers;
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, 120L);
  curl_easy_setopt(curl, CURLOPT_HTTP_VERSION,
                   CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, frame.data());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE,
                   static_cast<curl_off_t>(frame.size()));
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Collect);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply);
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, Collect);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &trailers);
  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) {
    return absl::UnavailableError(
        absl::StrCat(url, ": ", curl_easy_strerror(code)));
  }
  if (absl::StrContains(trailers, "grpc-status: 0\r")) return absl::OkStatus();
  return absl::UnknownError(absl::StrCat(url, ": ", trailers));
}

}  // namespace

void EtcdWriter::Put(Kind kind, const k8s::ObjectMeta& metadata,
                     const google::protobuf::Message& object) {
  const KindInfo& info = InfoOf(kind);
  const std::string type =
      Delimited(1, info.api_version) + Delimited(2, info.name);
  const std::string stored = std::string("k8s\0", 4) + Delimited(1, type) +
                             Delimited(2, object.SerializeAsString());
  // RequestOp.request_put{key, value}
  Add(Delimited(2, Delimited(1, KeyOf(kind, metadata)) + Delimited(2, stored)));
}

void EtcdWriter::Delete(Kind kind, const k8s::ObjectMeta& metadata) {
  // RequestOp.request_delete_range{key}
  Add(Delimited(3, Delimited(1, KeyOf(kind, metadata))));
}

void EtcdWriter::Add(absl::string_view operation) {
  // TxnRequest.success
  request_ += Delimited(2, operation);
  if (++operations_ == batch_) Flush().IgnoreError();
}

absl::Status EtcdWriter::Flush() {
  if (status_.ok() && operations_ > 0) {
    status_ = Call(url_ + "/etcdserverpb.KV/Txn", request_);
  }
  request_.clear();
  operations_ = 0;
  return status_;
}

}  // namespace lodestone
