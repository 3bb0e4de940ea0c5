#include "insight/pools/karpenter.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <iterator>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/counts.h"
#include "base/quantity.h"
#include "base/text.h"
#include "k8s/autoscalers.pb.h"
#include "kube/convert.h"
#include "kube/convert_parts.h"
#include "kube/stored.h"

namespace lodestone {
namespace {

using Conditions = google::protobuf::RepeatedPtrField<k8s::PodCondition>;

constexpr char kPoolLabel[] = "karpenter.sh/nodepool";
constexpr auto kInstanceTypeKeys = std::to_array<absl::string_view>(
    {"node.kubernetes.io/instance-type", "node.kubernetes.io/windows-build",
     "kubernetes.io/arch", "kubernetes.io/os", "beta.kubernetes.io/",
     "karpenter.k8s.aws/", "eks.amazonaws.com/instance-",
     "karpenter.azure.com/"});
constexpr auto kOtherWellKnownKeys = std::to_array<absl::string_view>(
    {"karpenter.sh/", "topology.kubernetes.io/",
     "failure-domain.beta.kubernetes.io/", "eks.amazonaws.com/compute-type",
     "kubernetes.azure.com/"});
// The extended resources that the providers' catalogues have.
constexpr auto kCatalogued = std::to_array<absl::string_view>(
    {"nvidia.com/gpu", "amd.com/gpu", "aws.amazon.com/neuron",
     "habana.ai/gaudi", "vpc.amazonaws.com/"});

bool BeginsWithAny(const auto& prefixes, const Symbol& text) {
  return std::ranges::any_of(prefixes, [&](absl::string_view prefix) {
    return absl::StartsWith(text.view(), prefix);
  });
}

// Null if there is none of that type.
const k8s::PodCondition* ConditionOf(const Conditions& conditions,
                                     absl::string_view type) {
  const auto found = std::ranges::find_if(
      conditions,
      [&](const k8s::PodCondition& each) { return each.type() == type; });
  return found == conditions.end() ? nullptr : &*found;
}

// The words of a condition that does not hold. One that Ready is made of says
// more than Ready does.
std::string FirstFailure(const Conditions& conditions) {
  const auto rank = [](const k8s::PodCondition& each) {
    return std::tuple(each.status() == "True", each.status() != "False",
                      each.type() == "Ready");
  };
  const auto first = std::ranges::min_element(conditions, {}, rank);
  if (first == conditions.end() || first->status() == "True") return "";
  return absl::StrCat(first->type(), "=", first->status(), ", ",
                      first->reason(), first->message().empty() ? "" : ": ",
                      Excerpt(first->message()));
}

std::string WhyUnready(const View& view, const k8s::NodePool& pool) {
  const k8s::PodCondition* ready =
      ConditionOf(pool.status().conditions(), "Ready");
  if (!ready || ready->status() == "True") return "";
  const k8s::NodePool::NodeClassReference& reference =
      pool.spec().template_().spec().nodeclassref();
  for (const Kind kind :
       {Kind::kEc2NodeClass, Kind::kEksNodeClass, Kind::kAksNodeClass}) {
    if (InfoOf(kind).short_name() != reference.kind() ||
        reference.name().empty())
      continue;
    for (const ObjectPtr& object : view.evidence()
                                       .Find(kind, Symbol(), reference.name())
                                       .value_or(std::vector<ObjectPtr>())) {
      const std::string words =
          FirstFailure(static_cast<const Stored<k8s::NodeClass>&>(*object)
                           .message.status()
                           .conditions());
      if (!words.empty())
        return absl::StrCat("it is not ready, as its ", reference.kind(), " ",
                            reference.name(), " says ", words);
    }
  }
  return "it is not ready, and says " +
         FirstFailure(pool.status().conditions());
}

LabelSelector RequirementsOf(const k8s::NodePool::NodeSpec& spec) {
  LabelSelector all;
  for (k8s::LabelSelectorRequirement requirement : spec.requirements()) {
    const std::string op = requirement.operator_();
    const std::optional<int64_t> bound =
        requirement.values_size() == 1 ? ParseInteger(requirement.values(0))
                                       : std::nullopt;
    if (bound && *bound >= 0 && *bound < INT64_MAX &&
        (op == "Gte" || op == "Lte")) {
      requirement.set_operator_(op.substr(0, 2));
      requirement.set_values(
          0, absl::StrCat(op == "Gte" ? *bound - 1 : *bound + 1));
    }
    k8s::NodeSelectorTerm term;
    *term.add_matchexpressions() = requirement;
    for (Requirement& read : ToNodeTerm(term).labels.requirements)
      all.requirements.push_back(std::move(read));
  }
  return all;
}

Node NodeOfAnySize(const k8s::NodePool& pool) {
  k8s::Node message;
  message.mutable_metadata()->set_name(pool.metadata().name());
  *message.mutable_metadata()->mutable_labels() =
      pool.spec().template_().metadata().labels();
  (*message.mutable_metadata()->mutable_labels())[kPoolLabel] =
      pool.metadata().name();
  *message.mutable_spec()->mutable_taints() =
      pool.spec().template_().spec().taints();
  return *ToNode(message);
}

// Keeps of a node that the pool launched earlier only its machine. It is left
// out if the pool would not launch that now.
void AddSize(NodeTemplate size, Pool& pool) {
  std::vector<Label> labels(pool.any_size->labels.begin(),
                            pool.any_size->labels.end());
  for (const Label& label : size.node.labels) {
    const bool is_kept = IsWellKnownToKarpenter(label.first) ||
                         std::ranges::count(size.own_keys, label.first) > 0;
    if (is_kept && !pool.any_size->labels.Find(label.first))
      labels.push_back(label);
  }
  size.node.labels = Labels(std::move(labels));
  size.node.taints = pool.any_size->taints;
  const auto rules_out = [&](const Requirement& requirement) {
    const Symbol* value = size.node.labels.Find(requirement.key);
    return value && TellsInstanceType(requirement.key) &&
           !requirement.Accepts(value);
  };
  if (std::ranges::none_of(pool.requirements.requirements, rules_out))
    pool.sizes.push_back(std::move(size));
}

NodePtr NodeOfClaim(const k8s::NodeClaim& claim) {
  k8s::Node message;
  *message.mutable_metadata() = claim.metadata();
  *message.mutable_status()->mutable_capacity() = claim.status().capacity();
  *message.mutable_status()->mutable_allocatable() =
      claim.status().allocatable();
  return ToNode(message);
}

// What the pool's nodes add up to.
struct Usage {
  void Add(const Resources& capacity) {
    resources.Add(capacity, 1);
    resources.Add(NodesName(), 1);
  }

  Resources resources;
};

class PoolReader {
 public:
  PoolReader(const View& view, const k8s::NodePool& message)
      : view_(view),
        message_(message),
        pool_{.source = Pool::Source::kKarpenter,
              .name = message.metadata().name(),
              .weight = message.spec().weight(),
              .any_size = NodeOfAnySize(message),
              .requirements =
                  RequirementsOf(message.spec().template_().spec())} {}

  Pool Read(const NodeIdentities& identities,
            const std::vector<const k8s::NodeClaim*>& claims) && {
    const NodeTable& nodes = view_.nodes();
    const NodeSet members = nodes.Matching(
        LabelSelector{.requirements = {{.key = Symbol(kPoolLabel),
                                        .values = {Symbol(pool_.name)}}}});
    for (const NodeId node : members) {
      if (nodes[node].node->imagined) continue;
      pool_.members.push_back(nodes[node].name);
      all_.Add(nodes[node].node->capacity);
    }
    for (NodeTemplate& size : SortsOf(view_.index(), members, identities))
      AddSize(std::move(size), pool_);
    for (const k8s::NodeClaim* claim : claims) ReadClaim(*claim);
    ReadLimits();
    ReadHealth();
    return std::move(pool_);
  }

 private:
  void ReadClaim(const k8s::NodeClaim& claim) {
    for (const auto& [name, amount] : claim.status().capacity()) {
      if (absl::StrContains(name, '/') || absl::StartsWith(name, "hugepages-"))
        Expect(name);
    }
    const Conditions& conditions = claim.status().conditions();
    const k8s::PodCondition* initialized =
        ConditionOf(conditions, "Initialized");
    const bool has_node =
        view_.nodes().Find(claim.status().nodename()).has_value();
    if ((initialized ? initialized->status() == "True" : has_node) ||
        claim.metadata().has_deletiontimestamp())
      return;

    const NodePtr node = NodeOfClaim(claim);
    if (!has_node) all_.Add(node->capacity);
    arriving_.Add(node->capacity);
    if (node->max_pods > 0)
      AddSize({.node = *node, .own_keys = {HostnameKey()}}, pool_);
    const absl::Duration age =
        view_.AgeOfReport(claim.metadata().creationtimestamp().seconds());
    const std::string named =
        absl::StrCat("its NodeClaim ", claim.metadata().name(), ", made ",
                     Roughly(age), " ago,");
    const k8s::PodCondition* launched = ConditionOf(conditions, "Launched");
    // Karpenter asks for no other node while it counts on this one.
    if (age >= kProvisionTime || (launched && launched->status() == "False")) {
      const std::string words = FirstFailure(conditions);
      pool_.trouble = absl::StrCat(named, " has not come up",
                                   words.empty() ? "" : ", and says ", words);
    } else {
      pool_.arrival = named + " is on its way";
    }
  }

  void Expect(const std::string& resource) {
    if (std::ranges::count(pool_.expected, absl::string_view(resource),
                           &Symbol::view) == 0)
      pool_.expected.emplace_back(resource);
  }

  void ReadLimits() {
    const auto amount = [](const QuantityMap& map, const std::string& name) {
      return map.contains(name)
                 ? ToAmount(name,
                            ParseQuantity(map.at(name).string()).value_or(0))
                 : 0;
    };
    for (const auto& [name, quantity] : message_.spec().limits()) {
      const Symbol resource(name);
      // A manifest has no status, and a status may lag.
      const int64_t used = std::max(amount(message_.status().resources(), name),
                                    all_.resources.Get(resource));
      pool_.limits.push_back({resource, amount(message_.spec().limits(), name),
                              used - arriving_.resources.Get(resource)});
    }
    std::ranges::sort(pool_.limits, std::less(), &Pool::Limit::resource);
  }

  void ReadHealth() {
    if (message_.metadata().has_deletiontimestamp()) {
      pool_.trouble = "it is being deleted";
    } else if (message_.spec().has_replicas()) {
      pool_.trouble =
          "it is static: spec.replicas fixes the number of its nodes";
      pool_.min_nodes = message_.spec().replicas();
    } else if (std::string why = WhyUnready(view_, message_); !why.empty()) {
      pool_.trouble = std::move(why);
    }
    const k8s::PodCondition* registers =
        ConditionOf(message_.status().conditions(), "NodeRegistrationHealthy");
    if (registers && registers->status() == "False")
      pool_.doubt = "its latest nodes have failed to join the cluster: " +
                    Excerpt(registers->message());
  }

  const View& view_;
  const k8s::NodePool& message_;
  Pool pool_;
  Usage all_;
  Usage arriving_;
};

}  // namespace

bool IsKarpenters(const Node& node) {
  return node.labels.Find(Symbol(kPoolLabel)) != nullptr;
}

bool MayHaveKarpenter(const View& view) {
  static const Symbol& label = *new Symbol(kPoolLabel);
  return view.objects().Count(Kind::kNodePool) > 0 ||
         !view.nodes().topology(label).nodes().empty();
}

void AddKarpentersPools(const View& view, const NodeIdentities& identities,
                        std::vector<Pool>& pools) {
  if (!MayHaveKarpenter(view)) return;
  std::map<absl::string_view, std::vector<const k8s::NodeClaim*>> claims;
  view.objects().ForEach(Kind::kNodeClaim, [&](const ObjectPtr& object) {
    const k8s::NodeClaim& claim =
        static_cast<const Stored<k8s::NodeClaim>&>(*object).message;
    if (const auto pool = claim.metadata().labels().find(kPoolLabel);
        pool != claim.metadata().labels().end())
      claims[pool->second].push_back(&claim);
  });
  std::vector<Pool> own;
  view.objects().ForEach(Kind::kNodePool, [&](const ObjectPtr& object) {
    std::vector<const k8s::NodeClaim*>& its = claims[object->name];
    // The oldest has the last word.
    std::ranges::sort(its, std::greater(), [](const k8s::NodeClaim* claim) {
      return std::pair(claim->metadata().creationtimestamp().seconds(),
                       absl::string_view(claim->metadata().name()));
    });
    own.push_back(
        PoolReader(view,
                   static_cast<const Stored<k8s::NodePool>&>(*object).message)
            .Read(identities, its));
  });
  std::ranges::sort(own, std::greater(), [](const Pool& pool) {
    return std::tie(pool.weight, pool.name);
  });
  if (own.empty())
    own.push_back(
        {.source = Pool::Source::kKarpenter,
         .doubt = "the nodes show it, but its nodepools could not be read"});
  std::ranges::move(own, std::back_inserter(pools));
}

bool TellsInstanceType(const Symbol& key) {
  return BeginsWithAny(kInstanceTypeKeys, key);
}

bool IsWellKnownToKarpenter(const Symbol& key) {
  return TellsInstanceType(key) || IsZoneKey(key) ||
         BeginsWithAny(kOtherWellKnownKeys, key);
}

std::string WhyKarpenterRefuses(const Pool& pool, const Pod& pod) {
  if (pod.claims && !pod.claims->devices.empty())
    return "Karpenter ignores a pod with resourceClaims, unless it is told not "
           "to";
  for (const auto& [name, amount] : pod.spec->demand.requests.extended) {
    if (!BeginsWithAny(kCatalogued, name) &&
        std::ranges::count(pool.expected, name) == 0)
      return absl::StrCat("Karpenter knows no instance type with ", name.view(),
                          ", unless a NodeOverlay adds that");
  }
  return "";
}

}  // namespace lodestone
