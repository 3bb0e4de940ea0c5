#ifndef LODESTONE_TESTS_SUPPORT_PENDING_REQUESTS_H_
#define LODESTONE_TESTS_SUPPORT_PENDING_REQUESTS_H_

#include <gtest/gtest.h>

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "client/cluster.h"

namespace lodestone {

// Keeps each request until the test answers it, in an order of its choosing.
class PendingRequests : public Cluster {
 public:
  void Bind(const PodRef& pod, const std::string& node, Done done) override {
    Keep(absl::StrCat("bind ", pod.name, " ", node), std::move(done));
  }
  void GetPod(const PodRef& pod,
              std::function<void(absl::StatusOr<PodPtr>)> done) override {
    log_.push_back("get " + pod.name);
    reads_.push_back(std::move(done));
  }
  void PatchStatus(const PodRef& pod, const StatusPatch& patch,
                   Done done) override {
    patches_[pod.name] = patch;
    Keep(patch.nominated_node.empty()
             ? absl::StrCat(patch.reason, " ", pod.name)
             : absl::StrCat("nominate ", pod.name, " ", patch.nominated_node),
         std::move(done));
  }
  void DeletePod(const PodRef& pod, absl::Duration timeout,
                 Done done) override {
    delete_timeout_ = timeout;
    Keep("delete " + pod.name, std::move(done));
  }
  void EvictPod(const PodRef& pod, absl::Duration /*timeout*/,
                Done done) override {
    Keep("evict " + pod.name, std::move(done));
  }
  void RecordEvent(const PodEvent& event, Done) override {
    log_.push_back(absl::StrCat("event ", event.reason, " ", event.pod.name));
  }
  void WriteDeviceClaim(const DeviceClaimWrite& write, Done done) override {
    Keep(absl::StrCat(write.after->allocation ? "allocate " : "free ",
                      write.after->name),
         std::move(done));
  }
  void PatchObject(const Object& object, const std::string&,
                   Done done) override {
    Keep("patch " + object.name, std::move(done));
  }

  // The requests since the last call.
  std::string Take() { return absl::StrJoin(std::exchange(log_, {}), "; "); }
  // The last of each pod.
  const std::map<std::string, StatusPatch>& patches() const { return patches_; }
  absl::Duration delete_timeout() const { return delete_timeout_; }

  // Each answers the oldest of its sort.
  void AnswerWrite(const absl::Status& status = absl::OkStatus()) {
    Answer(writes_, status);
  }
  void AnswerWrites(const absl::Status& status = absl::OkStatus()) {
    for (size_t left = writes_.size(); left > 0; --left) AnswerWrite(status);
  }
  void AnswerRead(const absl::StatusOr<PodPtr>& pod) { Answer(reads_, pod); }

 private:
  void Keep(std::string line, Done done) {
    log_.push_back(std::move(line));
    writes_.push_back(std::move(done));
  }
  static void Answer(auto& queue, const auto& answer) {
    ASSERT_FALSE(queue.empty());
    const auto done = std::move(queue.front());
    queue.pop_front();
    done(answer);
  }

  std::vector<std::string> log_;
  std::map<std::string, StatusPatch> patches_;
  absl::Duration delete_timeout_;
  std::deque<Done> writes_;
  std::deque<std::function<void(absl::StatusOr<PodPtr>)>> reads_;
};

}  // namespace lodestone

#endif  // LODESTONE_TESTS_SUPPORT_PENDING_REQUESTS_H_
