#include "cli/logging.h"

#include <glog/logging.h>

#include <cstdio>
#include <string>

#include "base/text.h"

namespace lodestone {
namespace {

class StandardErrorSink final : public google::LogSink {
 public:
  void send(google::LogSeverity severity, const char* /*path*/,
            const char* file, int line, const google::LogMessageTime& time,
            const char* message, size_t size) override {
    std::string text = Printable({message, size});
    if (FLAGS_log_prefix)
      text = ToString(severity, file, line, time, text.data(), text.size());
    std::fputs((text + "\n").c_str(), stderr);
  }
};

}  // namespace

void StartLogging() {
  FLAGS_logtostderr = false;
  FLAGS_stderrthreshold = google::NUM_SEVERITIES;
  google::InitGoogleLogging("lodestone");
  for (int severity = 0; severity < google::NUM_SEVERITIES; ++severity)
    google::SetLogDestination(severity, "");
  static auto& sink = *new StandardErrorSink;
  google::AddLogSink(&sink);
}

}  // namespace lodestone
