#include "insight/what_ifs.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/counts.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "insight/evictions.h"
#include "insight/violations.h"
#include "kube/admission.h"
#include "kube/convert.h"
#include "kube/syntax.h"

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
  NodeEditor(Sandbox& sandbox, v1::SimulateResponse& response)
      : index_(sandbox.index()), nodes_(sandbox.nodes()), response_(response) {}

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
    const NodeState original =
        nodes_[std::ranges::min(matches.ToVector(), {}, [&](NodeId id) {
          return nodes_[id].name.view();
        })];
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

absl::StatusOr<Disruption> EditNodes(const Request& request, Sandbox& sandbox,
                                     v1::SimulateResponse& response) {
  NodeEditor editor(sandbox, response);
  const auto apply = [&](const auto& list, auto step) {
    for (const auto& item : list) {
      RETURN_IF_ERROR(sandbox.CheckTime());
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

absl::Status ApplyWhatIfs(const Request& request, Sandbox& sandbox,
                          v1::SimulateResponse& response) {
  RETURN_IF_ERROR(CheckNewNodes(request));
  if (request.add_nodes().empty() && request.copy_nodes().empty() &&
      request.labels().empty() && request.taints().empty() &&
      request.drains().empty()) {
    return absl::OkStatus();
  }
  std::vector<PodPtr> pods = sandbox.Pods();
  absl::flat_hash_set<std::pair<const Pod*, std::string>> known;
  RETURN_IF_ERROR(FindViolations(
      sandbox, pods, [&](const Pod& pod, const Report::Fault& fault, auto) {
        known.emplace(&pod, fault.message);
      }));

  ASSIGN_OR_RETURN(const Disruption disruption,
                   EditNodes(request, sandbox, response));
  RETURN_IF_ERROR(Evict(disruption, sandbox, response));

  std::erase_if(pods, [&](const PodPtr& pod) {
    return sandbox.index().FindPod(pod->ns, pod->name) != pod.get();
  });
  Report report;
  RETURN_IF_ERROR(FindViolations(
      sandbox, pods,
      [&](const Pod& pod, const Report::Fault& fault, auto detail) {
        if (fault.severity == Severity::kViolation &&
            !known.contains(std::pair(&pod, fault.message))) {
          report.Add(pod, fault, detail);
        }
      }));
  std::move(report).Write(*response.mutable_findings());
  return absl::OkStatus();
}

}  // namespace lodestone
