#include "client/claim_writer.h"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "client/exchange.h"
#include "client/url.h"
#include "client/wire.h"
#include "k8s/devices.pb.h"
#include "k8s/wire.pb.h"

namespace lodestone {
namespace {

// What the server sent, with the consumer or else the finalizer added. Fields
// that Lodestone does not know are kept.
absl::StatusOr<std::string> Amended(const absl::StatusOr<std::string>& body,
                                    const ResourceClaim& after,
                                    bool adds_consumer) {
  RETURN_IF_ERROR(body.status());
  ASSIGN_OR_RETURN(const absl::string_view raw, OpenEnvelope(*body));
  k8s::Envelope envelope;
  k8s::ResourceClaim claim;
  if (!ParseMessage(absl::string_view(*body).substr(kMagic.size()), envelope) ||
      !ParseMessage(raw, claim))
    return absl::DataLossError("the API server sent a malformed claim");
  if (claim.metadata().uid() != after.uid)
    return absl::AbortedError("the claim has been replaced");
  if (adds_consumer) {
    const ResourceClaim::Consumer& pod = after.reserved_for.back();
    auto& consumers = *claim.mutable_status()->mutable_reservedfor();
    if (std::ranges::none_of(consumers, [&](const auto& each) {
          return each.uid() == pod.uid;
        })) {
      auto& added = *consumers.Add();
      added.set_resource("pods");
      added.set_name(pod.name.str());
      added.set_uid(pod.uid);
    }
  } else if (std::ranges::count(claim.metadata().finalizers(),
                                kDeviceFinalizer) == 0) {
    claim.mutable_metadata()->add_finalizers(std::string(kDeviceFinalizer));
  }
  envelope.set_raw(claim.SerializeAsString());
  return absl::StrCat(kMagic, envelope.SerializeAsString());
}

}  // namespace

void WriteClaim(Dispatcher& dispatcher, const DeviceClaimWrite& write,
                absl::Duration timeout, Cluster::Done done) {
  using Body = absl::StatusOr<std::string>;
  const auto send = [&dispatcher, timeout](
                        Request request,
                        std::function<void(const Body&)> then) {
    dispatcher.Send({.request = std::move(request),
                     .timeout = timeout,
                     .urgent = true,
                     .done = std::move(then)});
  };
  const bool is_creation = !write.create.empty();
  const bool is_status = !is_creation && write.patch.empty();
  DeviceClaimWrite rest = write;
  const std::string body = std::exchange(is_creation ? rest.create
                                         : is_status ? rest.status_patch
                                                     : rest.patch,
                                         "");
  const auto go_on = [&dispatcher, rest, timeout,
                      done = std::move(done)](const Body& reply) {
    reply.ok() && !rest.status_patch.empty()
        ? WriteClaim(dispatcher, rest, timeout, done)
        : done(reply.status());
  };
  const std::string all =
      CollectionPath(write.after->kind, write.after->ns.view());
  if (is_creation)
    return send(
        {.method = "POST", .path = all, .accept = kMetadataOnly, .body = body},
        go_on);

  const std::string own =
      absl::StrCat(all, "/", PathSegment(write.after->name));
  if (write.deletes) return send({.method = "DELETE", .path = own}, go_on);
  const std::string path = is_status ? own + "/status" : own;
  const auto put = [=, after = write.after](const Body& read) {
    const Body amended = Amended(read, *after, is_status);
    if (!amended.ok()) return go_on(amended);
    send({"PUT", path, kMetadataOnly, std::string(kProtobufType), *amended},
         go_on);
  };
  send({"PATCH", path, kMetadataOnly, "application/strategic-merge-patch+json",
        body},
       [=, may_amend = !is_status || write.only_reserves](const Body& reply) {
         may_amend&& absl::IsInvalidArgument(reply.status())
             ? send({.path = own}, put)
             : go_on(reply);
       });
}

}  // namespace lodestone
