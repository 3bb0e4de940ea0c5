#include "insight/scope.h"

#include <set>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "index/node_set.h"
#include "index/object_store.h"
#include "kube/syntax.h"
#include "model/labels.h"

namespace lodestone {
namespace {

constexpr int kMaxTopologyKeys = 8;

bool IsRackKey(absl::string_view key) {
  return key == "rack" || absl::EndsWith(key, "/rack") ||
         absl::EndsWith(key, ".rack");
}

}  // namespace

absl::Status CheckNamespace(const ObjectStore& objects, const Symbol& ns) {
  bool exists = ns == "default" || objects.IsUnlisted(Kind::kNamespace) ||
                objects.Get(Kind::kNamespace, Symbol(), ns.view());
  // A snapshot that was written by hand may have only the pods.
  if (!exists)
    objects.ForEach(Kind::kPod,
                    [&](const ObjectPtr& pod) { exists |= pod->ns == ns; });
  return exists ? absl::OkStatus()
                : absl::NotFoundError(absl::StrCat("there is no namespace ",
                                                   Quoted(ns.view())));
}

absl::StatusOr<Scope> Scope::Of(const v1::PodScope& scope,
                                const ObjectStore& objects) {
  if (!scope.namespace_().empty())
    RETURN_IF_ERROR(CheckNamespace(objects, Symbol(scope.namespace_())));
  ASSIGN_OR_RETURN(LabelSelector selector, ParseSelector(scope.selector()));
  return Scope{Symbol(scope.namespace_()), std::move(selector)};
}

absl::Status CheckTopologyKey(const std::string& key, const NodeTable& nodes) {
  if (!key.empty() && !nodes.topology(Symbol(key)).nodes().empty())
    return absl::OkStatus();
  return absl::NotFoundError(
      absl::StrCat("no node has the topology key ", Quoted(key)));
}

absl::StatusOr<std::vector<Symbol>> TopologyKeys(
    const google::protobuf::RepeatedPtrField<std::string>& asked,
    const NodeTable& nodes) {
  if (asked.size() > kMaxTopologyKeys) {
    return Invalid("there are more than ", kMaxTopologyKeys, " topology keys");
  }
  std::vector<Symbol> keys;
  for (const std::string& key : asked) {
    RETURN_IF_ERROR(CheckTopologyKey(key, nodes));
    keys.emplace_back(key);
  }
  if (!keys.empty()) return keys;

  if (!nodes.topology(ZoneKey()).nodes().empty()) keys.push_back(ZoneKey());
  std::set<Symbol> racks;
  for (const NodeId node : nodes.all()) {
    for (const auto& [key, value] : nodes[node].node->labels) {
      if (IsRackKey(key.view())) racks.insert(key);
    }
  }
  keys.insert(keys.end(), racks.begin(), racks.end());
  return keys;
}

}  // namespace lodestone
