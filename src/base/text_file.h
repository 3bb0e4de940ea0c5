#ifndef LODESTONE_BASE_TEXT_FILE_H_
#define LODESTONE_BASE_TEXT_FILE_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace lodestone {

// The bytes of a small file or pipe, such as a token or a certificate, up to
// 16 MiB. An error names `path`, and is NotFound only if there is no such file.
absl::StatusOr<std::string> ReadFile(const std::string& path);

// The text lasts only for the call.
using TextVisitor = absl::FunctionRef<absl::Status(absl::string_view text)>;

// Gives `visit` the text of a file, less its byte order mark. It is UTF-8,
// unless that mark says UTF-16. An error, the visitor's included, is prefixed
// with `source`, and with the line if it has an offset.
absl::Status ReadText(absl::string_view bytes, absl::string_view source,
                      TextVisitor visit);

// Gives `visit` the bytes of the file or pipe at `path`, of any size; "-" is
// standard input. A large file is mapped, not copied, and must not shrink
// meanwhile.
absl::Status ReadBytes(const std::string& path, TextVisitor visit);

// ReadText() of those bytes.
absl::Status ReadTextFile(const std::string& path, TextVisitor visit);

}  // namespace lodestone

#endif  // LODESTONE_BASE_TEXT_FILE_H_
