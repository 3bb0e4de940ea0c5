#ifndef LODESTONE_SERVER_TLS_H_
#define LODESTONE_SERVER_TLS_H_

#include <openssl/types.h>

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/mutex.h"

namespace lodestone {

// Paths of PEM files, or their contents.
struct TlsFiles {
  bool operator==(const TlsFiles&) const = default;

  std::string certificate;
  std::string private_key;
  // If given, every client needs a certificate that one of these CAs signed.
  std::string client_ca;
};

// A server's certificate and client CAs, kept up with their files. Thread-safe.
class TlsIdentity {
 public:
  // One consistent reading of the files.
  struct Version {
    TlsFiles pem;
    std::shared_ptr<SSL_CTX> context;
  };

  // An error names the file at fault.
  static absl::StatusOr<std::unique_ptr<TlsIdentity>> Load(TlsFiles paths);

  // Reads the files again, and says whether they have changed. After an error,
  // such as a rotation caught halfway, the last good version stays in use.
  absl::StatusOr<bool> Reload();

  std::shared_ptr<const Version> current() const;

 private:
  explicit TlsIdentity(TlsFiles paths) : paths_(std::move(paths)) {}

  const TlsFiles paths_;
  mutable Mutex mutex_;
  std::shared_ptr<const Version> current_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace lodestone

#endif  // LODESTONE_SERVER_TLS_H_
