#include "insight/what_ifs.h"

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/counts.h"
#include "base/errors.h"
#include "base/interned.h"
#include "base/status_macros.h"
#include "base/symbol.h"
#include "base/text.h"
#include "index/index.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "insight/evictions.h"
#include "insight/violations.h"
#include "kube/admission.h"
#include "kube/convert.h"
#include "kube/syntax.h"
#include "model/labels.h"
#include "model/node.h"
#include "model/object.h"
#include "model/pod.h"
#include "model/selector.h"
#include "model/storage.h"
#include "model/taint.h"
#include "rules/framework/reason.h"

namespace lodestone {
namespace {

using Request = v1::SimulateRequest;

constexpr int64_t kMaxNewNodes = 5000;

// An empty `value` is a value; a null one removes the label.
void SetLabel(const Symbol& key, const Symbol* value, Node& node) {
  std::vector<Label> labels(node.labels.begin(), node.labels.end());
  std::erase_if(labels, [&](const Label& label) { return label.first == key; });
  if (value != nullptr) labels.emplace_back(key, *value);
  node.labels = Labels(std::move(labels));
}

void ChangeTaint(const TaintChange& change, Node& node) {
  std::vector<Taint> taints;
  if (node.taints) taints = *node.taints;
  const Taint& named = change.taint;
  std::erase_if(taints, [&](const Taint& taint) {
    return taint.key == named.key &&
           (named.effect == Effect::kAny || taint.effect == named.effect);
  });
  if (!change.remove) taints.push_back(named);
  node.taints = taints.empty() ? TaintSet() : TaintSet::Of(std::move(taints));
}

// The node controller gives a cordoned node a taint too.
void SetCordon(bool cordoned, Node& node) {
  node.unschedulable = cordoned;
  ChangeTaint({{.key = Symbol("node.kubernetes.io/unschedulable")}, !cordoned},
              node);
}

class NodeEditor {
 public:
  NodeEditor(View& view, v1::SimulateResponse& response)
      : index_(view.index()), nodes_(view.nodes()), response_(response) {}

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
    ASSIGN_OR_RETURN(const NodeSet matches, Select(copies.nodes()));
    const NodeState original = nodes_[nodes_.ByName(matches, 1).front()];
    for (int made = 0, serial = 1; made < copies.count(); ++serial) {
      const Symbol name(absl::StrCat(original.name.view(), "-copy-", serial));
      if (nodes_.Find(name.view())) continue;
      auto node = std::make_shared<Node>(*original.node);
      node->name = name.str();
      node->images = {};
      SetLabel(HostnameKey(), &name, *node);
      SetCordon(false, *node);
      index_.Upsert(std::move(node));
      CopyDaemons(original, name);
      CopyDrivers(original.name, name);
      ++made;
    }
    response_.add_changes(absl::StrCat("Added ",
                                       Several(copies.count(), "node"),
                                       " like ", original.name.view(), "."));
    return absl::OkStatus();
  }

  absl::Status Relabel(const Request::Edit& edit) {
    ASSIGN_OR_RETURN(const LabelChange change, ParseLabelChange(edit.change()));
    ASSIGN_OR_RETURN(const NodeSet nodes, Select(edit.nodes()));
    Change(nodes, absl::StrCat("the label ", edit.change()), change.remove,
           [&](Node& node) {
             SetLabel(change.key, change.remove ? nullptr : &change.value,
                      node);
           });
    return absl::OkStatus();
  }

  absl::Status Retaint(const Request::Edit& edit) {
    ASSIGN_OR_RETURN(const TaintChange change, ParseTaintChange(edit.change()));
    ASSIGN_OR_RETURN(const NodeSet nodes, Select(edit.nodes()));
    Change(nodes, absl::StrCat("the taint ", edit.change()), change.remove,
           [&](Node& node) { ChangeTaint(change, node); });
    if (!change.remove && change.taint.effect == Effect::kNoExecute) {
      disruption_.tainted |= nodes;
    }
    return absl::OkStatus();
  }

  absl::Status Drain(const std::string& which) {
    ASSIGN_OR_RETURN(const NodeSet nodes, Select(which));
    Edit(nodes, [](Node& node) { SetCordon(true, node); });
    disruption_.drained |= nodes;
    response_.add_changes(absl::StrCat("Drained ", Describe(nodes), "."));
    return absl::OkStatus();
  }

  const Disruption& disruption() const { return disruption_; }

 private:
  absl::StatusOr<NodeSet> Select(const std::string& text) const {
    if (const auto node = nodes_.Find(text)) return NodeSet::Of(*node);
    if (absl::StripAsciiWhitespace(text).empty()) {
      return Invalid("a what-if names no nodes");
    }
    ASSIGN_OR_RETURN(const LabelSelector selector, ParseSelector(text));
    NodeSet nodes = nodes_.Matching(selector);
    if (!nodes.empty()) return nodes;
    return absl::NotFoundError(
        absl::StrCat("no node has the name or labels ", Quoted(text)));
  }

  std::string Describe(const NodeSet& nodes) const {
    return nodes.size() == 1
               ? nodes_[*nodes.begin()].name.str()
               : Several(static_cast<int64_t>(nodes.size()), "node");
  }

  // Returns the nodes that `edit` made any difference to.
  NodeSet Edit(const NodeSet& nodes, absl::FunctionRef<void(Node&)> edit) {
    NodeSet changed;
    for (const NodeId id : nodes) {
      auto node = std::make_shared<Node>(*nodes_[id].node);
      edit(*node);
      const Index::Change change = index_.Upsert(std::move(node));
      changed.Set(id, change.before != change.after);
    }
    return changed;
  }

  // `what` ends in a dash if it is removed.
  void Change(const NodeSet& nodes, std::string what, bool remove,
              absl::FunctionRef<void(Node&)> edit) {
    if (remove) what.pop_back();
    response_.add_changes(absl::StrCat(remove ? "Removed " : "Set ", what,
                                       remove ? " from " : " on ",
                                       Describe(Edit(nodes, edit)), "."));
  }

  void CopyDrivers(const Symbol& original, const Symbol& node) {
    const auto* drivers = index_.objects().Find<CsiNode>(
        Kind::kCsiNode, Symbol(), original.view());
    if (!drivers) return;
    auto copy = std::make_shared<CsiNode>(*drivers);
    copy->name = node.str();
    index_.Upsert(std::move(copy));
  }

  void CopyDaemons(const NodeState& original, const Symbol& node) {
    for (const Pod* daemon : original.pods) {
      if (daemon->spec->owner_kind_name != "DaemonSet") continue;
      PodSpec spec = *daemon->spec;
      spec.required_nodes.reset();  // It names the original.
      Pod copy = *daemon;
      copy.name = absl::StrCat(daemon->name, "#", node.view());
      copy.spec = Interned<PodSpec>::Of(std::move(spec));
      index_.Upsert(copy.On(node));
    }
  }

  Index& index_;
  const NodeTable& nodes_;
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

absl::StatusOr<Disruption> EditNodes(const Request& request, View& view,
                                     v1::SimulateResponse& response) {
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

}  // namespace

absl::Status ApplyWhatIfs(const Request& request, View& view, Remarks& remarks,
                          v1::SimulateResponse& response) {
  RETURN_IF_ERROR(CheckNewNodes(request));
  if (request.add_nodes().empty() && request.copy_nodes().empty() &&
      request.labels().empty() && request.taints().empty() &&
      request.drains().empty()) {
    return absl::OkStatus();
  }
  std::vector<PodPtr> pods = view.Pods();
  absl::flat_hash_set<std::pair<const Pod*, Reason>> known;
  RETURN_IF_ERROR(FindViolations(view, pods, [&](const Violation& violation) {
    known.emplace(&violation.pod, violation.reason);
  }));

  ASSIGN_OR_RETURN(const Disruption disruption,
                   EditNodes(request, view, response));
  RETURN_IF_ERROR(Evict(disruption, view, remarks, response));

  std::erase_if(pods, [&](const PodPtr& pod) {
    return view.index().FindPod(pod->ns, pod->name) != pod.get();
  });
  Report report;
  RETURN_IF_ERROR(FindViolations(view, pods, [&](const Violation& violation) {
    if (violation.severity == Severity::kViolation &&
        !known.contains(std::pair(&violation.pod, violation.reason))) {
      report.Add(violation);
    }
  }));
  std::move(report).Write(*response.mutable_findings());
  return absl::OkStatus();
}

}  // namespace lodestone
