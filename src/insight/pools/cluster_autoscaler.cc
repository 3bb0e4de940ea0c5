#include "insight/pools/cluster_autoscaler.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/counts.h"
#include "base/text.h"
#include "kube/autoscaler_status.h"
#include "kube/stored.h"
#include "model/known_taints.h"

namespace lodestone {
namespace {

using Status = Stored<k8s::AutoscalerStatus>;
using StatusGroup = k8s::AutoscalerStatus::Group;

// It writes its status every ten seconds.
constexpr absl::Duration kStaleStatus = absl::Minutes(5);

const std::vector<Symbol>& GroupKeys() {
  static const auto& keys = *new std::vector<Symbol>{
      Symbol("eks.amazonaws.com/nodegroup"),
      Symbol("alpha.eksctl.io/nodegroup-name"),
      Symbol("cloud.google.com/gke-nodepool"),
      Symbol("kubernetes.azure.com/agentpool"), Symbol("agentpool")};
  return keys;
}

// Anyone may make a ConfigMap of that name in a namespace of their own.
const Status* FindStatus(const ObjectStore& objects) {
  const auto* status = objects.Find<Status>(
      Kind::kAutoscalerStatus, Symbol("kube-system"), kAutoscalerStatusName);
  if (status || objects.Count(Kind::kAutoscalerStatus) != 1) return status;
  objects.ForEach(Kind::kAutoscalerStatus, [&](const ObjectPtr& only) {
    status = static_cast<const Status*>(only.get());
  });
  return status;
}

bool IsGenerated(absl::string_view word) {
  return word == "grp" || word == "vmss" ||
         std::ranges::any_of(word, absl::ascii_isdigit) ||
         (word.size() >= 4 && std::ranges::all_of(word, absl::ascii_isxdigit));
}

// Tells which nodes are in a group. The status names neither nodes nor labels.
class GroupMatcher {
 public:
  explicit GroupMatcher(const NodeTable& nodes) : nodes_(nodes) {
    for (const Symbol& key : GroupKeys()) {
      for (const Topology::Domain& domain : nodes.topology(key).domains()) {
        if (!domain.nodes.empty())
          by_name_[domain.value.view()] |= domain.nodes;
      }
    }
    for (const NodeId node : nodes.all()) {
      if (const Symbol& owner = nodes[node].node->machine_owner; !owner.empty())
        by_owner_[owner.view()].Insert(node);
    }
  }

  NodeSet MembersOf(absl::string_view group) const {
    const std::vector<absl::string_view> path = absl::StrSplit(group, '/');
    NodeSet members = path.size() == 3 && absl::StartsWith(path[0], "Machine")
                          ? OfClusterApi(path[0], path[2])
                          : OfCloud(group);
    // GKE has a group for each zone of a pool.
    if (const auto zones = std::ranges::find(path, "zones");
        path.end() - zones > 1) {
      const NodeSet elsewhere =
          nodes_.topology(ZoneKey()).nodes() -
          nodes_.Matching(
              LabelSelector{.requirements = {{.key = ZoneKey(),
                                              .values = {Symbol(zones[1])}}}});
      members -= elsewhere;
    }
    return members;
  }

 private:
  // A MachineDeployment's MachineSets have its name, and one word more.
  NodeSet OfClusterApi(absl::string_view kind, absl::string_view name) const {
    NodeSet members;
    for (const auto& [owner, nodes] : by_owner_) {
      if ((kind == "MachineDeployment" ? owner.substr(0, owner.rfind('-'))
                                       : owner) == name)
        members |= nodes;
    }
    return members;
  }

  NodeSet OfCloud(absl::string_view group) const {
    const std::pair<const absl::string_view, NodeSet>* longest = nullptr;
    for (const auto& entry : by_name_) {
      if (IsGroupNamed(group, entry.first) &&
          (!longest || entry.first.size() > longest->first.size()))
        longest = &entry;
    }
    if (longest) return longest->second;
    // GKE cuts long names short, and a node has the name of its group.
    NodeSet members;
    absl::string_view stem = group.substr(group.rfind('/') + 1);
    if (!absl::ConsumeSuffix(&stem, "grp") || !absl::EndsWith(stem, "-"))
      return members;
    for (const NodeId node : nodes_.all())
      members.Set(node, absl::StartsWith(nodes_[node].name.view(), stem));
    return members;
  }

  const NodeTable& nodes_;
  std::map<absl::string_view, NodeSet> by_name_;
  std::map<absl::string_view, NodeSet> by_owner_;
};

std::string TroubleOf(const k8s::AutoscalerStatus& status,
                      const StatusGroup& group) {
  if (status.clusterwide().health().status() == "Unhealthy")
    return "the autoscaler finds the cluster unhealthy, as too many nodes are "
           "unready";
  if (group.health().status() == "Unhealthy")
    return "the autoscaler finds it unhealthy, as too many of its nodes are "
           "unready";
  if (group.scaleup().status() == "Backoff") {
    const auto& backoff = group.scaleup().backoffinfo();
    return absl::StrCat("it is in backoff after a failed scale-up",
                        backoff.errorcode().empty() ? "" : ": ",
                        backoff.errorcode(),
                        backoff.errormessage().empty() ? "" : ", ",
                        Excerpt(backoff.errormessage()));
  }
  return "";
}

void ReadScaleUp(const View& view, const StatusGroup& group, int64_t up,
                 Pool& pool) {
  const int64_t target =
      std::max<int64_t>(group.health().cloudprovidertarget(), 0);
  const bool is_growing = group.scaleup().status() == "InProgress";
  pool.limits = {{NodesName(), group.health().maxsize(),
                  is_growing ? std::min(up, target) : std::max(up, target)}};
  if (!is_growing) return;
  const int64_t began = group.scaleup().lasttransitiontime().seconds();
  const std::string what = absl::StrCat(
      "its scale-up to ", Several(target, "node"),
      began > 0 ? ", begun " + Roughly(view.AgeOfReport(began)) + " ago," : "");
  if (view.AgeOfReport(began) < kProvisionTime &&
      group.health().nodecounts().longunregistered() == 0) {
    pool.arrival = what + " is on its way";
  } else if (pool.trouble.empty()) {
    pool.trouble =
        what + " has not finished, and the autoscaler waits for those nodes";
  }
}

}  // namespace

bool IsGroupNamed(absl::string_view group, absl::string_view name) {
  absl::string_view rest = group.substr(group.rfind('/') + 1);
  if (rest == name) return true;
  // eksctl's is "eksctl-CLUSTER-nodegroup-NAME-NodeGroup-ID".
  if (absl::StrContains(rest, absl::StrCat("-nodegroup-", name, "-NodeGroup")))
    return true;
  // GKE puts the name of the cluster first.
  const bool is_at_front =
      absl::ConsumePrefix(&rest, "eks-") || absl::ConsumePrefix(&rest, "aks-");
  const std::string dashed = absl::StrCat("-", rest);
  const size_t at =
      is_at_front ? 0 : dashed.rfind(absl::StrCat("-", name, "-"));
  absl::string_view tail =
      at == dashed.npos ? "" : absl::string_view(dashed).substr(at);
  if (!absl::ConsumePrefix(&tail, absl::StrCat("-", name, "-"))) return false;
  const std::vector<absl::string_view> words = absl::StrSplit(tail, '-');
  return std::ranges::all_of(words, IsGenerated);
}

bool MayHaveClusterAutoscaler(const View& view) {
  if (view.objects().Count(Kind::kAutoscalerStatus) > 0) return true;
  if (!view.objects().IsUnlisted(Kind::kAutoscalerStatus)) return false;
  const auto is_its_taint = [](const Taint& taint) {
    return absl::EndsWith(taint.key.view(), "ClusterAutoscaler");
  };
  return std::ranges::any_of(
             GroupKeys(),
             [&](const Symbol& key) {
               return !view.nodes().topology(key).nodes().empty();
             }) ||
         std::ranges::any_of(view.nodes().taint_sets(), [&](const auto& entry) {
           return std::ranges::any_of(*entry.first, is_its_taint);
         });
}

void AddClusterAutoscalersGroups(const View& view,
                                 const NodeIdentities& identities,
                                 std::vector<Pool>& pools) {
  if (!MayHaveClusterAutoscaler(view)) return;
  const Status* found = FindStatus(view.objects());
  if (!found || found->message.autoscalerstatus() != "Running") {
    // Karpenter's own nodes are in a managed group.
    if (!found && !pools.empty() && !pools.front().name.empty()) return;
    pools.push_back(
        {.source = Pool::Source::kClusterAutoscaler,
         .doubt =
             found && found->message.has_autoscalerstatus()
                 ? "its status is " + Excerpt(found->message.autoscalerstatus())
                 : absl::StrCat("it may be at work here, but the ConfigMap ",
                                kAutoscalerStatusName, " could not be read")});
    return;
  }
  const k8s::AutoscalerStatus& status = found->message;
  const absl::Duration age = view.AgeOfReport(ParseGoTime(status.time()));
  const GroupMatcher matcher(view.nodes());
  for (const StatusGroup& group : status.nodegroups()) {
    const NodeSet members = matcher.MembersOf(group.name());
    Pool& pool = pools.emplace_back(
        Pool{.source = Pool::Source::kClusterAutoscaler,
             .name = absl::StartsWith(group.name(), "http")
                         ? group.name().substr(group.name().rfind('/') + 1)
                         : group.name(),
             .sizes = SortsOf(view.index(), members, identities),
             .min_nodes = group.health().minsize()});
    int64_t up = 0;
    for (const NodeId id : members) {
      const Node& node = *view.nodes()[id].node;
      if (node.imagined) continue;
      pool.members.push_back(view.nodes()[id].name);
      if (!NodeIs(KnownTaint::Meaning::kLeaving, node) &&
          !NodeIs(KnownTaint::Meaning::kUninitialized, node) &&
          !node.FindTrouble("Ready"))
        ++up;
    }
    pool.trouble = TroubleOf(status, group);
    ReadScaleUp(view, group, up, pool);
    if (age >= kStaleStatus) {
      pool.doubt =
          absl::StrCat("the autoscaler's status is stale: it is ", Roughly(age),
                       " old, so the autoscaler may be down");
      pool.trouble = pool.arrival = "";
    }
  }
}

}  // namespace lodestone
