#ifndef LODESTONE_TESTS_SUPPORT_QUESTIONS_H_
#define LODESTONE_TESTS_SUPPORT_QUESTIONS_H_

#include <gtest/gtest.h>

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "codec/decode.h"
#include "engine/view.h"
#include "tests/support/objects.h"

namespace lodestone {

// A cluster, and a way to ask about it.
class QuestionTest : public ::testing::Test {
 protected:
  void AddNode(const NodeYaml& node) { index_.Upsert(MakeNode(node)); }
  void AddPod(const PodYaml& pod) { index_.Upsert(MakePod(pod)); }

  template <typename Request, typename Response>
  absl::StatusOr<Response> Ask(
      absl::StatusOr<Response> (*answer)(View&, const Request&),
      absl::string_view yaml) {
    Request request;
    EXPECT_EQ(DecodeText(yaml, request), absl::OkStatus());
    View view(index_, options_);
    return answer(view, request);
  }

  Index index_;
  EngineOptions options_;
};

}  // namespace lodestone

#endif  // LODESTONE_TESTS_SUPPORT_QUESTIONS_H_
