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

// The metadata of a pod that this controller owns.
inline std::string OwnedBy(absl::string_view name,
                           absl::string_view kind = "ReplicaSet") {
  return absl::StrCat("ownerReferences: [{apiVersion: apps/v1, kind: ", kind,
                      ", name: ", name, ", controller: true}]");
}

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
