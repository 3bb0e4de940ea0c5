#include "kube/pseudonyms.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "model/kind.h"
#include "model/known_taints.h"
#include "model/labels.h"

namespace lodestone {
namespace {

// With no vowels, they spell no word that means something.
constexpr absl::string_view kLetters = "bcdfghjklmnpqrstvwxz";
constexpr size_t kMaxKeptDigits = 5;

constexpr auto kKeptWords = std::to_array<absl::string_view>(
    {"default", "latest", "true", "false", "lodestone", "eks", "eksctl", "gke",
     "aks", "grp", "vmss", "nodegroup", "zones", "machinedeployment",
     "machineset", "machinepool"});
constexpr auto kKeptNames = std::to_array<absl::string_view>(
    {"kube-system", "kube-public", "kube-node-lease", "system-cluster-critical",
     "system-node-critical", "0.0.0.0", "rbd", kAutoscalerStatusName});
constexpr auto kKeptKeys = std::to_array<absl::string_view>(
    {"cpu",
     "memory",
     "pods",
     "nodes",
     "storage",
     "ephemeral-storage",
     "services",
     "configmaps",
     "secrets",
     "persistentvolumeclaims",
     "replicationcontrollers",
     "resourcequotas",
     "deployments.apps",
     "replicasets.apps",
     "statefulsets.apps",
     "daemonsets.apps",
     "jobs.batch",
     "metadata.name",
     "app",
     "agentpool",
     "pod-template-hash",
     "rollouts-pod-template-hash",
     "pod-template-generation",
     "controller-revision-hash",
     "controller-uid",
     "job-name",
     "deprecated.daemonset.template.generation",
     "v1",
     "apps/v1",
     "batch/v1",
     "default-scheduler",
     "volcano",
     "kubelet",
     "cluster-autoscaler",
     "karpenter"});
constexpr auto kKeptPrefixes = std::to_array<absl::string_view>(
    {"hugepages-", "attachable-volumes-", "io.rancher."});
// Keys in these domains, and in their subdomains, stay.
constexpr auto kKeptDomains = std::to_array<absl::string_view>(
    {"kubernetes.io", "k8s.io",      "x-k8s.io",     "lodestone.scheduling",
     "karpenter.sh",  "volcano.sh",  "kubeflow.org", "ray.io",
     "argoproj.io",   "cilium.io",   "nvidia.com",   "amd.com",
     "intel.com",     "google.com",  "gke.io",       "amazonaws.com",
     "amazon.com",    "aws.com",     "k8s.aws",      "azure.com",
     "openstack.org", "portworx.com"});
// After these, people write names of their own.
constexpr auto kOpenPrefixes = std::to_array<absl::string_view>(
    {"node-role.kubernetes.io/", "node-restriction.kubernetes.io/",
     "deviceclass.resource.kubernetes.io/"});
constexpr absl::string_view kClassQuota = ".storageclass.storage.k8s.io/";

bool IsAmong(const auto& list, absl::string_view text) {
  return std::ranges::any_of(list, [&](absl::string_view each) {
    return absl::EqualsIgnoreCase(each, text);
  });
}

size_t LengthWhile(absl::string_view text, bool (*test)(unsigned char)) {
  return std::ranges::find_if_not(text, test) - text.begin();
}

// Letters beyond ASCII are part of a word.
bool IsInWord(unsigned char c) { return absl::ascii_isalnum(c) || c >= 0x80; }

// Zero unless `text` begins with four short numbers, as an IPv4 address does.
size_t LengthOfAddress(absl::string_view text) {
  size_t length = 0;
  for (int i = 0; i < 4; ++i) {
    if (i > 0 && !absl::ConsumePrefix(&text, ".") &&
        !absl::ConsumePrefix(&text, "-"))
      return 0;
    const size_t digits = LengthWhile(text, absl::ascii_isdigit);
    if (digits == 0 || digits > 3 || digits < LengthWhile(text, IsInWord))
      return 0;
    text.remove_prefix(digits);
    length += digits + (i > 0 ? 1 : 0);
  }
  return length;
}

// What tells the meaning of a word of a key, or empty.
absl::string_view TellingEnd(absl::string_view word) {
  if (absl::EndsWithIgnoreCase(word, "gpu"))
    return word.substr(word.size() - 3);
  for (const absl::string_view ending : kGroupKeyEndings) {
    if (absl::EndsWithIgnoreCase(word, ending))
      return word.substr(word.size() - ending.size());
  }
  return "";
}

}  // namespace

std::string Pseudonyms::OfWord(absl::string_view word) {
  if (word.empty() || IsAmong(kKeptWords, word) ||
      (word.size() <= kMaxKeptDigits &&
       LengthWhile(word, absl::ascii_isdigit) == word.size()))
    return std::string(word);
  const std::string lower = absl::AsciiStrToLower(word);
  std::string& known = table_[lower];
  // It is about as long as the word, as values have a limit.
  for (size_t tries = 0; known.empty(); ++tries) {
    std::string drawn(std::clamp<size_t>(word.size(), 4, 7) + tries / 4, ' ');
    for (char& c : drawn)
      c = kLetters[absl::Uniform<size_t>(random_, 0, kLetters.size())];
    // A digit tells a hash from a word in the name of a group of nodes.
    if (std::ranges::any_of(word, absl::ascii_isdigit)) drawn += '0';
    if (used_.insert(drawn).second) known = drawn;
  }
  // Kubernetes tells spellings apart by their case, and Cattle does not.
  std::string spelled = known;
  if (word == lower) return spelled;
  uint64_t capitals = 0;
  for (size_t i = 0; i < word.size(); ++i)
    capitals = capitals * 2 + (word[i] == lower[i] ? 0 : 1);
  capitals =
      (capitals - 1) % ((uint64_t{1} << std::min<size_t>(
                             LengthWhile(spelled, absl::ascii_isalpha), 8)) -
                        1) +
      1;
  for (size_t i = 0; i < spelled.size(); ++i) {
    if ((capitals >> i & 1) != 0) spelled[i] = absl::ascii_toupper(spelled[i]);
  }
  return spelled;
}

std::string Pseudonyms::OfWords(absl::string_view text, bool in_key) {
  std::string replaced;
  while (!text.empty()) {
    const size_t length =
        std::max(LengthOfAddress(text), LengthWhile(text, IsInWord));
    if (length == 0) {
      // Cattle's macros stay.
      const size_t kept =
          absl::StartsWithIgnoreCase(text, "${stack_name}") ||
                  absl::StartsWithIgnoreCase(text, "${service_name}")
              ? text.find('}') + 1
              : 1;
      absl::StrAppend(&replaced, text.substr(0, kept));
      text.remove_prefix(kept);
      continue;
    }
    const absl::string_view word = text.substr(0, length);
    const absl::string_view end = in_key ? TellingEnd(word) : "";
    absl::StrAppend(&replaced, OfWord(absl::StripSuffix(word, end)), end);
    text.remove_prefix(length);
  }
  return replaced;
}

std::string Pseudonyms::OfName(absl::string_view name) {
  return IsAmong(kKeptNames, name) ? std::string(name)
                                   : OfWords(name, /*in_key=*/false);
}

std::string Pseudonyms::OfKey(absl::string_view key) {
  // A quota's keys are made of those of resources and the names of classes.
  if (const size_t at = key.find(kClassQuota); at != key.npos)
    return absl::StrCat(OfName(key.substr(0, at)), key.substr(at));
  for (const absl::string_view prefix : {"requests.", "limits.", "count/"}) {
    if (absl::ConsumePrefix(&key, prefix))
      return absl::StrCat(prefix, OfKey(key));
  }
  const KnownTaint* taint = FindKnownTaint(key);
  if ((taint && taint->key == key) || IsAmong(kKeptKeys, key))
    return std::string(key);
  for (const absl::string_view prefix : kOpenPrefixes) {
    if (absl::ConsumePrefix(&key, prefix))
      return absl::StrCat(prefix, OfName(key));
  }
  const std::string domain = absl::StrCat(".", key.substr(0, key.find('/')));
  const bool is_kept =
      std::ranges::any_of(kKeptPrefixes,
                          [&](absl::string_view prefix) {
                            return absl::StartsWithIgnoreCase(key, prefix);
                          }) ||
      std::ranges::any_of(kKeptDomains, [&](absl::string_view each) {
        return absl::EndsWithIgnoreCase(domain, absl::StrCat(".", each));
      });
  return is_kept ? std::string(key) : OfWords(key, /*in_key=*/true);
}

std::string Pseudonyms::OfText(absl::string_view text) {
  return text.empty()
             ? ""
             : "text-" +
                   OfWord(absl::StrCat("text ", absl::AsciiStrToLower(text)));
}

}  // namespace lodestone
