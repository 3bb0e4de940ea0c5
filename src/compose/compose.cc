#include "compose/compose.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "base/text_file.h"
#include "codec/decode.h"
#include "codec/encode.h"
#include "codec/json.h"
#include "codec/json_writer.h"
#include "compose/labels.h"
#include "compose/sidekicks.h"
#include "compose/values.h"
#include "k8s/pod.pb.h"
#include "model/cattle_label.h"

namespace lodestone {
namespace {

// Ties a workload to its pods, and is unlike any label of the user's.
constexpr absl::string_view kSelectorLabel = "lodestone.scheduling/service";
constexpr int kMaxDuplicateNotes = 20;

absl::Status Within(absl::string_view key, JsonValue value,
                    const absl::Status& status) {
  return WithOffset(At(KeyInMessage(key), status), value.offset());
}

absl::Status Expected(absl::string_view what, JsonValue value) {
  return ErrorAt(
      value.offset(),
      absl::StrCat("expected ", what,
                   value.is_scalar() ? ", got " + Quoted(value.text()) : ""));
}

absl::StatusOr<std::string> ToManifest(const ComposeService& service,
                                       const std::string& ns) {
  k8s::ObjectMeta metadata;
  metadata.set_name(service.name);
  if (!ns.empty()) metadata.set_namespace_(ns);
  k8s::LabelSelector selector;
  (*selector.mutable_matchlabels())[std::string(kSelectorLabel)] = service.name;

  JsonWriter json;
  json.BeginObject()
      .Member("apiVersion", "apps/v1")
      .Member("kind", service.global ? "DaemonSet" : "Deployment");
  json.Key("metadata").Raw(EncodeJson(metadata)).Key("spec").BeginObject();
  if (!service.global) json.Key("replicas").Int(service.scale.value_or(1));
  // A new pod may need the place that an old one holds.
  const bool exclusive =
      !service.rules.empty() ||
      std::ranges::any_of(service.ports, &ComposePort::host_port);
  if (!service.global && exclusive) {
    // Like Cattle, stop a pod before starting its successor.
    json.Key("strategy")
        .Raw(R"({"rollingUpdate":{"maxSurge":0,"maxUnavailable":1}})");
  }
  json.Key("selector")
      .Raw(EncodeJson(selector))
      .Key("template")
      .Raw(EncodeJson(service.pod));
  return JsonToYaml(json.EndObject().EndObject().Take());
}

class Converter {
 public:
  explicit Converter(const ComposeOptions& options) : options_(options) {}

  absl::StatusOr<ConvertedStack> Run(const ComposeFile& docker,
                                     const ComposeFile& rancher) && {
    RETURN_IF_ERROR(ForEachService(rancher, &Converter::ReadScale));
    RETURN_IF_ERROR(ForEachService(docker, &Converter::ConvertService));
    if (services_.empty())
      return Invalid(docker.name, ": no service has an image to run");
    MergeSidekicks(options_.ns, services_);
    for (ComposeService& service : services_) RETURN_IF_ERROR(Write(service));
    file_ = rancher.name;
    for (const auto& [name, scale] : scales_) {
      service_ = name;
      Note(absl::StrCat("scale is not carried over: ", docker.name,
                        " has no such service"));
    }
    return std::move(stack_);
  }

 private:
  void Note(absl::string_view what) {
    stack_.notes.push_back(absl::StrCat(
        file_, ": ", service_.empty() ? "" : KeyInMessage(service_) + ": ",
        what));
  }
  absl::Status Drop(absl::string_view key) {
    Note(absl::StrCat(KeyInMessage(key), " is not carried over"));
    return absl::OkStatus();
  }

  absl::Status ForEachService(const ComposeFile& file,
                              absl::Status (Converter::*read)(JsonValue)) {
    file_ = file.name;
    const auto visit = [&](absl::string_view name, JsonValue service) {
      // Homes for anchors, and the description of a Rancher catalog entry.
      if (absl::StartsWith(name, "x-") && service["image"].is_null())
        return absl::OkStatus();
      if (name == ".catalog") return Drop(name);
      service_ = std::string(name);
      const absl::Status status =
          service.is_null() || service.type() == JsonType::kObject
              ? (this->*read)(service)
              : Expected("a service's settings", service);
      service_.clear();
      return Within(name, service, status);
    };
    return ReadText(file.text, file.name, [&](absl::string_view text) {
      const auto read_root = [&](JsonValue root) -> absl::Status {
        ASSIGN_OR_RETURN(const JsonValue services, FindServices(root));
        return services.ForEachMember(visit);
      };
      int duplicates = 0;
      return ReadDocument(text, read_root, Syntax::kStrict, [&](JsonValue key) {
        if (++duplicates <= kMaxDuplicateNotes)
          stack_.notes.emplace_back(
              Locate(ErrorAt(key.offset(), DuplicateKeyWarning(key)), text,
                     file.name)
                  .message());
      });
    });
  }

  // Format 1 has its services at the top level, and later ones in `services`.
  absl::StatusOr<JsonValue> FindServices(JsonValue root) {
    if (root.is_null()) return root;
    if (root.type() != JsonType::kObject || root["apiVersion"].is_scalar()) {
      return ErrorAt(root.offset(), "not a compose file");
    }
    const JsonValue version = root["version"];
    const JsonValue services = root["services"];
    if (!version.is_scalar() &&
        (services.is_null() || services["image"].is_scalar() ||
         services["scale"].is_scalar())) {
      return root;
    }
    if (version.is_scalar() && !absl::StartsWith(version.text(), "2")) {
      Note(absl::StrCat("version ", Quoted(version.text()),
                        " is read as format 2"));
    }
    RETURN_IF_ERROR(
        root.ForEachMember([&](absl::string_view key, JsonValue /*value*/) {
          const bool read = absl::EqualsIgnoreCase(key, "version") ||
                            absl::EqualsIgnoreCase(key, "services") ||
                            absl::StartsWith(key, "x-");
          return read ? absl::OkStatus() : Drop(key);
        }));
    if (services.is_null() || services.type() == JsonType::kObject)
      return services;
    return Within("services", services,
                  Expected("a mapping of names to services", services));
  }

  absl::StatusOr<std::string> Text(JsonValue value) const {
    if (value.type() >= JsonType::kArray)
      return Expected("a single value", value);
    absl::StatusOr<std::string> text =
        Interpolate(value.text(), options_.variables);
    if (!text.ok()) return WithOffset(text.status(), value.offset());
    return text;
  }

  absl::StatusOr<int32_t> Count(JsonValue value) const {
    ASSIGN_OR_RETURN(const std::string text, Text(value));
    int32_t count = 0;
    if (absl::SimpleAtoi(text, &count) && count >= 0) return count;
    return Expected("a whole number, 0 or more", value);
  }

  absl::Status ReadScale(JsonValue service) {
    return service.ForEachMember([&](absl::string_view key, JsonValue value) {
      if (value.is_null()) return absl::OkStatus();
      if (!absl::EqualsIgnoreCase(key, "scale")) return Drop(key);
      const absl::StatusOr<int32_t> scale = Count(value);
      if (scale.ok()) scales_[service_] = *scale;
      return Within(key, value, scale.status());
    });
  }

  absl::Status ConvertService(JsonValue settings) {
    const auto scale = scales_.extract(service_);
    const absl::string_view image = settings["image"].text();
    if (settings["image"].is_null() || image == "rancher/dns-service" ||
        image == "rancher/external-service") {
      Note("the service is not carried over: it has no image to run");
      return absl::OkStatus();
    }

    ComposeService& service = services_.emplace_back(
        ComposeService{.written_name = service_, .name = ToDnsLabel(service_)});
    RETURN_IF_ERROR(Claim(service.name));
    service.pod.mutable_spec()->add_containers()->set_name(service.name);
    RETURN_IF_ERROR(
        settings.ForEachMember([&](absl::string_view key, JsonValue value) {
          if (value.is_null()) return absl::OkStatus();
          return Within(key, value, ReadSetting(key, value, service));
        }));
    if (!scale.empty()) service.scale = scale.mapped();
    if (service.global && service.scale)
      Note("scale is not carried over: the service is global");

    return absl::OkStatus();
  }

  absl::Status Write(ComposeService& service) {
    const bool merged = service.pod.spec().containers().empty();
    if (!merged) ApplyRules(options_.ns, service);
    service_ = service.written_name;
    for (const std::string& note : service.notes) Note(note);
    if (service.starts_once)
      Note("label \"io.rancher.container.start_once\" is not carried over");
    if (merged) return absl::OkStatus();

    k8s::ObjectMeta& metadata = *service.pod.mutable_metadata();
    (*metadata.mutable_labels())[std::string(kSelectorLabel)] = service.name;
    // Rules go on knowing the service by the name that it had.
    (*metadata.mutable_annotations())[std::string(kServiceLabel)] = service_;
    service.pod.mutable_spec()->set_schedulername(options_.scheduler_name);
    ASSIGN_OR_RETURN(const std::string manifest,
                     ToManifest(service, options_.ns));
    absl::StrAppend(&stack_.manifests, stack_.manifests.empty() ? "" : "---\n",
                    manifest);
    return absl::OkStatus();
  }

  absl::Status Claim(const std::string& name) {
    if (name.empty()) return Invalid("a name needs an ASCII letter or digit");
    if (const auto [owner, is_new] = owners_.emplace(name, service_); !is_new) {
      return Invalid("this and ", Quoted(owner->second),
                     " would both be named ", name);
    }
    if (name != service_) Note(absl::StrCat("the workload is named ", name));
    return absl::OkStatus();
  }

  absl::Status ReadSetting(absl::string_view written, JsonValue value,
                           ComposeService& service) {
    const std::string key = absl::AsciiStrToLower(written);
    k8s::Container& container =
        *service.pod.mutable_spec()->mutable_containers(0);
    const auto request = [&](const std::string& resource,
                             const std::string& amount) {
      (*container.mutable_resources()->mutable_requests())[resource].set_string(
          amount);
    };
    if (key == "labels") return ReadLabels(value, service);
    if (key == "ports") {
      if (value.type() != JsonType::kArray) return Expected("a list", value);
      return value.ForEachElement([&](JsonValue entry) {
        return WithOffset(ReadPorts(entry, service), entry.offset());
      });
    }
    if (key == "image") {
      ASSIGN_OR_RETURN(const std::string image, Text(value));
      if (image.empty() ||
          !std::all_of(image.begin(), image.end(), absl::ascii_isgraph)) {
        return Expected("an image's name", value);
      }
      container.set_image(image);
    } else if (key == "scale") {
      ASSIGN_OR_RETURN(service.scale, Count(value));
    } else if (key == "milli_cpu_reservation") {
      ASSIGN_OR_RETURN(const int32_t millis, Count(value));
      request("cpu", absl::StrCat(millis, "m"));
    } else if (key == "mem_reservation") {
      ASSIGN_OR_RETURN(const std::string size, Text(value));
      const std::optional<std::string> quantity = ParseComposeBytes(size);
      if (!quantity) return Expected("a size such as 512m", value);
      request("memory", *quantity);
    } else {
      return Drop(written);
    }
    return absl::OkStatus();
  }

  absl::Status ReadLabels(JsonValue value, ComposeService& service) {
    if (value.is_scalar()) return Expected("a mapping or a list", value);

    const auto add = [&](absl::string_view key, absl::string_view text,
                         JsonValue at) {
      return WithOffset(
          AddLabel(std::string(absl::StripAsciiWhitespace(key)),
                   absl::StripAsciiWhitespace(text), options_.ns, service),
          at.offset());
    };
    const auto add_member = [&](absl::string_view key,
                                JsonValue member) -> absl::Status {
      ASSIGN_OR_RETURN(const std::string text, Text(member));
      return add(key, text, member);
    };
    RETURN_IF_ERROR(value.ForEachMember(add_member));
    RETURN_IF_ERROR(value.ForEachElement([&](JsonValue entry) -> absl::Status {
      // "- key: value", an easy slip for "- key=value".
      if (entry.type() == JsonType::kObject)
        return entry.ForEachMember(add_member);
      ASSIGN_OR_RETURN(const std::string text, Text(entry));
      const std::pair<absl::string_view, absl::string_view> label =
          absl::StrSplit(text, absl::MaxSplits('=', 1));
      return add(label.first, label.second, entry);
    }));
    for (const std::string& note : std::exchange(service.notes, {})) Note(note);
    return absl::OkStatus();
  }

  absl::Status ReadPorts(JsonValue entry, ComposeService& service) {
    if (!entry.is_scalar())
      return Expected("an entry such as \"8080:80\"", entry);
    ASSIGN_OR_RETURN(const std::string text, Text(entry));
    ASSIGN_OR_RETURN(const std::vector<ComposePort> ports,
                     ParseComposePorts(text));
    if (ports.front().host_port == 0) {
      Note(absl::StrCat("port ", Quoted(text),
                        " gets no host port: Kubernetes cannot choose one"));
    }
    for (const ComposePort& port : ports)
      RETURN_IF_ERROR(AddPort(port, service));
    return absl::OkStatus();
  }

  static absl::Status AddPort(const ComposePort& port,
                              ComposeService& service) {
    for (const ComposePort& other : service.ports) {
      if (other == port) return absl::OkStatus();
      if (port.ClashesWith(other)) {
        return Invalid("host port ", port.host_port, " is used twice");
      }
    }
    if (service.ports.size() == kMaxComposePorts) {
      return Invalid("more than ", kMaxComposePorts, " ports");
    }
    service.ports.push_back(port);

    k8s::ContainerPort& added =
        *service.pod.mutable_spec()->mutable_containers(0)->add_ports();
    added.set_containerport(port.container_port);
    added.set_protocol(port.protocol);
    if (port.host_port != 0) added.set_hostport(port.host_port);
    if (!port.host_ip.empty()) added.set_hostip(port.host_ip);
    return absl::OkStatus();
  }

  const ComposeOptions& options_;
  ConvertedStack stack_;
  std::vector<ComposeService> services_;
  // From rancher-compose.yml, for the services not yet converted.
  std::map<std::string, int32_t> scales_;
  // The service that each workload's name came from.
  std::map<std::string, std::string> owners_;
  // What is being read.
  std::string file_;
  std::string service_;
};

}  // namespace

absl::StatusOr<ConvertedStack> ConvertCompose(
    const ComposeFile& docker_compose, const ComposeFile& rancher_compose,
    const ComposeOptions& options) {
  return Converter(options).Run(docker_compose, rancher_compose);
}

}  // namespace lodestone
