#include "client/exec_plugin.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <map>
#include <string>
#include <system_error>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "base/environment.h"
#include "base/status_macros.h"
#include "codec/decode.h"
#include "codec/json.h"

namespace lodestone {
namespace {

constexpr size_t kMaxOutputBytes = size_t{1} << 20;

absl::Status Failure(const ExecPlugin& plugin, absl::string_view what) {
  return absl::UnauthenticatedError(
      absl::StrCat("exec plugin ", plugin.command, " ", what));
}

absl::Status CannotRun(const ExecPlugin& plugin, int error) {
  const bool hint = error == ENOENT && !plugin.install_hint.empty();
  return Failure(plugin, absl::StrCat("cannot be run: ",
                                      std::generic_category().message(error),
                                      hint ? "\n" + plugin.install_hint : ""));
}

std::vector<std::string> EnvironmentOf(const ExecPlugin& plugin) {
  std::map<std::string, std::string> values = EnvironmentVariables();
  for (const auto& [name, value] : plugin.env) values[name] = value;
  std::vector<std::string> entries;
  entries.reserve(values.size());
  for (const auto& [name, value] : values) {
    entries.push_back(absl::StrCat(name, "=", value));
  }
  return entries;
}

std::vector<char*> NullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// The child inherits neither our sockets nor our handling of signals.
absl::StatusOr<pid_t> Spawn(const ExecPlugin& plugin, int output_fd) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output_fd, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY,
                                   0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> args = plugin.args;
  args.insert(args.begin(), plugin.command);
  std::vector<std::string> env = EnvironmentOf(plugin);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, plugin.command.c_str(), &files, &attributes,
                   NullTerminated(args).data(), NullTerminated(env).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return CannotRun(plugin, error);
  return child;
}

// Reads `fd` until `child` has exited, and reaps it. Does not wait for the end
// of the pipe, which a daemon that the plugin started may hold open.
absl::StatusOr<std::string> Collect(const ExecPlugin& plugin, pid_t child,
                                    int fd,
                                    const std::atomic<bool>& cancelled) {
  constexpr int kPollMilliseconds = 10;
  const Uptime deadline = UptimeNow() + plugin.timeout;
  std::string output;
  pollfd pipe = {.fd = fd, .events = POLLIN};
  int wait_status = 0;
  for (bool exited = false; !exited;) {
    if (cancelled || UptimeNow() >= deadline) {
      kill(child, SIGKILL);
      waitpid(child, nullptr, 0);
      return Failure(plugin,
                     absl::StrCat("did not finish within ",
                                  absl::FormatDuration(plugin.timeout)));
    }
    poll(&pipe, 1, kPollMilliseconds);
    exited = waitpid(child, &wait_status, WNOHANG) != 0;
    std::array<char, 4096> buffer;
    while (pipe.fd >= 0 && poll(&pipe, 1, 0) > 0) {
      const ssize_t size = read(fd, buffer.data(), buffer.size());
      if (size > 0) output.append(buffer.data(), static_cast<size_t>(size));
      if (size <= 0 || output.size() > kMaxOutputBytes) pipe.fd = -1;
    }
    if (output.size() > kMaxOutputBytes) {
      if (!exited && kill(child, SIGKILL) == 0) waitpid(child, nullptr, 0);
      return Failure(plugin, "printed more than 1 MiB");
    }
  }
  if (WIFSIGNALED(wait_status)) {
    return Failure(
        plugin, absl::StrCat("was killed by signal ", WTERMSIG(wait_status)));
  }
  if (WEXITSTATUS(wait_status) != 0) {
    return Failure(
        plugin, absl::StrCat("exited with status ", WEXITSTATUS(wait_status)));
  }
  return output;
}

}  // namespace

absl::StatusOr<Identity> ParseCredential(const ExecPlugin& plugin,
                                         absl::string_view output) {
  JsonDocument document;
  const auto keep = [&](JsonValue root) {
    document = JsonDocument::CopyOf(root);
    return absl::OkStatus();
  };
  // A syntax error could quote a secret.
  if (!ReadDocument(output, keep, Syntax::kLenient).ok() ||
      document.root()["kind"].text() != "ExecCredential") {
    return Failure(plugin, "did not print an ExecCredential in JSON or YAML");
  }
  if (document.root()["apiVersion"].text() != plugin.api_version) {
    return Failure(plugin, absl::StrCat("did not answer with apiVersion ",
                                        plugin.api_version));
  }
  const JsonValue status = document.root()["status"];
  Identity identity = {
      .token = std::string(status["token"].text()),
      .certificate = std::string(status["clientCertificateData"].text()),
      .key = std::string(status["clientKeyData"].text())};
  if (identity.token.empty() && identity.certificate.empty()) {
    return Failure(plugin, "gave neither a token nor a certificate");
  }
  if (identity.certificate.empty() != identity.key.empty()) {
    return Failure(plugin, "must give a certificate and its key together");
  }
  const absl::string_view expiry = status["expirationTimestamp"].text();
  if (!expiry.empty() &&
      !absl::ParseTime(absl::RFC3339_full, expiry, &identity.expiry, nullptr)) {
    return Failure(plugin, "gave an expirationTimestamp that is not RFC 3339");
  }
  return identity;
}

absl::StatusOr<Identity> RunExecPlugin(const ExecPlugin& plugin,
                                       const std::atomic<bool>& cancelled) {
  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0) return CannotRun(plugin, errno);
  const absl::Cleanup close_pipe = [&] { close(pipe[0]); };
  const absl::StatusOr<pid_t> child = Spawn(plugin, pipe[1]);
  close(pipe[1]);
  if (!child.ok()) return child.status();
  ASSIGN_OR_RETURN(const std::string output,
                   Collect(plugin, *child, pipe[0], cancelled));
  return ParseCredential(plugin, output);
}

}  // namespace lodestone
