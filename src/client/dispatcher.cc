#include "client/dispatcher.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/api_cluster.h"
#include "client/authenticator.h"

namespace lodestone {
namespace {

// libcurl opens another connection for each 100 streams.
constexpr size_t kUrgentSlots = 128;
constexpr size_t kOtherSlots = 64;
constexpr absl::Duration kDefaultRetryDelay = absl::Milliseconds(250);

// Whether a request that got `reply` may have been carried out. A server that
// fails or times out may have stored the write first.
bool MayHaveActed(const Reply& reply) {
  const bool refused = reply.http_status >= 300 && reply.http_status < 500;
  return reply.sends > (refused ? 1 : 0);
}

}  // namespace

struct Dispatcher::Job {
  bool writes() const { return call.request.method != "GET"; }

  Call call;
  Uptime deadline;
  // Of the attempt in flight.
  std::optional<Transfer> transfer;
  Uptime started;
  bool may_have_acted = false;
  bool reauthenticated = false;
  // Set once the job only waits to report this.
  absl::Status unknown;
};

Dispatcher::Dispatcher(ApiClient& client, std::function<bool()> may_write)
    : client_(client),
      may_write_(std::move(may_write)),
      multi_(curl_multi_init()),
      urgent_{.slots = kUrgentSlots},
      others_{.slots = kOtherSlots},
      thread_([this] { Run(); }) {}

Dispatcher::~Dispatcher() {
  Drain(absl::ZeroDuration());
  {
    const MutexLock lock(mutex_);
    stopping_ = true;
    curl_multi_wakeup(multi_.get());
  }
  thread_.join();
}

void Dispatcher::Send(Call call) {
  auto job = std::make_unique<Job>();
  job->deadline = UptimeNow() + call.timeout;
  job->call = std::move(call);
  const MutexLock lock(mutex_);
  ++pending_;
  inbox_.push_back(std::move(job));
  if (inbox_.size() == 1) curl_multi_wakeup(multi_.get());
}

RequestCounts Dispatcher::CountRequests() {
  const MutexLock lock(mutex_);
  return requests_;
}

bool Dispatcher::Drain(absl::Duration grace) {
  const MutexLock lock(mutex_);
  closes_at_ = std::min(closes_at_, UptimeNow() + grace);
  curl_multi_wakeup(multi_.get());
  while (pending_ > 0) idle_.wait(mutex_);
  closes_at_ = kLongAgo;
  return UptimeNow() >= unsettled_until_;
}

void Dispatcher::Run() {
  while (true) {
    std::vector<JobPtr> arrived;
    Uptime closes_at;
    {
      const MutexLock lock(mutex_);
      if (stopping_) return;
      arrived.swap(inbox_);
      closes_at = closes_at_;
    }
    for (JobPtr& job : arrived) Enqueue(std::move(job));

    const Uptime now = UptimeNow();
    Uptime wake_at = kNever;
    if (now >= closes_at) {
      CancelAll();
    } else {
      ResumeDelayed(now);
      wake_at =
          std::min({closes_at, StartQueued(urgent_), StartQueued(others_)});
    }
    int running = 0;
    curl_multi_perform(multi_.get(), &running);
    if (ReapFinished()) wake_at = now;
    wake_at = std::min(wake_at, ExpireInFlight(UptimeNow()));
    if (!delayed_.empty()) wake_at = std::min(wake_at, delayed_.begin()->first);
    if (wake_at > now) {
      curl_multi_poll(multi_.get(), nullptr, 0, MillisecondsUntil(wake_at),
                      nullptr);
    }
  }
}

Dispatcher::Lane& Dispatcher::LaneOf(const Job& job) {
  return job.call.urgent ? urgent_ : others_;
}

void Dispatcher::Enqueue(JobPtr job) {
  std::deque<JobPtr>& queue = LaneOf(*job).queue;
  if (queue.size() >= kMaxQueued)
    return Fail(std::move(job),
                absl::ResourceExhaustedError(
                    "too many requests are waiting for the API server"));
  const auto place = std::upper_bound(
      queue.begin(), queue.end(), job->deadline,
      [](Uptime time, const JobPtr& other) { return time < other->deadline; });
  queue.insert(place, std::move(job));
}

void Dispatcher::ResumeDelayed(Uptime now) {
  while (!delayed_.empty() && delayed_.begin()->first <= now) {
    JobPtr job = std::move(delayed_.extract(delayed_.begin()).mapped());
    if (const absl::Status unknown = job->unknown; unknown.ok()) {
      Enqueue(std::move(job));
    } else {
      Complete(std::move(job), unknown);
    }
  }
}

Uptime Dispatcher::StartQueued(Lane& lane) {
  std::deque<JobPtr>& queue = lane.queue;
  while (!queue.empty()) {
    const Uptime now = UptimeNow();
    const Job& next = *queue.front();
    // With so little time left, sending would only trade a certain failure for
    // an unknown outcome.
    const Uptime last_start = next.deadline - next.call.timeout / 10;
    absl::StatusOr<IdentityPtr> identity;
    if (now >= last_start) {
      identity = absl::DeadlineExceededError(
          "timed out waiting for credentials or for earlier requests");
    } else if (lane.in_flight == lane.slots) {
      return last_start;
    } else if (next.writes() && may_write_ && !may_write_()) {
      identity =
          absl::FailedPreconditionError("this replica does not hold the Lease");
    } else {
      identity = client_.authenticator().Poll();
    }
    if (identity.ok() && *identity == nullptr) {
      return now + Authenticator::kPollInterval;
    }
    JobPtr job = std::move(queue.front());
    queue.pop_front();
    if (identity.ok()) {
      Start(std::move(job), *std::move(identity));
    } else {
      Fail(std::move(job), identity.status());
    }
  }
  return kNever;
}

void Dispatcher::Start(JobPtr job, IdentityPtr identity) {
  job->started = UptimeNow();
  // The server gives up just before we do, so the write cannot follow a read
  // that is made to learn its outcome.
  const Uptime server_deadline = job->deadline - job->call.timeout / 20;
  Request request = job->call.request;
  absl::StrAppend(&request.path,
                  "?timeout=", std::max(MillisecondsUntil(server_deadline), 1),
                  "ms");
  CURL* const handle = job->transfer
                           .emplace(multi_.get(), client_.credentials(),
                                    std::move(identity), request)
                           .handle();
  ++LaneOf(*job).in_flight;
  in_flight_[handle] = std::move(job);
}

bool Dispatcher::ReapFinished() {
  bool any = false;
  int left = 0;
  while (const CURLMsg* done = curl_multi_info_read(multi_.get(), &left)) {
    Conclude(done->easy_handle, done->data.result);
    any = true;
  }
  return any;
}

Uptime Dispatcher::ExpireInFlight(Uptime now) {
  const auto first = std::min_element(
      in_flight_.begin(), in_flight_.end(), [](const auto& a, const auto& b) {
        return a.second->deadline < b.second->deadline;
      });
  if (first == in_flight_.end()) return kNever;
  if (first->second->deadline > now) return first->second->deadline;
  const bool connection_is_silent = last_reply_ < first->second->started;
  Conclude(first->first, CURLE_OPERATION_TIMEDOUT);
  if (connection_is_silent) Reconnect();
  return kLongAgo;
}

// libcurl would go on using a dead HTTP/2 connection until TCP gave up on it.
void Dispatcher::Reconnect() {
  while (!in_flight_.empty()) {
    Conclude(in_flight_.begin()->first, CURLE_OPERATION_TIMEDOUT);
  }
  Multi replaced(curl_multi_init());
  const MutexLock lock(mutex_);
  multi_.swap(replaced);
}

void Dispatcher::Conclude(CURL* handle, CURLcode result) {
  JobPtr job = std::move(in_flight_.extract(handle).mapped());
  --LaneOf(*job).in_flight;
  const IdentityPtr identity = job->transfer->identity();
  Reply reply = job->transfer->Finish(result);
  job->transfer.reset();
  const Uptime now = UptimeNow();
  if (reply.http_status != 0) last_reply_ = now;
  {
    const MutexLock lock(mutex_);
    ++requests_[{job->call.request.method, reply.http_status}];
  }
  // A write's status line is its whole answer.
  if (reply.status.ok() || (job->writes() && reply.http_status / 100 == 2)) {
    Complete(std::move(job), std::move(reply.body));
    return;
  }
  job->may_have_acted |= MayHaveActed(reply);

  absl::Duration delay = absl::InfiniteDuration();
  if (reply.http_status == 401) {
    if (client_.authenticator().Rejected(identity) &&
        !std::exchange(job->reauthenticated, true)) {
      delay = absl::ZeroDuration();
    }
  } else if (reply.http_status == 429) {
    delay = std::max(reply.retry_after, kDefaultRetryDelay);
  } else if (reply.http_status >= 500 &&
             reply.retry_after > absl::ZeroDuration()) {
    delay = reply.retry_after;
  }
  if (now + delay < job->deadline - job->call.timeout / 5) {
    delayed_.emplace(now + delay, std::move(job));
  } else {
    Fail(std::move(job), reply.status);
  }
}

void Dispatcher::CancelAll() {
  while (!in_flight_.empty()) {
    Conclude(in_flight_.begin()->first, CURLE_OPERATION_TIMEDOUT);
  }
  ResumeDelayed(kNever);
  for (Lane* lane : {&urgent_, &others_}) {
    for (JobPtr& job : std::exchange(lane->queue, {})) {
      Fail(std::move(job), absl::CancelledError("shutting down"));
    }
  }
  ResumeDelayed(kNever);
}

void Dispatcher::Fail(JobPtr job, const absl::Status& error) {
  if (!job->writes() || !job->may_have_acted) {
    Complete(std::move(job), error);
    return;
  }
  job->unknown = absl::UnknownError(
      absl::StrCat("the outcome is unknown: ", error.message()));
  {
    const MutexLock lock(mutex_);
    unsettled_until_ = std::max(unsettled_until_, job->deadline);
  }
  const Uptime due = job->call.outwait_server ? job->deadline : kLongAgo;
  delayed_.emplace(due, std::move(job));
}

void Dispatcher::Complete(JobPtr job, absl::StatusOr<std::string> result) {
  job->call.done(std::move(result));
  job.reset();
  const MutexLock lock(mutex_);
  if (--pending_ == 0) idle_.notify_all();
}

}  // namespace lodestone
