#include "client/kubeconfig.h"

#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "base/text_file.h"
#include "client/authority.h"
#include "client/url.h"
#include "codec/decode.h"
#include "codec/json_writer.h"

namespace lodestone {
namespace {

constexpr absl::string_view kExecGroup = "client.authentication.k8s.io";

// The `cluster` of an ExecCredential's spec.
void WriteClusterInfo(const Credentials& credentials, JsonValue cluster,
                      JsonWriter& json) {
  json.BeginObject().Member("server", credentials.server);
  json.MemberIfSet("tls-server-name", credentials.tls_server_name);
  json.MemberIfSet("proxy-url", credentials.proxy_url);
  json.MemberIfSet("certificate-authority-data",
                   absl::Base64Escape(credentials.certificate_authority));
  if (credentials.insecure_skip_tls_verify)
    json.Key("insecure-skip-tls-verify").Bool(true);
  for (const JsonValue extension : cluster["extensions"].Elements()) {
    if (extension["name"].text() == absl::StrCat(kExecGroup, "/exec"))
      json.Key("config").Value(extension["extension"]);
  }
  json.EndObject();
}

}  // namespace

// Reads the fields of one entry by paths such as "exec.command", and remembers
// the first fault. A field that is absent or at fault reads as empty.
class Kubeconfig::Fields {
 public:
  Fields(const Entry& entry, std::string label)
      : root_(entry.fields.root()),
        file_(entry.file),
        label_(std::move(label)) {}

  const absl::Status& status() const { return status_; }
  JsonValue root() const { return root_; }

  void Fail(absl::string_view field, absl::string_view cause) {
    status_.Update(Invalid(file_, ": ", label_, ": ", field, ": ", cause));
  }

  JsonValue Get(absl::string_view field) const {
    JsonValue value = root();
    for (const absl::string_view key : absl::StrSplit(field, '.')) {
      value = value[key];
    }
    return value;
  }

  std::string Text(absl::string_view field) { return Text(field, Get(field)); }
  std::string Text(absl::string_view field, JsonValue value) {
    if (!value.is_null() && !value.is_scalar())
      Fail(field, "expected a string");
    return std::string(value.text());
  }

  bool Flag(absl::string_view field) {
    const JsonValue value = Get(field);
    if (!value.is_null() && value.type() != JsonType::kBool) {
      Fail(field, "expected true or false");
      return false;
    }
    return value.is_true();
  }

  std::vector<JsonValue> List(absl::string_view field) {
    const JsonValue value = Get(field);
    if (!value.is_null() && value.type() != JsonType::kArray) {
      Fail(field, "expected a list");
    }
    return value.Elements();
  }

  std::string Path(absl::string_view field) {
    const std::string path = Text(field);
    if (path.empty()) return "";
    std::error_code ignored;
    return std::filesystem::absolute(file_, ignored).parent_path() / path;
  }

  std::string Pem(absl::string_view field) {
    const std::string text = Text(field);
    std::string pem;
    if (!text.empty() && !(absl::Base64Unescape(text, &pem) &&
                           absl::StrContains(pem, "-----BEGIN "))) {
      Fail(field, "expected PEM, encoded in base64");
    }
    return pem;
  }

 private:
  JsonValue root_;
  std::string file_;
  std::string label_;
  absl::Status status_;
};

absl::Status Kubeconfig::Merge(const std::string& path,
                               absl::string_view bytes) {
  files_.push_back(path);
  const auto merge = [&](JsonValue root) {
    const absl::string_view kind = root["kind"].text();
    if ((!root.is_null() && root.type() != JsonType::kObject) ||
        (!kind.empty() && kind != "Config")) {
      return ErrorAt(root.offset(), "this is not a kubeconfig");
    }
    if (current_context_.empty()) {
      current_context_ = std::string(root["current-context"].text());
    }
    for (const auto& [noun, entries] :
         {std::pair{"cluster", &clusters_}, std::pair{"user", &users_},
          std::pair{"context", &contexts_}}) {
      const JsonValue list = root[absl::StrCat(noun, "s")];
      if (!list.is_null() && list.type() != JsonType::kArray) {
        return ErrorAt(list.offset(), absl::StrCat(noun, "s: expected a list"));
      }
      for (const JsonValue entry : list.Elements()) {
        entries->emplace(entry["name"].text(),
                         Entry{path, JsonDocument::CopyOf(entry[noun])});
      }
    }
    return absl::OkStatus();
  };
  return ReadText(bytes, path, [&](absl::string_view text) {
    return ReadDocument(text, merge, Syntax::kLenient);
  });
}

absl::StatusOr<Kubeconfig::Fields> Kubeconfig::Find(
    const Entries& entries, const std::string& noun,
    const std::string& name) const {
  const std::string label = absl::StrCat(noun, " ", Quoted(name));
  const auto entry = entries.find(name);
  if (entry == entries.end()) {
    std::vector<std::string> known;
    for (const auto& other : entries) known.push_back(Quoted(other.first));
    return Invalid(
        absl::StrJoin(files_, ":"), ": there is no ", label,
        " (known: ", known.empty() ? "none" : absl::StrJoin(known, ", "), ")");
  }
  return Fields(entry->second, label);
}

absl::StatusOr<Credentials> Kubeconfig::Resolve(
    const std::string& context) const {
  const std::string& name = context.empty() ? current_context_ : context;
  if (name.empty()) {
    return Invalid(absl::StrJoin(files_, ":"),
                   ": current-context is not set; give --context");
  }
  ASSIGN_OR_RETURN(Fields chosen, Find(contexts_, "context", name));
  Credentials credentials = {.origin =
                                 absl::StrCat("context ", Quoted(name), " of ",
                                              contexts_.at(name).file)};
  if (std::string ns = chosen.Text("namespace"); !ns.empty()) {
    credentials.default_namespace = std::move(ns);
  }
  const std::string cluster_name = chosen.Text("cluster");
  const std::string user_name = chosen.Text("user");
  RETURN_IF_ERROR(chosen.status());

  ASSIGN_OR_RETURN(Fields cluster, Find(clusters_, "cluster", cluster_name));
  ReadCluster(cluster, credentials);
  RETURN_IF_ERROR(cluster.status());
  if (!user_name.empty()) {
    ASSIGN_OR_RETURN(Fields user, Find(users_, "user", user_name));
    ReadUser(user, cluster, credentials);
    RETURN_IF_ERROR(user.status());
  }
  return credentials;
}

void Kubeconfig::ReadCluster(Fields& cluster, Credentials& credentials) {
  const std::string server = cluster.Text("server");
  const std::optional<Url> url =
      ParseUrl(absl::StrContains(server, "://") ? server : "https://" + server);
  if (url && (url->scheme == "https" || url->scheme == "http") &&
      !url->has_user) {
    credentials.server =
        absl::StrCat(url->scheme, "://", url->host, ":", url->port, url->path);
  } else {
    cluster.Fail("server", "expected a URL such as https://HOST:6443");
  }

  credentials.tls_server_name = cluster.Text("tls-server-name");
  const std::optional<Url> named =
      ParseUrl("https://" + HostForUrl(credentials.tls_server_name));
  if (!credentials.tls_server_name.empty() &&
      (!named || named->has_user || !named->path.empty())) {
    cluster.Fail("tls-server-name", "expected a host name");
  }

  credentials.proxy_url = cluster.Text("proxy-url");
  const std::string proxy =
      ParseUrl(credentials.proxy_url).value_or(Url{}).scheme;
  if (!credentials.proxy_url.empty() && proxy != "http" && proxy != "https" &&
      proxy != "socks5") {
    cluster.Fail("proxy-url", "expected an http, https or socks5 URL");
  }

  std::string& authority = credentials.certificate_authority;
  authority = cluster.Pem("certificate-authority-data");
  if (const std::string path = cluster.Path("certificate-authority");
      authority.empty() && !path.empty()) {
    absl::StatusOr<std::string> pem = ReadAuthority(path);
    if (pem.ok()) {
      authority = *std::move(pem);
      credentials.certificate_authority_file = path;
    } else {
      cluster.Fail("certificate-authority", pem.status().message());
    }
  }
  credentials.insecure_skip_tls_verify =
      cluster.Flag("insecure-skip-tls-verify");
  if (credentials.insecure_skip_tls_verify && !authority.empty()) {
    cluster.Fail("insecure-skip-tls-verify",
                 "cannot be set together with a certificate authority");
  }
}

void Kubeconfig::ReadUser(Fields& user, Fields& cluster,
                          Credentials& credentials) {
  for (const char* field :
       {"auth-provider", "username", "password", "as-uid", "as-user-extra"}) {
    if (const JsonValue value = user.Get(field);
        !value.text().empty() || value.size() > 0) {
      user.Fail(field,
                "not supported; use a token, a client certificate or an exec "
                "plugin, and impersonate by name");
    }
  }
  credentials.as_user = user.Text("as");
  for (const JsonValue group : user.List("as-groups"))
    credentials.as_groups.push_back(user.Text("as-groups", group));
  credentials.token = user.Text("token");
  credentials.token_file = user.Path("tokenFile");
  credentials.client_certificate = user.Pem("client-certificate-data");
  if (credentials.client_certificate.empty()) {
    credentials.client_certificate_file = user.Path("client-certificate");
  }
  credentials.client_key = user.Pem("client-key-data");
  if (credentials.client_key.empty()) {
    credentials.client_key_file = user.Path("client-key");
  }
  const bool has_certificate = !credentials.client_certificate.empty() ||
                               !credentials.client_certificate_file.empty();
  const bool has_key =
      !credentials.client_key.empty() || !credentials.client_key_file.empty();
  if (has_certificate != has_key) {
    user.Fail(has_key ? "client-certificate" : "client-key",
              "missing; a certificate and its key go together");
  }
  // As with kubectl, a plugin is not run for a user who has other credentials.
  if (!user.Get("exec").is_null() && !has_certificate &&
      credentials.token.empty() && credentials.token_file.empty()) {
    credentials.exec = ReadExec(user, cluster, credentials);
  }
}

ExecPlugin Kubeconfig::ReadExec(Fields& user, Fields& cluster,
                                const Credentials& credentials) {
  ExecPlugin plugin = {.api_version = user.Text("exec.apiVersion"),
                       .command = user.Text("exec.command"),
                       .install_hint = user.Text("exec.installHint")};
  if (plugin.api_version != absl::StrCat(kExecGroup, "/v1") &&
      plugin.api_version != absl::StrCat(kExecGroup, "/v1beta1")) {
    user.Fail("exec.apiVersion",
              absl::StrCat("expected ", kExecGroup, "/v1 or v1beta1"));
  }
  if (plugin.command.empty()) user.Fail("exec.command", "missing");
  // A bare name is looked up on PATH.
  if (absl::StrContains(plugin.command, '/')) {
    plugin.command = user.Path("exec.command");
  }
  if (user.Text("exec.interactiveMode") == "Always") {
    user.Fail("exec.interactiveMode",
              "Always is not supported: the plugin gets no terminal");
  }
  for (const JsonValue arg : user.List("exec.args")) {
    plugin.args.push_back(user.Text("exec.args", arg));
  }
  for (const JsonValue variable : user.List("exec.env")) {
    std::string name = user.Text("exec.env", variable["name"]);
    if (name.empty()) user.Fail("exec.env", "each entry needs a name");
    plugin.env.emplace_back(std::move(name),
                            user.Text("exec.env", variable["value"]));
  }
  JsonWriter info;
  info.BeginObject()
      .Member("kind", "ExecCredential")
      .Member("apiVersion", plugin.api_version);
  info.Key("spec").BeginObject().Key("interactive").Bool(false);
  if (user.Flag("exec.provideClusterInfo"))
    WriteClusterInfo(credentials, cluster.root(), info.Key("cluster"));
  plugin.env.emplace_back("KUBERNETES_EXEC_INFO",
                          info.EndObject().EndObject().Take());
  return plugin;
}

}  // namespace lodestone
