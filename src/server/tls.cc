#include "server/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text_file.h"
#include "model/version.h"

namespace lodestone {
namespace {

using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;
using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;
using Key = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;

// Adds the cause that OpenSSL recorded, and empties its queue of errors.
absl::Status Problem(const std::string& path, absl::string_view problem) {
  const char* cause = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return Invalid(path, ": ", problem,
                 cause == nullptr ? "" : absl::StrCat(" (", cause, ")"));
}

Bio Open(const std::string& pem) {
  return {BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), &BIO_free};
}

// Keeps OpenSSL from asking at the terminal.
int NoPassphrase(char* /*buffer*/, int /*size*/, int /*writing*/,
                 void* /*data*/) {
  return -1;
}

absl::StatusOr<std::vector<Certificate>> ParseCertificates(
    const std::string& pem, const std::string& path) {
  const Bio bio = Open(pem);
  std::vector<Certificate> certificates;
  while (X509* next =
             PEM_read_bio_X509(bio.get(), nullptr, &NoPassphrase, nullptr)) {
    certificates.emplace_back(next, &X509_free);
  }
  if (certificates.empty() ||
      ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
    return Problem(path, "not a list of PEM certificates");
  }
  ERR_clear_error();
  return certificates;
}

absl::Status UseKeyPair(const TlsFiles& pem, const TlsFiles& paths,
                        SSL_CTX* context) {
  ASSIGN_OR_RETURN(const std::vector<Certificate> chain,
                   ParseCertificates(pem.certificate, paths.certificate));
  for (const Certificate& link : chain) {
    if ((link == chain.front()
             ? SSL_CTX_use_certificate(context, link.get())
             : SSL_CTX_add1_chain_cert(context, link.get())) != 1) {
      return Problem(paths.certificate, "unusable certificate");
    }
  }
  const Key key(PEM_read_bio_PrivateKey(Open(pem.private_key).get(), nullptr,
                                        &NoPassphrase, nullptr),
                &EVP_PKEY_free);
  if (key == nullptr) {
    return Problem(paths.private_key, "not an unencrypted PEM private key");
  }
  if (SSL_CTX_use_PrivateKey(context, key.get()) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    return Problem(paths.private_key, "not the key of " + paths.certificate);
  }
  return absl::OkStatus();
}

absl::Status RequireClientCertificates(const std::string& pem,
                                       const std::string& path,
                                       SSL_CTX* context) {
  ASSIGN_OR_RETURN(const std::vector<Certificate> authorities,
                   ParseCertificates(pem, path));
  X509_STORE* store = SSL_CTX_get_cert_store(context);
  for (const Certificate& authority : authorities) {
    if (X509_STORE_add_cert(store, authority.get()) != 1) {
      return Problem(path, "unusable CA certificate");
    }
  }
  // As in Go, an intermediate CA can be trusted without its root.
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT,
                     nullptr);
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<SSL_CTX>> NewContext(const TlsFiles& pem,
                                                    const TlsFiles& paths) {
  ERR_clear_error();
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()),
                                   &SSL_CTX_free);
  if (context == nullptr) return Problem(paths.certificate, "cannot start TLS");
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(context.get(), "ECDHE+AESGCM:ECDHE+CHACHA20");
  // No session is resumed, so every connection shows its certificate afresh.
  SSL_CTX_set_options(context.get(),
                      SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context.get(), 0);
  RETURN_IF_ERROR(UseKeyPair(pem, paths, context.get()));
  if (!paths.client_ca.empty()) {
    RETURN_IF_ERROR(RequireClientCertificates(pem.client_ca, paths.client_ca,
                                              context.get()));
  }
  return context;
}

}  // namespace

absl::StatusOr<std::unique_ptr<TlsIdentity>> TlsIdentity::Load(TlsFiles paths) {
  std::unique_ptr<TlsIdentity> identity(new TlsIdentity(std::move(paths)));
  RETURN_IF_ERROR(identity->Reload().status());
  return identity;
}

absl::StatusOr<bool> TlsIdentity::Reload() {
  Version next;
  ASSIGN_OR_RETURN(next.pem.certificate, ReadFile(paths_.certificate));
  ASSIGN_OR_RETURN(next.pem.private_key, ReadFile(paths_.private_key));
  if (!paths_.client_ca.empty()) {
    ASSIGN_OR_RETURN(next.pem.client_ca, ReadFile(paths_.client_ca));
  }
  if (const auto last = current(); last != nullptr && last->pem == next.pem) {
    return false;
  }
  ASSIGN_OR_RETURN(next.context, NewContext(next.pem, paths_));
  const MutexLock lock(mutex_);
  current_ = std::make_shared<const Version>(std::move(next));
  return true;
}

std::shared_ptr<const TlsIdentity::Version> TlsIdentity::current() const {
  const MutexLock lock(mutex_);
  return current_;
}

}  // namespace lodestone
