#include "client/list.h"

#include <glog/logging.h>

#include <memory>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "client/reader.h"
#include "client/watcher.h"
#include "kube/convert.h"

namespace lodestone {

absl::Status ListKind(
    ApiClient& client, Kind kind,
    absl::FunctionRef<void(const google::protobuf::Message&)> visit) {
  const absl::string_view resource = InfoOf(kind).resource;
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
  const WatchOptions defaults;
  return At(absl::StrCat("cannot list ", resource),
            Reader(client, kind)
                .List(defaults.page_size, defaults.list_silence, parse)
                .status());
}

}  // namespace lodestone
