#include "client/credentials.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "client/authenticator.h"
#include "client/exec_plugin.h"
#include "tests/support/fake_clock.h"

namespace lodestone {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;

constexpr const char* kPem = "-----BEGIN CERTIFICATE-----\n";
constexpr const char* kExecV1 = "client.authentication.k8s.io/v1";

std::string Config(const std::string& cluster, const std::string& user) {
  return absl::Substitute(R"(
current-context: main
contexts: [{name: main, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {$0}}]
users: [{name: u, user: {$1}}]
)",
                          cluster, user);
}

std::string MessageOf(const absl::Status& status) {
  return std::string(status.message());
}

// Runs in an empty home, outside any pod.
class InEmptyHome : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(home_.data()), nullptr);
    setenv("HOME", home_.c_str(), 1);
    unsetenv("KUBECONFIG");
    unsetenv("KUBERNETES_SERVICE_HOST");
  }
  void TearDown() override { std::filesystem::remove_all(home_); }

  std::string Write(const std::string& name, const std::string& content) {
    const std::filesystem::path path = home_ + "/" + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << content;
    return path;
  }

  CredentialOptions InPod() {
    setenv("KUBERNETES_SERVICE_HOST", "::1", 1);
    setenv("KUBERNETES_SERVICE_PORT", "443", 1);
    Write("account/token", "t");
    Write("account/ca.crt", kPem);
    Write("account/namespace", "ops\n");
    return {.service_account_dir = home_ + "/account"};
  }

  std::string home_ = testing::TempDir() + "home-XXXXXX";
};

using FindCredentialsTest = InEmptyHome;

TEST_F(FindCredentialsTest, ReadsAServiceAccount) {
  const auto found = FindCredentials(InPod());
  ASSERT_TRUE(found.ok()) << found.status();
  EXPECT_EQ(found->server, "https://[::1]:443");
  EXPECT_EQ(found->token_file, home_ + "/account/token");
  EXPECT_EQ(found->certificate_authority, kPem);
  EXPECT_EQ(found->certificate_authority_file, home_ + "/account/ca.crt");
  EXPECT_EQ(found->default_namespace, "ops");
}

TEST_F(FindCredentialsTest, TriesSourcesInTheOrderAskedFor) {
  CredentialOptions options = InPod();
  const auto server = [&] { return FindCredentials(options).value().server; };
  options.order = CredentialOrder::kKubeconfigFirst;
  EXPECT_EQ(server(), "https://[::1]:443");
  Write(".kube/config", Config("server: home", ""));
  EXPECT_EQ(server(), "https://home:443");
  setenv("KUBECONFIG", Write("env", Config("server: env", "")).c_str(), 1);
  EXPECT_EQ(server(), "https://env:443");
  options.order = CredentialOrder::kInClusterFirst;
  EXPECT_EQ(server(), "https://[::1]:443");
  options.context = "main";
  EXPECT_EQ(server(), "https://env:443");
  options.kubeconfig = Write("flag", Config("server: 'https://flag:1/k/'", ""));
  EXPECT_EQ(server(), "https://flag:1/k");
}

TEST_F(FindCredentialsTest, SaysWhereItLooked) {
  EXPECT_EQ(
      FindCredentials({}).status(),
      absl::NotFoundError(
          "found no cluster: this is not a pod, and there is no context in " +
          home_ + "/.kube/config; give --kubeconfig"));
}

TEST_F(FindCredentialsTest, NeverFallsBackFromAFileThatIsNamedOrBroken) {
  CredentialOptions options = InPod();
  options.order = CredentialOrder::kKubeconfigFirst;
  Write(".kube/config", "clusters: [");
  EXPECT_THAT(MessageOf(FindCredentials(options).status()),
              HasSubstr(".kube/config:1"));
  options.kubeconfig = home_ + "/absent";
  EXPECT_THAT(MessageOf(FindCredentials(options).status()),
              HasSubstr("absent: No such file"));
}

TEST_F(FindCredentialsTest, MergesFilesWithPathsRelativeToEach) {
  const std::string first = Write("a/config", R"(
current-context: shop
users: [{name: u, user: {tokenFile: token}}, {name: unused, user: {as: x}}]
)");
  const std::string second = Write("b/config", R"(
current-context: other
contexts: [{name: shop, context: {cluster: c, user: u, namespace: shop}}]
clusters: [{name: c, cluster: {server: b, certificate-authority: ca.crt}}]
users: [{name: u, user: {token: overruled}}]
)");
  Write("b/ca.crt", kPem);
  const std::string list =
      home_ + "/absent::" + Write("empty", "") + ":" + first + ":" + second;
  setenv("KUBECONFIG", list.c_str(), 1);
  const auto found = FindCredentials({});
  ASSERT_TRUE(found.ok()) << found.status();
  EXPECT_EQ(found->default_namespace, "shop");
  EXPECT_EQ(found->certificate_authority, kPem);
  EXPECT_EQ(found->token_file, home_ + "/a/token");
  EXPECT_EQ(found->token, "");
  EXPECT_THAT(MessageOf(FindCredentials({.context = "shpo"}).status()),
              HasSubstr(R"(there is no context "shpo" (known: "shop"))"));
}

TEST_F(FindCredentialsTest, NamesTheFileAndFieldAtFaultButNoSecret) {
  const std::string pem = absl::Base64Escape(kPem);
  const std::string exec =
      std::string("exec: {command: x, apiVersion: ") + kExecV1;
  Write("blank", "");
  const struct {
    std::string cluster, user, error;
  } cases[] = {
      {"", "", R"(cluster "c": server: expected a URL)"},
      {"server: 'ftp://a'", "", "server: expected a URL"},
      {"server: 'https://me:SECRET@a'", "", "server: expected a URL"},
      {"server: a, proxy-url: 'ftp://me:SECRET@b'", "", "proxy-url: expected"},
      {"server: a, tls-server-name: a/b", "", "tls-server-name: expected"},
      {"server: a, certificate-authority: absent", "", "absent: No such file"},
      {"server: a, certificate-authority: blank", "", "no PEM certificate"},
      {"server: a, insecure-skip-tls-verify: 'false'", "", "true or false"},
      {"server: a, insecure-skip-tls-verify: true, "
       "certificate-authority-data: " +
           pem,
       "", "cannot be set together"},
      {"server: a", "token: [SECRET]", R"(user "u": token: expected a string)"},
      {"server: a", "client-key-data: SECRET", "client-key-data: expected PEM"},
      {"server: a", "client-certificate-data: " + pem, "client-key: missing"},
      {"server: a", "auth-provider: {name: gcp}",
       "auth-provider: not supported"},
      {"server: a", "password: SECRET", "password: not supported"},
      {"server: a", "token: SECRET, as-uid: other", "as-uid: not supported"},
      {"server: a", exec + "alpha1}", "exec.apiVersion: expected"},
      {"server: a", exec + ", interactiveMode: Always}", "no terminal"},
      {"server: a", exec + ", args: SECRET}", "exec.args: expected a list"},
  };
  for (const auto& [cluster, user, error] : cases) {
    const std::string path = Write("config", Config(cluster, user));
    EXPECT_THAT(
        MessageOf(FindCredentials({.kubeconfig = path}).status()),
        AllOf(HasSubstr(path), HasSubstr(error), Not(HasSubstr("SECRET"))));
  }
}

TEST_F(FindCredentialsTest, TellsAPluginAboutTheClusterIfItAsks) {
  const auto found = FindCredentials(
      {.kubeconfig = Write(
           "config",
           Config("server: a, extensions: [{name: "
                  "client.authentication.k8s.io/exec,"
                  " extension: {audience: [x, 1]}}]",
                  "exec: {apiVersion: client.authentication.k8s.io/v1beta1, "
                  "command: bin/login, args: [--id, 007], provideClusterInfo: "
                  "true, "
                  "env: [{name: A, value: b}]}"))});
  ASSERT_TRUE(found.ok()) << found.status();
  ASSERT_TRUE(found->exec.has_value());
  EXPECT_EQ(found->exec->command, home_ + "/bin/login");
  EXPECT_THAT(found->exec->args, ElementsAre("--id", "007"));
  EXPECT_THAT(
      found->exec->env,
      ElementsAre(Pair("A", "b"),
                  Pair("KUBERNETES_EXEC_INFO",
                       R"({"kind":"ExecCredential",)"
                       R"("apiVersion":"client.authentication.k8s.io/v1beta1",)"
                       R"("spec":{"interactive":false,"cluster":)"
                       R"({"server":"https://a:443",)"
                       R"("config":{"audience":["x",1]}}}})")));
}

std::string ExecCredential(const std::string& status) {
  return absl::Substitute(
      R"({"kind":"ExecCredential","apiVersion":"$0","status":{$1}})", kExecV1,
      status);
}

ExecPlugin Plugin(const std::string& command, std::vector<std::string> args) {
  return {.api_version = kExecV1, .command = command, .args = std::move(args)};
}

absl::StatusOr<Identity> RunPlugin(const ExecPlugin& plugin) {
  return RunExecPlugin(plugin, std::atomic<bool>(false));
}

TEST(RunExecPlugin, PassesArgumentsAndEnvironmentWithNoShell) {
  const std::string output = ExecCredential(R"("token":"$HOME; `id` *")");
  EXPECT_EQ(RunPlugin(Plugin("echo", {output})).value().token, "$HOME; `id` *");
  ExecPlugin plugin = Plugin("printenv", {"HOME"});
  plugin.env = {{"HOME", output}};
  EXPECT_EQ(RunPlugin(plugin).value().token, "$HOME; `id` *");
}

TEST(RunExecPlugin, SaysWhatWentWrongWithoutQuotingTheOutput) {
  ExecPlugin missing = Plugin("lodestone-no-such-plugin", {});
  missing.install_hint = "Install it.";
  ExecPlugin slow = Plugin("sleep", {"600"});
  slow.timeout = absl::Milliseconds(20);
  ExecPlugin older = Plugin("echo", {ExecCredential(R"("token":"SECRET")")});
  older.api_version += "beta1";
  const auto printing = [](const char* status) {
    return Plugin("echo", {ExecCredential(status)});
  };
  const std::pair<ExecPlugin, const char*> cases[] = {
      {missing, "No such file or directory\nInstall it."},
      {slow, "did not finish within 20ms"},
      {older, "did not answer with apiVersion"},
      {Plugin("false", {}), "exited with status 1"},
      {Plugin("yes", {"SECRET"}), "printed more than"},
      {Plugin("echo", {"SECRET"}), "did not print an ExecCredential"},
      {printing(""), "neither a token nor a certificate"},
      {printing(R"("clientCertificateData":"SECRET")"), "its key together"},
      {printing(R"("token":"SECRET","expirationTimestamp":"soon")"),
       "RFC 3339"},
  };
  for (const auto& [plugin, error] : cases) {
    EXPECT_THAT(MessageOf(RunPlugin(plugin).status()),
                AllOf(HasSubstr(plugin.command), HasSubstr(error),
                      Not(HasSubstr("SECRET"))));
  }
}

class AuthenticatorTest : public InEmptyHome {
 protected:
  // Polls until the token, or the error, holds `wanted`.
  testing::AssertionResult Becomes(const std::string& wanted) {
    std::string seen;
    for (int i = 0; i < 6000; ++i) {
      const auto identity = authenticator_.Poll();
      if (!identity.ok()) {
        seen = MessageOf(identity.status());
      } else if (*identity != nullptr) {
        seen = (*identity)->token;
      }
      if (seen.find(wanted) != std::string::npos) {
        return testing::AssertionSuccess();
      }
      absl::SleepFor(Authenticator::kPollInterval);
    }
    return testing::AssertionFailure() << "still " << seen;
  }

  IdentityPtr Current() { return authenticator_.Poll().value(); }

  FakeClock clock_;
  Credentials credentials_;
  Authenticator authenticator_{credentials_, clock_.AsClock()};
};

TEST_F(AuthenticatorTest, RereadsAFileEachMinute) {
  credentials_.token_file = Write("token", "one\n");
  ASSERT_TRUE(Becomes("one"));
  EXPECT_EQ(Current()->token, "one");
  Write("token", "two");
  clock_.Advance(absl::Minutes(1));
  EXPECT_TRUE(Becomes("two"));
}

TEST_F(AuthenticatorTest, ATokenServesUntilTheFileBesideItExists) {
  credentials_.token = "inline";
  credentials_.token_file = home_ + "/token";
  ASSERT_TRUE(Becomes("inline"));
  Write("token", "filed");
  clock_.Advance(absl::Minutes(1));
  EXPECT_TRUE(Becomes("filed"));
}

TEST_F(AuthenticatorTest, FollowsARotatedAuthorityButNotABrokenOne) {
  const std::string rotated = absl::StrCat(kPem, kPem);
  credentials_.certificate_authority = kPem;
  credentials_.certificate_authority_file = Write("ca.crt", kPem);
  credentials_.token_file = Write("token", "one");
  ASSERT_TRUE(Becomes("one"));
  for (const std::string& authority : {rotated, std::string("half written")}) {
    Write("ca.crt", authority);
    const std::string token = Current()->token + "+";
    Write("token", token);
    clock_.Advance(absl::Minutes(1));
    ASSERT_TRUE(Becomes(token));
    EXPECT_EQ(Current()->authority, rotated);
  }
}

TEST_F(AuthenticatorTest, RereadsOnceForManyRejections) {
  credentials_.token_file = Write("token", "one");
  ASSERT_TRUE(Becomes("one"));
  const IdentityPtr rejected = Current();
  Write("token", "two");
  EXPECT_TRUE(authenticator_.Rejected(rejected));
  EXPECT_EQ(Current(), nullptr);
  clock_.Advance(absl::Seconds(1));
  ASSERT_TRUE(Becomes("two"));
  EXPECT_TRUE(authenticator_.Rejected(rejected));
  EXPECT_NE(Current(), nullptr);
}

TEST_F(AuthenticatorTest, HasNothingToOfferInPlaceOfAFixedToken) {
  credentials_.token = "fixed";
  ASSERT_TRUE(Becomes("fixed"));
  EXPECT_FALSE(authenticator_.Rejected(Current()));
  EXPECT_NE(Current(), nullptr);
}

TEST_F(AuthenticatorTest, RefusesATokenThatWouldEndItsHeader) {
  credentials_.token = "a\r\nImpersonate-User: b";
  EXPECT_TRUE(Becomes("control character"));
}

TEST_F(AuthenticatorTest, RenewsAheadOfExpiryAndNeverUsesAnExpiredToken) {
  const auto issue = [&](const char* token) {
    return Write("credential",
                 ExecCredential(absl::Substitute(
                     R"("token":"$0","expirationTimestamp":"$1")", token,
                     absl::FormatTime(clock_.Now() + absl::Minutes(15)))));
  };
  credentials_.exec = Plugin("cat", {issue("one")});
  ASSERT_TRUE(Becomes("one"));
  clock_.Advance(absl::Minutes(14));
  issue("two");
  EXPECT_EQ(Current()->token, "one");
  ASSERT_TRUE(Becomes("two"));
  Write("credential", "");
  clock_.Advance(absl::Minutes(15));
  EXPECT_EQ(Current(), nullptr);
  EXPECT_TRUE(Becomes("did not print an ExecCredential"));
}

TEST_F(AuthenticatorTest, NeitherPollingNorStoppingWaitsForAPlugin) {
  credentials_.exec = Plugin("sleep", {"86400"});
  credentials_.exec->timeout = absl::InfiniteDuration();
  EXPECT_EQ(Current(), nullptr);
}

TEST_F(InEmptyHome, AKubeconfigMayHaveDuplicateKeysAndASecondDocument) {
  const std::string text =
      Config("server: 'https://old', server: 'https://new'",
             "token: a, token: b") +
      "---\nclusters: [unfinished";
  const auto credentials =
      FindCredentials({.kubeconfig = Write("config", text)});
  ASSERT_TRUE(credentials.ok()) << credentials.status();
  EXPECT_EQ(credentials->server, "https://new:443");
  EXPECT_EQ(credentials->token, "b");
}

TEST(ParseCredential, ReadsYaml) {
  const auto identity = ParseCredential(
      {.api_version = kExecV1},
      absl::StrCat("kind: ExecCredential\napiVersion: ", kExecV1,
                   "\nstatus:\n  token: abc\n"));
  EXPECT_EQ(identity.value().token, "abc");
}

}  // namespace
}  // namespace lodestone
