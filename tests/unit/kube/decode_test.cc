// Decoding, encoding and manifests, in JSON and YAML.

#include "codec/decode.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "codec/encode.h"
#include "k8s/pod.pb.h"
#include "kube/manifest.h"
#include "kube/snapshot_file.h"
#include "model/object.h"

namespace lodestone {
namespace {

using ::testing::HasSubstr;

struct Case {
  std::string name;
  std::string text;
  std::string expected;
};

// The pod as JSON, or the error.
std::string Recode(absl::string_view text,
                   UnknownFields unknown = UnknownFields::kIgnore) {
  k8s::Pod pod;
  const absl::Status status = DecodeText(text, pod, unknown);
  return status.ok() ? EncodeJson(pod) : std::string(status.message());
}

TEST(DecodeTest, ReadsKubernetesForms) {
  const std::vector<Case> cases = {
      {"keys in any case, unknown ones ignored",
       R"({"Metadata": {"NAME": "a", "new": [{}]}})",
       R"({"metadata":{"name":"a"}})"},
      {"null is unset, and an empty value in a map",
       R"({"spec": null, "metadata": {"creationTimestamp": null, "labels": {"a": null}}})",
       R"({"metadata":{"labels":{"a":""}}})"},
      {"bare label values keep their text",
       "metadata: {labels: {a: 1.10, b: yes, c: 007, no: 1e3}}",
       R"({"metadata":{"labels":{"a":"1.10","b":"yes","c":"007","no":"1e3"}}})"},
      {"YAML's named escapes, beside a character that ends in the same byte",
       R"(metadata: {labels: {"\_a": "à\_\N\L\P\_"}})",
       Recode(
           R"({"metadata": {"labels": {"\u00A0a": "à\u00A0\u0085\u2028\u2029\u00A0"}}})")},
      {"a bare value may open with a no-break space",
       "metadata: {name: \u00A0a}", "{\"metadata\":{\"name\":\"\u00A0a\"}}"},
      {"quantities as strings or numbers",
       R"({"spec": {"overhead": {"cpu": 0.5, "memory": "1Gi"}}})",
       R"({"spec":{"overhead":{"cpu":"0.5","memory":"1Gi"}}})"},
      {"times in any zone", "status: {startTime: 2025-01-31T13:00:00.5+01:00}",
       R"({"status":{"startTime":"2025-01-31T12:00:00Z"}})"},
      {"a volume's source stands inline",
       "spec: {volumes: [{name: a, persistentVolumeClaim: {claimName: c}}, "
       "{ephemeral: {x: 1}}]}",
       R"({"spec":{"volumes":[{"name":"a","persistentVolumeClaim":{"claimName":"c"}},{"ephemeral":{}}]}})"},
      {"YAML 1.1 booleans, and negative numbers",
       "spec: {hostNetwork: Yes, priority: -5}",
       R"({"spec":{"hostNetwork":true,"priority":-5}})"},
      {"octal as kubectl reads it", "spec: {priority: 010}",
       R"({"spec":{"priority":8}})"},
      {"hexadecimal", "spec: {priority: 0x1_0}", R"({"spec":{"priority":16}})"},
      {"a whole float", "spec: {priority: 2.0}", R"({"spec":{"priority":2}})"},
      {"own keys beat merges, and earlier merges later ones",
       "x: [&a {p: a, q: a}, &b {q: b, r: b}]\nmetadata: {labels: {<<: [*a, "
       "*b], p: own}}",
       R"({"metadata":{"labels":{"p":"own","q":"a","r":"b"}}})"},
      {"a quoted << is a key", "metadata: {labels: {'<<': a}}",
       R"({"metadata":{"labels":{"<<":"a"}}})"},
      {"JSON with a trailing comma is YAML", R"({"metadata": {"name": "a",}})",
       R"({"metadata":{"name":"a"}})"},
      {"a block scalar at the very end", "metadata:\n  name: |+\n    a\n\n",
       R"({"metadata":{"name":"a\n\n"}})"},
      {"an empty document", "# nothing\n---\n", "{}"},
  };
  for (const Case& c : cases) EXPECT_EQ(Recode(c.text), c.expected) << c.name;
}

std::string AliasBomb() {
  std::string text = "a0: &a0 [x]\n";
  for (int i = 1; i < 40; ++i) {
    absl::StrAppend(&text, "a", i, ": &a", i, " [*a", i - 1, ", *a", i - 1,
                    "]\n");
  }
  return text;
}

TEST(DecodeTest, ErrorsNameTheFieldOrTheLine) {
  const auto deep = [](absl::string_view core) {
    return absl::StrCat(std::string(150, '['), core, std::string(150, ']'));
  };
  const std::vector<Case> cases = {
      {"quantity",
       "spec: {containers: [{}, {resources: {requests: {cpu: 2 cores}}}]}",
       "spec.containers[1].resources.requests.cpu: expected a quantity"},
      {"time", "status: {startTime: infinite-future}",
       "status.startTime: expected a time"},
      {"quoted number", "spec: {priority: '5'}",
       R"(spec.priority: expected an integer, got the string "5")"},
      {"fraction", "spec: {priority: 1.5}", "expected an integer"},
      {"overflow", "spec: {priority: 2147483648}",
       "spec.priority: 2147483648 is out of range"},
      {"quoted boolean", "spec: {hostNetwork: 'true'}",
       "expected true or false"},
      {"object for list", "spec: {tolerations: {}}",
       "spec.tolerations: expected a list, got an object"},
      {"scalar root", "hello", "expected an object"},
      {"field twice", R"({"spec": {}, "Spec": {}})", "Spec: given twice"},
      {"duplicate key", "a: 1\nb: 2\na: 3",
       R"(line 3: invalid YAML: duplicate key "a")"},
      {"two documents", "a: 1\n---\nb: 2",
       "line 3: expected only one document"},
      {"broken JSON", "{\"a\": 1\n\"b\"", "line 2: invalid JSON"},
      {"stray comma", ",", "invalid YAML"},
      {"unclosed quote", "a: 1\nb: \"x\nc: 2\n",
       "line 2: invalid YAML: a quote is never closed"},
      {"unclosed single quote", "a: 1\nb: 'x\nc: 2\n",
       "line 2: invalid YAML: a quote is never closed"},
      {"control character", "a: 1\nb: \x04",
       "line 2: invalid YAML: control character"},
      {"no-break indentation", "a:\n\u00A0\u00A0b: 1",
       "line 2: invalid YAML: indented with a no-break space"},
      {"no-break indentation of a quoted key", "a:\n\u00A0\"b\": 1",
       "line 2: invalid YAML: indented with a no-break space"},
      {"no-break space after a key", "a:\u00A0b\nc: d", "(a no-break space?)"},
      {"tab", "a:\n\tb: 1", "(indented with a tab?)"},
      {"comment of another language", "// a note\n{\"a\": {\"b\": 1}}",
       "(a // comment?)"},
      {"template", "a: {{ .Values.a }}", "is this a template?"},
      {"merge of a scalar", "<<: 1", "<< takes a mapping"},
      {"cycle", "a: &a [*a]", "an alias to its own parent"},
      {"alias bomb", AliasBomb(), "aliases expand to too much data"},
      {"nesting", "a: " + std::string(100'000, '['), "nested more than 200"},
      {"nesting through aliases", "a: &a " + deep("") + "\nb: " + deep("*a"),
       "nested more than 200"},
  };
  for (const Case& c : cases)
    EXPECT_THAT(Recode(c.text), HasSubstr(c.expected)) << c.name;
}

TEST(DecodeTest, StrictDecodingNamesTheUnknownKeyAndTheKnownOnes) {
  EXPECT_EQ(Recode("spec: {resources: {request: {}}}", UnknownFields::kReject),
            "spec.resources.request: unknown field (known: limits, requests)");
}

TEST(EncodeTest, IndentsAndPutsTheTypeFirst) {
  k8s::Pod pod;
  pod.mutable_spec()->add_containers();
  EXPECT_EQ(EncodeJson(pod, {.indent = 1, .api_version = "v1", .kind = "Pod"}),
            "{\n \"apiVersion\": \"v1\",\n \"kind\": \"Pod\",\n \"spec\": {\n"
            "  \"containers\": [\n   {}\n  ]\n }\n}");
}

TEST(EncodeTest, YamlQuotesWhatWouldNotReadBackAsAString) {
  EXPECT_EQ(
      *JsonToYaml(
          R"({"a": ["b", "1", 1, "no", false, "null", "", "b:"], "y": {}, "c": []})"),
      "a:\n- b\n- \"1\"\n- 1\n- \"no\"\n- false\n- \"null\"\n- \"\"\n- "
      "\"b:\"\n\"y\": {}\nc: []\n");
}

TEST(EncodeTest, AwkwardStringsSurviveYaml) {
  k8s::Pod pod;
  for (const std::string& text : std::vector<std::string>{
           "a: b", "a #b", " a", "a ", "a\nb\n", "é😀", "\t\x01\x7F", "~", "<<",
           "*a", "a\"'\\", "\u0085\u00A0\u2028\uFEFF", std::string(2000, 'k'),
           std::string(300, '\x01')}) {
    (*pod.mutable_metadata()->mutable_annotations())[text] = text;
  }
  EXPECT_EQ(Recode(EncodeYaml(pod)), EncodeJson(pod));
}

TEST(EncodeTest, AnyCharacterMayOpenOrCloseAYamlString) {
  for (const int block : {0x0000, 0x2000, 0x3000, 0xFE00}) {
    for (int code = block; code <= block + 0xFF; ++code) {
      const std::string json = absl::Substitute(
          R"({"metadata": {"labels": {"$0": "$0", "$0a": "$0a", "b$0": "b$0"}}})",
          absl::StrCat("\\u", absl::Hex(code, absl::kZeroPad4)));
      k8s::Pod pod;
      ASSERT_EQ(DecodeText(json, pod), absl::OkStatus()) << json;
      EXPECT_EQ(Recode(EncodeYaml(pod)), EncodeJson(pod)) << json;
    }
  }
}

// "Kind/name" for each object, then the error if any.
std::string Objects(absl::string_view text) {
  std::vector<std::string> found;
  const absl::Status status = ReadManifestText(
      text, "f", [&](absl::string_view kind, JsonValue object) {
        if (kind == "Bad") return absl::InvalidArgumentError("refused");
        found.push_back(absl::StrCat(kind, "/", object["name"].text()));
        return absl::OkStatus();
      });
  if (!status.ok()) found.emplace_back(status.message());
  return absl::StrJoin(found, " ");
}

TEST(ManifestTest, FindsEveryObjectInOrder) {
  const std::vector<Case> cases = {
      {"kubectl's JSON list",
       R"({"apiVersion": "v1", "items": [{"kind": "Pod", "name": "a]}\"\\"}, {"kind": "Node", "name": "b"}], "kind": "List"})",
       "Pod/a]}\"\\ Node/b"},
      {"a typed JSON list",
       R"({"items": [{"name": "a"}, null, {"name": "b"}], "kind": "PodList"})",
       "Pod/a Pod/b"},
      {"empty lists",
       R"({"kind": "List", "items": []} {"kind": "PodList", "items": null})",
       ""},
      {"concatenated JSON",
       R"({"kind": "Pod", "name": "a"}{"kind": "Pod", "name": "b"})",
       "Pod/a Pod/b"},
      {"a typed list whose kind comes first",
       R"({"kind": "PodList", "apiVersion": "v1", "items": [{"name": "a"}]})",
       "Pod/a"},
      {"a JSON array", R"([{"kind": "Pod", "name": "a"}])", "Pod/a"},
      {"JSON between dashes",
       "{\"kind\": \"Pod\", \"name\": \"a\"}\n---\n{\"kind\": \"Pod\", "
       "\"name\": \"b\"}",
       "Pod/a Pod/b"},
      {"kubectl's YAML list, with an anchor across items",
       "items:\n- {apiVersion: v1, kind: Pod, name: &n a}\n- {apiVersion: v1, "
       "kind: Pod, name: b}\n"
       "- {apiVersion: v1, kind: Node, name: *n}\nkind: List\n",
       "Pod/a Pod/b Node/a"},
      {"a typed YAML list",
       "items:\n- name: a\n- {apiVersion: v1, kind: Pod, name: b}\nkind: "
       "PodList",
       "Pod/a Pod/b"},
      {"nested lists",
       "kind: List\nitems: [{kind: NodeList, items: [{name: a}]}]", "Node/a"},
      {"a byte order mark, CRLF, comments and empty documents",
       "\xEF\xBB\xBF# c\r\n---\r\n---\r\nkind: Pod\r\nname: a # "
       "c\r\n...\r\n---\r\n{}\r\n---\r\n",
       "Pod/a"},
      {"a custom resource with a built-in name",
       "{apiVersion: serving.knative.dev/v1, kind: Service, name: a}\n---\n"
       "{apiVersion: storage.k8s.io/v1, kind: StorageClass, name: b}",
       "Service.serving.knative.dev/a StorageClass/b"},
      {"items of something that is no list",
       R"({"items": [{"name": "x"}], "apiVersion": "a.io/v1", "kind": "AllowList", "name": "a"})",
       "AllowList.a.io/a"},
  };
  for (const Case& c : cases) EXPECT_EQ(Objects(c.text), c.expected) << c.name;
}

TEST(ManifestTest, ErrorsHaveFileAndLine) {
  const std::vector<Case> cases = {
      {"the visitor's, in YAML", "kind: Pod\n---\n# é\nkind: Bad",
       "f:4: refused"},
      {"the visitor's, in JSON",
       "{\"kind\": \"List\", \"items\": [\n{},\n{\"kind\": \"Bad\"}]}",
       "f:3: refused"},
      {"a kind in lower case", "kind: pod",
       "f:1: Kubernetes has no kind \"pod\""},
      {"flow documents with nothing between",
       "{kind: Pod, name: a}\n{kind: Pod, name: b}",
       "f:2: invalid YAML: did not find expected <document start>"},
      {"a kind in the wrong case", "kind: Statefulset", "has no kind"},
      {"no kind", "\nname: a", "f:2: not a Kubernetes object"},
      {"kubectl's table", "NAME READY\nweb 1/1",
       "f:1: expected a Kubernetes object"},
      {"items that are no objects",
       "{\"kind\": \"List\", \"items\": [{\n},\n7]}",
       "f:3: expected a Kubernetes object"},
      {"a file cut short", "{\"items\": [\n{},\n{\"kind\":",
       "f:3: invalid JSON: the text ends too early"},
      {"a comma lost between items",
       "{\"items\": [\n{}\n{}\n], \"kind\": \"List\"}",
       "f:3: invalid JSON: missing a comma"},
      {"a quote lost in an item",
       "{\"items\": [\n{\"a\": \"b},\n{}\n], \"kind\": \"List\"}",
       "f:2: invalid JSON"},
      {"a tab", "kind: Pod\nmetadata:\n\tname: a", "f:3: invalid YAML"},
  };
  for (const Case& c : cases)
    EXPECT_THAT(Objects(c.text), HasSubstr(c.expected)) << c.name;
}

// Returns how many objects a snapshot of this text has, or the error.
std::string CountSnapshot(const std::string& text) {
  const std::string path =
      absl::StrCat(testing::TempDir(), "snapshot-", getpid());
  std::ofstream(path) << text;
  int count = 0;
  const absl::Status status =
      SnapshotReader().Read(path, [&](const ObjectPtr&) { ++count; });
  EXPECT_EQ(std::remove(path.c_str()), 0);
  return status.ok() ? absl::StrCat(count)
                     : std::string(status.message().substr(path.size()));
}

TEST(SnapshotFileTest, PassesOverOtherKinds) {
  EXPECT_EQ(
      CountSnapshot(
          "{kind: Node, metadata: {name: a}}\n---\n{kind: ConfigMap}\n---\n"
          "{apiVersion: longhorn.io/v1beta2, kind: Node, spec: 3}"),
      "1");
}

TEST(SnapshotFileTest, NamesTheObjectAndTheLineOfTheField) {
  EXPECT_EQ(
      CountSnapshot("kind: Pod\nmetadata: {name: a}\nspec:\n  priority: high"),
      R"(:4: Pod "a": spec.priority: expected an integer, got the string "high")");
  EXPECT_EQ(CountSnapshot("kind: Node"), ":1: Node has no metadata.name");
  EXPECT_THAT(
      CountSnapshot("kind: Node\nspec:\n  taints: [{effect: noschedule}]"),
      HasSubstr(":3: Node \"\": spec.taints: expected the effect"));
}

TEST(SnapshotFileTest, ReadsAFileLargeEnoughToBeMapped) {
  const std::string item = absl::StrCat(R"({"metadata": {"name": "a"}, "x": ")",
                                        std::string(1 << 20, 'x'), "\"}");
  EXPECT_EQ(CountSnapshot(absl::StrCat(
                R"({"items": [)", absl::StrJoin(std::vector(20, item), ","),
                R"(], "kind": "NodeList"})")),
            "20");
}

}  // namespace
}  // namespace lodestone
