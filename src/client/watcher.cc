#include "client/watcher.h"

#include <glog/logging.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <thread>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/status_macros.h"
#include "client/reader.h"
#include "client/wire.h"
#include "glog/logging.h"
#include "k8s/cluster.pb.h"
#include "kube/convert.h"
#include "model/kind.h"
#include "model/version.h"

namespace lodestone {
namespace {

// timeoutSeconds is a whole number, and 0 means no limit.
constexpr absl::Duration kShortestWatch = absl::Seconds(1);
// An API server that is starting forbids everything until it has read the
// roles. So a kind that was listed is given up only after so many denials.
constexpr int kMaxDenials = 5;

}  // namespace

// At worst a stall starts as a watch does. It is found after a quarter and a
// twelfth of the limit, which leaves time to back off and to list again.
WatchOptions WatchOptions::ForMaxStaleness(absl::Duration max_staleness) {
  WatchOptions options;
  options.watch_timeout = std::min(options.watch_timeout, max_staleness / 4);
  options.stall_grace =
      std::clamp(max_staleness / 12, absl::Seconds(1), options.stall_grace);
  // A big page takes the server a while, whatever the limit.
  options.list_silence =
      std::clamp(max_staleness / 3, absl::Seconds(10), options.list_silence);
  options.min_backoff = std::min(options.min_backoff, max_staleness / 30);
  options.max_backoff = std::min(options.max_backoff, max_staleness / 6);
  return options;
}

// Lists one kind, then watches it, and lists again only if it cannot resume.
class Watcher::Reflector {
 public:
  Reflector(ApiClient& client, ObjectSink& sink, Kind kind,
            const WatchOptions& options)
      : sink_(sink),
        kind_(kind),
        options_(options),
        reader_(client, kind),
        message_(NewMessage(kind)),
        random_(std::random_device()()),
        thread_([this] { Run(); }) {}

  ~Reflector() {
    reader_.Cancel();
    thread_.join();
  }

  bool CatchesUp() const { return kind_ != Kind::kPod && IsReadByRules(kind_); }
  void CatchUp() { reader_.Interrupt(); }
  Uptime caught_up_to() const {
    return absl::Nanoseconds(caught_up_to_.load());
  }

 private:
  void SetCaughtUpTo(Uptime time) {
    caught_up_to_ = absl::ToInt64Nanoseconds(time);
  }

  absl::string_view resource() const { return InfoOf(kind_).resource; }

  void Run() {
    while (true) {
      const bool listing = version_.empty();
      const absl::Status status = listing ? List() : Watch();
      if (reader_.cancelled()) return;
      unpaged_ = listing && absl::IsOutOfRange(status);
      if (status.ok()) continue;
      heard_ = false;
      if (status == Reader::Interrupted()) continue;
      if (InfoOf(kind_).need != Need::kRequired) {
        if (absl::IsNotFound(status) ||
            (absl::IsPermissionDenied(status) &&
             (!is_listed_ || ++denials_ >= kMaxDenials))) {
          DoWithout(status);
          continue;
        }
        if (listing) sink_.Unlisted(kind_);
      }
      // After a malformed event, resuming would only meet it again.
      if (absl::IsOutOfRange(status) || absl::IsDataLoss(status)) {
        version_.clear();
      }
      backoff_ =
          std::clamp(2 * backoff_, options_.min_backoff, options_.max_backoff);
      const absl::Duration delay =
          reader_.retry_after() + Between(backoff_ / 2, backoff_);
      LOG(WARNING) << "cannot " << (listing ? "list " : "watch ") << resource()
                   << ": " << status.message() << "; "
                   << (version_.empty() ? "listing" : "resuming") << " in "
                   << absl::Trunc(delay, absl::Milliseconds(1));
      reader_.Sleep(delay);
    }
  }

  // The cluster may come to serve the kind, or to allow it, at any time.
  void DoWithout(const absl::Status& refusal) {
    // What was listed earlier can no longer be kept current.
    if (std::exchange(is_listed_, false)) {
      version_.clear();
      sink_.BeginList(kind_);
      sink_.EndList(kind_);
    }
    sink_.Unlisted(kind_);
    SetCaughtUpTo(kNever);
    // Most clusters lack the custom resources, and the newest kind.
    const bool expected =
        absl::IsNotFound(refusal) &&
        (InfoOf(kind_).is_custom() || kind_ == Kind::kDeviceTaintRule);
    LOG_IF(WARNING, !expected && !std::exchange(refused_, true))
        << "cannot read " << resource()
        << ", so what depends on them is not judged: " << refusal.message();
    reader_.Sleep(Between(options_.max_backoff / 2, options_.max_backoff));
  }

  // A cluster is upgraded while its watches go on.
  absl::Status FollowVersion(absl::Duration silence) {
    if (kind_ != Kind::kNode) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Version version, reader_.ServerVersion(silence));
    if (std::exchange(server_version_, version) != version)
      sink_.SetVersion(version);
    return absl::OkStatus();
  }

  absl::Status List() {
    RETURN_IF_ERROR(FollowVersion(options_.list_silence));
    const Uptime start = options_.clock();
    // Begun only once the server answers, so that an outage counts as no list.
    int64_t items = 0;
    const auto visit = [&](absl::string_view item) {
      if (items++ == 0) sink_.BeginList(kind_);
      Upsert(item);
      return absl::OkStatus();
    };
    ASSIGN_OR_RETURN(version_, reader_.List(unpaged_ ? 0 : options_.page_size,
                                            options_.list_silence, visit));
    if (items == 0) sink_.BeginList(kind_);
    sink_.EndList(kind_);
    is_listed_ = true;
    denials_ = 0;
    SetCaughtUpTo(start);
    VLOG(1) << "listed " << items << " " << resource();
    return absl::OkStatus();
  }

  absl::Status Watch() {
    FollowVersion(options_.stall_grace).IgnoreError();
    // A short watch soon proves even an idle kind to be up to date.
    const absl::Duration wanted =
        !heard_
            ? kShortestWatch
            : Between(options_.watch_timeout * 2 / 3, options_.watch_timeout);
    const absl::Duration timeout =
        std::max(absl::Floor(wanted, absl::Seconds(1)), kShortestWatch);
    const Uptime start = options_.clock();
    FrameReader frames;
    const auto apply = [this](absl::string_view frame) { return Apply(frame); };
    RETURN_IF_ERROR(reader_.Watch(
        version_, timeout, timeout + options_.stall_grace,
        [&](absl::string_view bytes) { return frames.Feed(bytes, apply); }));
    if (frames.mid_frame()) {
      return absl::UnavailableError("the stream ended inside an event");
    }
    // A server that is shutting down also ends its watches cleanly.
    if (options_.clock() - start < timeout * 0.9) {
      return absl::UnavailableError("the server ended the watch early");
    }
    SetCaughtUpTo(start);
    Heard();
    return absl::OkStatus();
  }

  absl::Status Apply(absl::string_view frame) {
    ASSIGN_OR_RETURN(const WatchEvent event, ParseWatchEvent(frame));
    if (event.type == WatchEvent::Type::kUpsert) {
      Upsert(event.object);
    } else if (event.type == WatchEvent::Type::kDelete) {
      RETURN_IF_ERROR(Erase(event.object));
    }
    if (!event.resource_version.empty()) {
      version_ = std::string(event.resource_version);
    }
    Heard();
    return absl::OkStatus();
  }

  void Upsert(absl::string_view object) {
    if (ParseMessage(object, *message_)) {
      sink_.Upsert(ToObject(kind_, *message_));
    } else {
      LOG(WARNING) << "skipped the malformed " << InfoOf(kind_).name << " "
                   << NameInMessage(object);
      sink_.Skipped(kind_);
    }
  }

  // A deletion cannot be skipped: the object would stay for ever. A Namespace
  // is metadata alone, which reads as the start of any kind.
  absl::Status Erase(absl::string_view object) {
    if (!ParseMessage(object, *message_)) {
      k8s::Namespace named;
      if (!ParseMessage(object, named)) {
        return absl::DataLossError("cannot tell which object was deleted");
      }
      named.DiscardUnknownFields();
      ParseMessage(named.SerializeAsString(), *message_);
    }
    sink_.Erase(*ToObject(kind_, *message_));
    return absl::OkStatus();
  }

  void Heard() {
    heard_ = true;
    denials_ = 0;
    backoff_ = absl::ZeroDuration();
    sink_.Heard(kind_);
  }

  absl::Duration Between(absl::Duration low, absl::Duration high) {
    return low + (high - low) * std::uniform_real_distribution<>()(random_);
  }

  ObjectSink& sink_;
  const Kind kind_;
  const WatchOptions options_;
  Reader reader_;
  const std::unique_ptr<google::protobuf::Message> message_;
  std::minstd_rand random_;
  // Where to resume. Empty if a list is due.
  std::string version_;
  std::optional<Version> server_version_;
  // Whether the watch has proved alive since the last list or fault.
  bool heard_ = false;
  // Whether the last list outlived its continue token, as the next might too.
  bool unpaged_ = false;
  // Whether the sink has a whole list, and the denials since the last answer.
  bool is_listed_ = false;
  int denials_ = 0;
  // Whether the log has said that the kind is refused.
  bool refused_ = false;
  absl::Duration backoff_;
  // In nanoseconds.
  std::atomic<int64_t> caught_up_to_ = INT64_MIN;
  std::thread thread_;
};

Watcher::Watcher(ApiClient& client, ObjectSink& sink,
                 const WatchOptions& options) {
  for (const KindInfo& info : kKinds) {
    reflectors_.push_back(
        std::make_unique<Reflector>(client, sink, info.kind, options));
  }
}

Watcher::~Watcher() = default;

void Watcher::CatchUp() {
  for (const auto& reflector : reflectors_) {
    if (reflector->CatchesUp()) reflector->CatchUp();
  }
}

Uptime Watcher::CaughtUpTo() const {
  Uptime time = kNever;
  for (const auto& reflector : reflectors_) {
    if (reflector->CatchesUp())
      time = std::min(time, reflector->caught_up_to());
  }
  return time;
}

}  // namespace lodestone
