#include "insight/simulate/what_ifs.h"

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "base/counts.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/symbol.h"
#include "base/text.h"
#include "insight/simulate/node_edits.h"
#include "kube/admission.h"
#include "kube/convert.h"
#include "kube/syntax.h"

namespace lodestone {
namespace {

using Request = v1::SimulateRequest;

std::string Describe(const NodeTable& table, const NodeSet& nodes) {
  return nodes.size() == 1
             ? table[*nodes.begin()].name.str()
             : Several(static_cast<int64_t>(nodes.size()), "node");
}

// The first node of each zone by name, with the zone's share of `count`.
std::vector<std::pair<NodeId, int>> ShareAmongZones(const NodeTable& table,
                                                    const NodeSet& nodes,
                                                    int count) {
  std::vector<std::pair<NodeId, int>> shares;
  std::vector<double> sizes;
  absl::flat_hash_map<DomainId, size_t> places;
  for (const NodeId node : table.ByName(nodes)) {
    const auto [place, is_new] = places.try_emplace(
        table.topology(ZoneKey()).DomainOf(node), shares.size());
    if (is_new) {
      shares.emplace_back(node, 0);
      sizes.push_back(0);
    }
    ++sizes[place->second];
  }
  // This is Sainte-Lague's method of sharing out seats.
  const auto claim = [&](size_t i) {
    return sizes[i] / (2 * shares[i].second + 1);
  };
  for (; count > 0; --count) {
    size_t best = 0;
    for (size_t i = 1; i < shares.size(); ++i) {
      if (claim(i) > claim(best)) best = i;
    }
    ++shares[best].second;
  }
  return shares;
}

class NodeEditor {
 public:
  NodeEditor(View& view, v1::SimulateResponse& response)
      : index_(view.index()),
        nodes_(view.nodes()),
        before_(nodes_.all()),
        response_(response) {}

  absl::Status Add(const k8s::Node& message) {
    RETURN_IF_ERROR(At(absl::StrCat("Node ", Quoted(message.metadata().name())),
                       CheckIdentity(message.metadata())));
    auto node = std::make_shared<Node>(*ToNode(message));
    if (node->max_pods == 0) {
      response_.add_notes(absl::StrCat(
          node->name, " takes no pods: it lacks status.allocatable.pods."));
    }
    if (node->labels.Find(HostnameKey()) == nullptr) {
      const Symbol name(node->name);  // As the kubelet does.
      SetLabel(HostnameKey(), &name, *node);
    }
    response_.add_changes(absl::StrCat(
        nodes_.Find(node->name) ? "Replaced " : "Added ", node->name, "."));
    index_.Upsert(std::move(node));
    return absl::OkStatus();
  }

  absl::Status Copy(const Request::Copies& copies) {
    ASSIGN_OR_RETURN(const NodeSet matches,
                     SelectNodes(nodes_, copies.nodes(), before_));
    for (const auto& [original, count] :
         ShareAmongZones(nodes_, matches, copies.count())) {
      if (count == 0) continue;
      const NodeTemplate like = NodeTemplate::Of(index_, original);
      for (int made = 0, serial = 1; made < count; ++made)
        like.AddCopy(index_, like.FreeName(nodes_, serial));
      response_.add_changes(absl::StrCat("Added ", Several(count, "node"),
                                         " like ", like.node.name, "."));
    }
    return absl::OkStatus();
  }

  absl::Status Relabel(const Request::Edit& edit) {
    ASSIGN_OR_RETURN(const LabelChange change, ParseLabelChange(edit.change()));
    ASSIGN_OR_RETURN(const NodeSet nodes,
                     SelectNodes(nodes_, edit.nodes(), before_));
    Change(nodes, absl::StrCat("the label ", edit.change()), change.remove,
           [&](Node& node) {
             SetLabel(change.key, change.remove ? nullptr : &change.value,
                      node);
           });
    return absl::OkStatus();
  }

  absl::Status Retaint(const Request::Edit& edit) {
    ASSIGN_OR_RETURN(const TaintChange change, ParseTaintChange(edit.change()));
    ASSIGN_OR_RETURN(const NodeSet nodes,
                     SelectNodes(nodes_, edit.nodes(), before_));
    Change(nodes, absl::StrCat("the taint ", edit.change()), change.remove,
           [&](Node& node) { ChangeTaint(change, node); });
    if (change.remove || change.taint.effect != Effect::kNoExecute)
      return absl::OkStatus();
    disruption_.tainted |= nodes;
    if (change.taint.key == kUnreachableTaint ||
        change.taint.key == "node.kubernetes.io/not-ready")
      response_.add_notes(
          "This taint alone is no outage: most pods tolerate it for a time, so "
          "the nodes still take them. Use --fail for an outage.");
    return absl::OkStatus();
  }

  absl::Status Drain(const std::string& which) {
    ASSIGN_OR_RETURN(const NodeSet nodes, SelectNodes(nodes_, which, before_));
    EditNodes(index_, nodes, Cordon);
    disruption_.drains.push_back(nodes);
    response_.add_changes(
        absl::StrCat("Drained ", Describe(nodes_, nodes), "."));
    return absl::OkStatus();
  }

  const Disruption& disruption() const { return disruption_; }

 private:
  // `what` ends in a dash if it is removed.
  void Change(const NodeSet& nodes, std::string what, bool remove,
              absl::FunctionRef<void(Node&)> edit) {
    if (remove) what.pop_back();
    response_.add_changes(absl::StrCat(
        remove ? "Removed " : "Set ", what, remove ? " from " : " on ",
        Describe(nodes_, EditNodes(index_, nodes, edit)), "."));
  }

  Index& index_;
  const NodeTable& nodes_;
  const NodeSet before_;
  v1::SimulateResponse& response_;
  Disruption disruption_;
};

absl::Status CheckNewNodes(const Request& request) {
  int64_t count = request.add_nodes_size();
  for (const Request::Copies& copies : request.copy_nodes()) {
    if (copies.count() < 1) return Invalid("add at least one node");
    count += copies.count();
  }
  if (count <= kMaxNewNodes) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "cannot add ", count, " nodes; the limit is ", kMaxNewNodes));
}

}  // namespace

absl::StatusOr<Disruption> ApplyWhatIfs(const Request& request, View& view,
                                        v1::SimulateResponse& response) {
  RETURN_IF_ERROR(CheckNewNodes(request));
  NodeEditor editor(view, response);
  const auto apply = [&](const auto& list, auto step) {
    for (const auto& item : list) {
      RETURN_IF_ERROR(view.CheckStopped());
      RETURN_IF_ERROR((editor.*step)(item));
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(apply(request.add_nodes(), &NodeEditor::Add));
  RETURN_IF_ERROR(apply(request.copy_nodes(), &NodeEditor::Copy));
  RETURN_IF_ERROR(apply(request.labels(), &NodeEditor::Relabel));
  RETURN_IF_ERROR(apply(request.taints(), &NodeEditor::Retaint));
  RETURN_IF_ERROR(apply(request.drains(), &NodeEditor::Drain));
  return editor.disruption();
}

absl::StatusOr<NodeSet> ApplyFailures(const Request& request, View& view,
                                      v1::SimulateResponse& response) {
  NodeSet failed;
  for (const std::string& which : request.failures()) {
    RETURN_IF_ERROR(view.CheckStopped());
    ASSIGN_OR_RETURN(const NodeSet nodes, SelectNodes(view.nodes(), which));
    EditNodes(view.index(), nodes, SetUnreachable);
    failed |= nodes;
    response.add_changes(
        absl::StrCat("Failed ", Describe(view.nodes(), nodes), "."));
  }
  return failed;
}

}  // namespace lodestone
