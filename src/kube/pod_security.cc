#include "kube/pod_security.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "codec/number.h"

namespace lodestone {
namespace {

using Violation = v1::Workload::PodSecurity::Violation;

// A value that is allowed from some minor version on.
struct Allowed {
  absl::string_view value;
  int since = 0;
};

constexpr auto kCapabilities = std::to_array<Allowed>({{"AUDIT_WRITE"},
                                                       {"CHOWN"},
                                                       {"DAC_OVERRIDE"},
                                                       {"FOWNER"},
                                                       {"FSETID"},
                                                       {"KILL"},
                                                       {"MKNOD"},
                                                       {"NET_BIND_SERVICE"},
                                                       {"SETFCAP"},
                                                       {"SETGID"},
                                                       {"SETPCAP"},
                                                       {"SETUID"},
                                                       {"SYS_CHROOT"}});
constexpr auto kSysctls =
    std::to_array<Allowed>({{"kernel.shm_rmid_forced"},
                            {"net.ipv4.ip_local_port_range"},
                            {"net.ipv4.tcp_syncookies"},
                            {"net.ipv4.ping_group_range"},
                            {"net.ipv4.ip_unprivileged_port_start"},
                            {"net.ipv4.ip_local_reserved_ports", 27},
                            {"net.ipv4.tcp_keepalive_time", 29},
                            {"net.ipv4.tcp_fin_timeout", 29},
                            {"net.ipv4.tcp_keepalive_intvl", 29},
                            {"net.ipv4.tcp_keepalive_probes", 29},
                            {"net.ipv4.tcp_rmem", 32},
                            {"net.ipv4.tcp_wmem", 32}});
constexpr auto kSeLinuxTypes =
    std::to_array<Allowed>({{"container_t"},
                            {"container_init_t"},
                            {"container_kvm_t"},
                            {"container_engine_t", 31}});
constexpr auto kProfiles =
    std::to_array<Allowed>({{"RuntimeDefault"}, {"Localhost"}});
constexpr auto kRestrictedVolumes = std::to_array<absl::string_view>(
    {"name", "configMap", "csi", "downwardAPI", "emptyDir", "ephemeral",
     "image", "persistentVolumeClaim", "projected", "secret"});

bool IsFalse(JsonValue value) { return value.is_scalar() && !value.is_true(); }

class Checker {
 public:
  explicit Checker(JsonValue pod)
      : pod_(pod), spec_(pod["spec"]), shared_(spec_["securityContext"]) {}

  v1::Workload::PodSecurity Run() && {
    CheckPod();
    CheckContext(shared_);
    for (const char* list : {"initContainers", "containers"}) {
      for (const JsonValue container : spec_[list].Elements()) {
        subject_ =
            absl::StrCat("the container ", Printable(container["name"].text()));
        CheckContext(container["securityContext"]);
        CheckContainer(container);
        CheckRestricted(container["securityContext"]);
      }
    }
    return std::move(report_);
  }

 private:
  Violation& Add(const char* level, absl::string_view what, int since = 0) {
    Violation& violation = *report_.add_violations();
    violation.set_level(level);
    violation.set_text(absl::StrCat(subject_, " ", what));
    violation.set_since(since);
    return violation;
  }

  void ForbidAllBut(const auto& allowed, absl::string_view field,
                    JsonValue value, int since = 0) {
    const auto found =
        std::ranges::find(allowed, value.text(), &Allowed::value);
    if (value.text().empty() || (found != allowed.end() && found->since == 0))
      return;
    Violation& violation =
        Add("baseline",
            absl::StrCat("may not have ", Quoted(value.text()), " in ", field),
            since);
    if (found != allowed.end()) violation.set_before(found->since);
  }

  void CheckPod() {
    for (const char* key : {"hostNetwork", "hostPID", "hostIPC"}) {
      if (spec_[key].is_true())
        Add("baseline", absl::StrCat("may not set ", key));
    }
    for (const JsonValue volume : spec_["volumes"].Elements()) {
      for (const auto& [key, source] : volume.Members()) {
        if (!source.is_null() &&
            std::ranges::count(kRestrictedVolumes, key) == 0)
          Add(key == "hostPath" ? "baseline" : "restricted",
              absl::StrCat("may not have the ", Printable(key), " volume ",
                           Printable(volume["name"].text())));
      }
    }
    for (const JsonValue sysctl : shared_["sysctls"].Elements())
      ForbidAllBut(kSysctls, "securityContext.sysctls", sysctl["name"]);
    for (const auto& [key, value] : pod_["metadata"]["annotations"].Members()) {
      if (absl::StartsWith(key,
                           "container.apparmor.security.beta.kubernetes.io/") &&
          !value.text().empty() && value.text() != "runtime/default" &&
          !absl::StartsWith(value.text(), "localhost/"))
        Add("baseline", absl::StrCat("may not have ", Quoted(value.text()),
                                     " in the annotation ", Printable(key)));
    }
  }

  // What the pod's securityContext has in common with a container's.
  void CheckContext(JsonValue context) {
    if (context["windowsOptions"]["hostProcess"].is_true())
      Add("baseline", "may not set securityContext.windowsOptions.hostProcess");
    const JsonValue selinux = context["seLinuxOptions"];
    ForbidAllBut(kSeLinuxTypes, "securityContext.seLinuxOptions.type",
                 selinux["type"]);
    for (const char* key : {"user", "role"}) {
      if (!selinux[key].text().empty())
        Add("baseline",
            absl::StrCat("may not set securityContext.seLinuxOptions.", key));
    }
    ForbidAllBut(kProfiles, "securityContext.appArmorProfile.type",
                 context["appArmorProfile"]["type"]);
    ForbidAllBut(kProfiles, "securityContext.seccompProfile.type",
                 context["seccompProfile"]["type"], 19);
    if (IsFalse(context["runAsNonRoot"]))
      Add("restricted", "may not set securityContext.runAsNonRoot to false");
    if (ParseYamlInteger(context["runAsUser"].text()) == 0)
      Add("restricted", "may not set securityContext.runAsUser to 0", 23);
  }

  void CheckContainer(JsonValue container) {
    const JsonValue context = container["securityContext"];
    if (context["privileged"].is_true())
      Add("baseline", "may not set securityContext.privileged");
    ForbidAllBut(std::to_array<Allowed>({{"Default"}}),
                 "securityContext.procMount", context["procMount"]);
    for (const JsonValue added : context["capabilities"]["add"].Elements())
      ForbidAllBut(kCapabilities, "securityContext.capabilities.add", added);
    for (const JsonValue port : container["ports"].Elements()) {
      if (ParseYamlInteger(port["hostPort"].text()).value_or(0) != 0)
        Add("baseline", absl::StrCat("may not have the hostPort ",
                                     port["hostPort"].text()));
    }
    for (const JsonValue parent : {container, container["lifecycle"]}) {
      for (const auto& [key, handler] : parent.Members()) {
        for (const char* action : {"httpGet", "tcpSocket"}) {
          if (!handler[action]["host"].text().empty())
            Add("baseline",
                absl::StrCat("may not set ", Printable(key), ".", action,
                             ".host"),
                34);
        }
      }
    }
  }

  void CheckRestricted(JsonValue context) {
    if (context["runAsNonRoot"].is_null() && !shared_["runAsNonRoot"].is_true())
      Add("restricted", "needs securityContext.runAsNonRoot: true");
    const auto on_linux = [&](absl::string_view what, int since) {
      Violation& violation = Add("restricted", what, since);
      if (spec_["os"]["name"].text() == "windows") violation.set_before(25);
    };
    if (!IsFalse(context["allowPrivilegeEscalation"]))
      on_linux("needs securityContext.allowPrivilegeEscalation: false", 8);
    if (context["seccompProfile"].is_null() &&
        shared_["seccompProfile"].is_null())
      on_linux("needs securityContext.seccompProfile.type: RuntimeDefault", 19);
    const JsonValue capabilities = context["capabilities"];
    if (std::ranges::count(capabilities["drop"].Elements(),
                           absl::string_view("ALL"), &JsonValue::text) == 0)
      on_linux("needs securityContext.capabilities.drop: [ALL]", 22);
    for (const JsonValue added : capabilities["add"].Elements()) {
      // The rest are against the baseline already.
      if (added.text() != "NET_BIND_SERVICE" &&
          std::ranges::count(kCapabilities, added.text(), &Allowed::value) > 0)
        on_linux(absl::StrCat("may not have ", Quoted(added.text()),
                              " in securityContext.capabilities.add"),
                 22);
    }
  }

  const JsonValue pod_;
  const JsonValue spec_;
  // The pod's own securityContext.
  const JsonValue shared_;
  std::string subject_ = "the pod";
  v1::Workload::PodSecurity report_;
};

}  // namespace

v1::Workload::PodSecurity CheckPodSecurity(JsonValue pod) {
  return Checker(pod).Run();
}

}  // namespace lodestone
