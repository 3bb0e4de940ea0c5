#include "client/list.h"

#include <glog/logging.h>

#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "client/exchange.h"
#include "client/reader.h"
#include "client/url.h"
#include "client/watcher.h"
#include "k8s/pod.pb.h"
#include "kube/convert.h"
#include "kube/template_digest.h"
#include "model/pod.h"

namespace lodestone {

namespace {

bool StillCounts(const k8s::Pod& pod) {
  return pod.status().phase() != "Succeeded" ||
         !ToPod(pod)->spec->gang.name.empty();
}

using Visitor = absl::FunctionRef<void(const google::protobuf::Message&)>;

// Someone is waiting for the answer, which can do without.
constexpr absl::Duration kEvidenceSilence = absl::Seconds(10);

// A page of JSON is held whole, and a workload can be large.
constexpr int kWorkloadsPerPage = 100;

absl::Status ListWith(Reader&& reader, Kind kind, absl::Duration silence,
                      Templates templates, Visitor visit) {
  const bool in_json = templates == Templates::kCompared && HasRevisions(kind);
  if (in_json) reader.UseJson();
  const int page_size = in_json ? kWorkloadsPerPage : WatchOptions().page_size;
  const std::unique_ptr<google::protobuf::Message> message = NewMessage(kind);
  const auto parse = [&](absl::string_view item) {
    if (ParseMessage(item, *message)) {
      visit(*message);
    } else {
      LOG(WARNING) << "skipped the malformed " << InfoOf(kind).name << " "
                   << NameInMessage(item);
    }
    return absl::OkStatus();
  };
  return At(absl::StrCat("cannot list ", InfoOf(kind).resource),
            reader.List(page_size, silence, parse).status());
}

std::string FieldSelectorOf(Kind kind, absl::string_view name) {
  std::vector<std::string> terms;
  if (kind == Kind::kPod) terms.emplace_back("status.phase=Failed");
  if (kind == Kind::kEvent) {
    for (const absl::string_view reason : kRoutineReasons)
      terms.push_back(absl::StrCat("reason!=", reason));
  }
  if (!name.empty())
    terms.push_back(absl::StrCat(
        kind == Kind::kEvent ? "involvedObject" : "metadata", ".name=",
        absl::StrReplaceAll(name,
                            {{"\\", "\\\\"}, {",", "\\,"}, {"=", "\\="}})));
  return absl::StrJoin(terms, ",");
}

}  // namespace

absl::Status ListKind(ApiClient& client, Kind kind, Visitor visit,
                      Templates templates) {
  return ListWith(Reader(client, kind), kind, WatchOptions().list_silence,
                  templates, [&](const google::protobuf::Message& message) {
                    if (kind != Kind::kPod ||
                        StillCounts(static_cast<const k8s::Pod&>(message)))
                      visit(message);
                  });
}

absl::Status ListEvidence(ApiClient& client, Kind kind, const Symbol& ns,
                          absl::string_view name, Visitor visit) {
  const auto list = [&](const std::string& collection) {
    const std::string path = absl::StrCat(
        collection,
        "?fieldSelector=", PercentEncoded(FieldSelectorOf(kind, name)), "&");
    return ListWith(
        Reader(client, kind, path), kind, kEvidenceSilence,
        Templates::kCompared, [&](const google::protobuf::Message& message) {
          if (kind != Kind::kPod ||
              ToPod(static_cast<const k8s::Pod&>(message))->WasRefused())
            visit(message);
        });
  };
  const std::string collection = CollectionPath(kind, ns.view());
  absl::Status status = list(collection);
  if (kind != Kind::kKueueWorkload || !absl::IsNotFound(status)) return status;
  // Kueue's next version has the same fields.
  return list(absl::StrReplaceAll(collection, {{"/v1beta1/", "/v1beta2/"}}));
}

absl::StatusOr<Version> ReadVersion(ApiClient& client) {
  return Reader(client, Kind::kNode).ServerVersion(WatchOptions().list_silence);
}

absl::StatusOr<std::vector<ObjectPtr>> ApiEvidence::Find(
    Kind kind, const Symbol& ns, absl::string_view name) const {
  std::vector<ObjectPtr> found;
  RETURN_IF_ERROR(ListEvidence(client_, kind, ns, name,
                               [&](const google::protobuf::Message& message) {
                                 found.push_back(ToObject(kind, message));
                               }));
  return found;
}

}  // namespace lodestone
