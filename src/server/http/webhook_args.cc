#include "server/http/webhook_args.h"

#include <google/protobuf/arena.h>

#include <array>
#include <cstddef>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "codec/decode.h"
#include "k8s/pod.pb.h"
#include "kube/convert.h"

namespace lodestone {
namespace {

absl::Status Expected(absl::string_view field, absl::string_view what) {
  return Invalid(field, ": expected ", what);
}

// Go writes an empty list as null.
bool IsList(JsonValue value) {
  return value.is_null() || value.type() == JsonType::kArray;
}

// Empty unless `value` is a string.
absl::string_view StringOf(JsonValue value) {
  return value.type() == JsonType::kString ? value.text() : "";
}

absl::Status ReadNodeNames(JsonValue names, ExtenderArgs& args) {
  if (!IsList(names)) return Expected("NodeNames", "a list");
  args.names.reserve(names.size());
  return names.ForEachElement([&](JsonValue element) {
    const absl::string_view name = StringOf(element);
    if (name.empty()) {
      return Expected(absl::StrCat("NodeNames[", args.names.size(), "]"),
                      "a node's name");
    }
    args.names.push_back(name);
    return absl::OkStatus();
  });
}

absl::Status ReadNodes(JsonValue list, ExtenderArgs& args) {
  if (list.type() != JsonType::kObject) return Expected("Nodes", "a NodeList");
  const JsonValue items = list["items"];
  if (!IsList(items)) return Expected("Nodes.items", "a list");
  args.whole_nodes = true;
  return items.ForEachElement([&](JsonValue node) {
    const absl::string_view name = StringOf(node["metadata"]["name"]);
    if (name.empty()) {
      return Expected(
          absl::StrCat("Nodes.items[", args.names.size(), "].metadata.name"),
          "a node's name");
    }
    args.names.push_back(name);
    args.nodes.push_back(node.raw());
    return absl::OkStatus();
  });
}

// Reads Victims, which has whole pods, or MetaVictims, which has their UIDs.
absl::Status ReadVictims(JsonValue value, const std::string& path,
                         bool whole_pods, Victims& victims) {
  if (value.type() != JsonType::kObject) return Expected(path, "an object");
  const JsonValue violations = value["NumPDBViolations"];
  if (!violations.is_null() &&
      (violations.type() != JsonType::kNumber ||
       !absl::SimpleAtoi(violations.text(), &victims.budget_violations))) {
    return Expected(path + ".NumPDBViolations", "an integer");
  }
  const JsonValue pods = value["Pods"];
  if (!IsList(pods)) return Expected(path + ".Pods", "a list");
  return pods.ForEachElement([&](JsonValue pod) {
    const absl::string_view uid =
        StringOf((whole_pods ? pod["metadata"] : pod)["UID"]);
    if (uid.empty()) {
      return Expected(absl::StrCat(path, ".Pods[", victims.uids.size(), "].",
                                   whole_pods ? "metadata.uid" : "UID"),
                      "a pod's UID");
    }
    victims.uids.emplace_back(uid);
    return absl::OkStatus();
  });
}

absl::StatusOr<PodPtr> ReadPodArg(JsonValue args) {
  const JsonValue value = args["Pod"];
  if (value.type() != JsonType::kObject) return Expected("Pod", "an object");
  // Room for a usual pod, so that its many small messages cost no allocation.
  alignas(std::max_align_t) std::array<char, 8192> block;
  google::protobuf::Arena arena(block.data(), block.size());
  auto& pod = *google::protobuf::Arena::CreateMessage<k8s::Pod>(&arena);
  if (const absl::Status status = Decode(value, pod); !status.ok()) {
    return Invalid("Pod: ", status.message());
  }
  return ToPod(pod);
}

}  // namespace

absl::StatusOr<ExtenderArgs> ReadExtenderArgs(JsonValue args) {
  ExtenderArgs result;
  ASSIGN_OR_RETURN(result.pod, ReadPodArg(args));
  if (const JsonValue names = args["NodeNames"]; !names.is_null()) {
    RETURN_IF_ERROR(ReadNodeNames(names, result));
  } else if (const JsonValue nodes = args["Nodes"]; !nodes.is_null()) {
    RETURN_IF_ERROR(ReadNodes(nodes, result));
  } else {
    return Invalid("NodeNames or Nodes is required");
  }
  return result;
}

absl::StatusOr<BindingArgs> ReadBindingArgs(JsonValue args) {
  struct Field {
    absl::string_view key;
    std::string* target;
    bool required;
  };
  BindingArgs result;
  for (const Field& field : {Field{"PodName", &result.pod.name, true},
                             Field{"PodNamespace", &result.pod.ns, false},
                             Field{"PodUID", &result.pod.uid, false},
                             Field{"Node", &result.node, true}}) {
    const JsonValue value = args[field.key];
    if (!value.is_null() && value.type() != JsonType::kString) {
      return Expected(field.key, "a string");
    }
    *field.target = std::string(StringOf(value));
    if (field.required && field.target->empty()) {
      return Invalid(field.key, " is required");
    }
  }
  if (result.pod.ns.empty()) result.pod.ns = "default";
  return result;
}

absl::StatusOr<PreemptionArgs> ReadPreemptionArgs(JsonValue args) {
  PreemptionArgs result;
  ASSIGN_OR_RETURN(result.pod, ReadPodArg(args));
  const bool whole_pods = args["NodeNameToVictims"].size() > 0 ||
                          args["NodeNameToMetaVictims"].is_null();
  const absl::string_view key =
      whole_pods ? "NodeNameToVictims" : "NodeNameToMetaVictims";
  const JsonValue candidates = args[key];
  if (candidates.is_null()) {
    return Invalid("NodeNameToMetaVictims or NodeNameToVictims is required");
  }
  if (candidates.type() != JsonType::kObject) return Expected(key, "an object");
  RETURN_IF_ERROR(
      candidates.ForEachMember([&](absl::string_view node, JsonValue victims) {
        result.candidates.push_back({.node = std::string(node)});
        return ReadVictims(victims, absl::StrCat(key, "[", node, "]"),
                           whole_pods, result.candidates.back());
      }));
  return result;
}

}  // namespace lodestone
