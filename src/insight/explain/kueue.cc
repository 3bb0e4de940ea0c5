#include "insight/explain/kueue.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "k8s/evidence.pb.h"
#include "kube/convert_parts.h"
#include "kube/stored.h"
#include "workloads/caveats.h"

namespace lodestone {
namespace {

constexpr char kQueueLabel[] = "kueue.x-k8s.io/queue-name";
constexpr char kPodGroupLabel[] = "kueue.x-k8s.io/pod-group-name";
constexpr absl::string_view kAdmissionGate = "kueue.x-k8s.io/admission";
// Of the hash that ends the name of a Workload.
constexpr size_t kHashLength = 5;

// An object that may have a Workload. A pod group's has no kind.
struct Queued {
  bool Has(const k8s::Workload& workload) const {
    absl::string_view own = workload.metadata().name();
    if (kind.empty()) return own == name;
    const auto& owners = workload.metadata().ownerreferences();
    if (!owners.empty())
      return std::ranges::any_of(owners, [&](const auto& owner) {
        return owner.kind() == kind && owner.name() == name;
      });
    return absl::ConsumePrefix(&own, absl::StrCat(absl::AsciiStrToLower(kind),
                                                  "-", name, "-")) &&
           own.size() == kHashLength;
  }

  std::string kind;
  std::string name;
};

std::vector<std::string> WordsOfWorkload(const k8s::Workload& workload) {
  const std::string subject = "Its Workload " + workload.metadata().name();
  std::vector<std::string> words;
  if (workload.spec().has_active() && !workload.spec().active())
    words.push_back(subject + " is deactivated: spec.active is false.");
  for (const k8s::PodCondition& condition : workload.status().conditions()) {
    // The first two should hold, and most others should not.
    const bool is_wanted =
        condition.type() == "QuotaReserved" || condition.type() == "Admitted";
    if (is_wanted == (condition.status() == "True") ||
        condition.type() == "PodsReady" || condition.type() == "Requeued")
      continue;
    words.push_back(AsSentence(absl::StrCat(
        subject, " says ", condition.type(), "=", condition.status(), ", ",
        condition.reason(), ": ", Excerpt(condition.message()))));
  }
  for (const k8s::Workload::AdmissionCheck& check :
       workload.status().admissionchecks()) {
    if (check.state() != "Ready")
      words.push_back(AsSentence(absl::StrCat(
          subject, " has the admission check ", check.name(), ", which is ",
          check.state(), check.message().empty() ? "" : ": ",
          Excerpt(check.message()))));
  }
  if (!words.empty()) return words;
  return {subject + (workload.status().conditions().empty()
                         ? " has no condition: Kueue has not got to it. "
                           "Another may be ahead of it, or Kueue may be down."
                         : " is admitted, so Kueue should let it go soon.")};
}

QueueVerdict Judge(const View& view, const Symbol& ns,
                   const std::vector<Queued>& owners, std::string queue,
                   absl::string_view lead) {
  QueueVerdict verdict;
  const auto found = view.evidence().Find(Kind::kKueueWorkload, ns, "");
  for (const ObjectPtr& object : found.value_or(std::vector<ObjectPtr>())) {
    const k8s::Workload& workload =
        static_cast<const Stored<k8s::Workload>&>(*object).message;
    if (std::ranges::none_of(
            owners, [&](const Queued& owner) { return owner.Has(workload); }))
      continue;
    verdict.hints = WordsOfWorkload(workload);
    if (queue.empty()) queue = workload.spec().queuename();
  }
  if (queue.empty() && verdict.hints.empty()) return {};
  verdict.text =
      absl::StrCat(lead, " until Kueue admits it",
                   queue.empty() ? "" : " from the queue ", queue, ".");
  if (!found.ok()) {
    verdict.hints = {AsSentence("Its Workload could not be read: " +
                                Excerpt(found.status().message()))};
  } else if (verdict.hints.empty()) {
    verdict.hints = {
        view.evidence().taken_at()
            ? "The snapshot has no Workload for it."
            : "It has no Workload, so Kueue is down or does not manage it."};
  }
  return verdict;
}

}  // namespace

std::string QueueOf(const k8s::ObjectMeta& metadata) {
  const auto label = metadata.labels().find(kQueueLabel);
  return label == metadata.labels().end() ? "" : label->second;
}

QueueVerdict JudgeQueue(const View& view, const k8s::ObjectMeta& job) {
  std::vector<Queued> owners = {{"Job", job.name()}};
  if (const k8s::OwnerReference* parent = ControllerOf(job))
    owners.push_back({parent->kind(), parent->name()});
  return Judge(view, Symbol(job.namespace_()), owners, QueueOf(job),
               "The Job is suspended");
}

QueueVerdict JudgeQueue(const View& view, const Pod& pod) {
  if (std::ranges::count(pod.spec->details.gates, kAdmissionGate,
                         &Symbol::view) == 0)
    return {};
  std::vector<Queued> owners = {{"Pod", pod.name}};
  if (const Symbol* group = pod.labels.Find(Symbol(kPodGroupLabel)))
    owners.push_back({"", group->str()});
  const Symbol* queue = pod.labels.Find(Symbol(kQueueLabel));
  return Judge(
      view, pod.ns, owners, queue ? queue->str() : "",
      absl::StrCat("The pod has the scheduling gate ", kAdmissionGate));
}

}  // namespace lodestone
