#include "client/list.h"

#include <glog/logging.h>

#include <memory>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "client/reader.h"
#include "client/watcher.h"
#include "k8s/pod.pb.h"
#include "kube/convert.h"
#include "model/pod.h"

namespace lodestone {

namespace {

bool StillCounts(const k8s::Pod& pod) {
  return pod.status().phase() != "Succeeded" ||
         !ToPod(pod)->spec->gang.name.empty();
}

}  // namespace

absl::Status ListKind(
    ApiClient& client, Kind kind,
    absl::FunctionRef<void(const google::protobuf::Message&)> visit) {
  const absl::string_view resource = InfoOf(kind).resource;
  const std::unique_ptr<google::protobuf::Message> message = NewMessage(kind);
  const auto parse = [&](absl::string_view item) {
    if (ParseMessage(item, *message)) {
      if (kind != Kind::kPod || StillCounts(static_cast<k8s::Pod&>(*message)))
        visit(*message);
    } else {
      LOG(WARNING) << "skipped the malformed " << InfoOf(kind).name << " "
                   << NameInMessage(item);
    }
    return absl::OkStatus();
  };
  const WatchOptions defaults;
  return At(absl::StrCat("cannot list ", resource),
            Reader(client, kind)
                .List(defaults.page_size, defaults.list_silence, parse)
                .status());
}

}  // namespace lodestone
