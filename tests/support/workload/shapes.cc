#include "tests/support/workload/shapes.h"

#include "absl/strings/substitute.h"

namespace lodestone::workload {
namespace {

constexpr char kRequired[] = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr char kPreferred[] = "preferredDuringSchedulingIgnoredDuringExecution";

Fields Own(const Service& service) {
  return Map(1, "matchLabels", {{"app", service.name}});
}

Fields Requirement(const char* key, const char* op,
                   const std::vector<std::string>& values) {
  return {Text(1, "key", key), Text(2, "operator", op),
          Texts(3, "values", values)};
}

Fields Term(const Fields& selector, const char* key) {
  return {Object(1, "labelSelector", selector), Text(3, "topologyKey", key)};
}

Fields Required(const Fields& term) { return Objects(1, kRequired, {term}); }

Fields Preferred(const Fields& term) {
  return Objects(2, kPreferred,
                 {{Int(1, "weight", 100), Object(2, "podAffinityTerm", term)}});
}

Fields Affinity(const Fields& terms) {
  return Object(18, "affinity", Object(2, "podAffinity", terms));
}

Fields AntiAffinity(const Fields& terms) {
  return Object(18, "affinity", Object(3, "podAntiAffinity", terms));
}

Fields ZoneSpread(const Service& service, const char* action) {
  return Objects(33, "topologySpreadConstraints",
                 {{Int(1, "maxSkew", 1), Text(2, "topologyKey", kZone),
                   Text(3, "whenUnsatisfiable", action),
                   Object(4, "labelSelector", Own(service))}});
}

// Requires two of the zones, and prefers a fast disk.
Fields NodeAffinity(const Service& service) {
  const Fields zones =
      Objects(1, "matchExpressions",
              {Requirement(kZone, "In",
                           {ZoneName(service.id), ZoneName(service.id + 1)})});
  const Fields disk =
      Objects(1, "matchExpressions", {Requirement("disk", "In", {"ssd"})});
  const Fields terms = {
      Object(1, kRequired, Objects(1, "nodeSelectorTerms", {zones})),
      Objects(2, kPreferred,
              {{Int(1, "weight", 50), Object(2, "preference", disk)}})};
  return Object(18, "affinity", Object(1, "nodeAffinity", terms));
}

Fields SpecOf(Shape shape, const Service& service) {
  const Fields on_host = Term(Own(service), kHostname);
  switch (shape) {
    case Shape::kHostAntiAffinity:
      return AntiAffinity(Required(on_host));
    case Shape::kHostAffinity:
      return Affinity(Required(on_host));
    case Shape::kZoneAffinity:
      return Affinity(Required(Term(Own(service), kZone)));
    case Shape::kPreferredAffinity:
      return Affinity(Preferred(on_host));
    case Shape::kPreferredAntiAffinity:
    case Shape::kStrictSpread:
      return AntiAffinity(Preferred(on_host));
    case Shape::kNamespaceSelector:
      return AntiAffinity(Required(
          {on_host, Object(4, "namespaceSelector",
                           Map(1, "matchLabels", {{"team", "shop"}}))}));
    case Shape::kHardSpread:
      return ZoneSpread(service, "DoNotSchedule");
    case Shape::kSoftSpread:
      return ZoneSpread(service, "ScheduleAnyway");
    case Shape::kNodeAffinity:
      return NodeAffinity(service);
    default:
      return {};
  }
}

Pairs AnnotationsOf(Shape shape, const Service& service) {
  const std::string cattle = "io.rancher.scheduler.affinity/";
  const std::string itself =
      "io.rancher.stack_service.name=${stack_name}/${service_name}";
  const auto rules = [&](absl::string_view yaml, const char* key) -> Pairs {
    const std::string own = absl::Substitute(
        "topologyKey: $0\n  labelSelector: {matchLabels: {app: $1}}", key,
        service.name);
    return {{"lodestone.scheduling/rules", absl::Substitute(yaml, own)}};
  };
  switch (shape) {
    case Shape::kCattleRequired:
      return {{cattle + "container_label_ne", itself},
              {cattle + "host_label", "disk=hdd"}};
    case Shape::kCattleSoft:
      return {{cattle + "container_label_soft_ne", itself}};
    case Shape::kTwoToARack:
      return rules(
          "maxPerDomain:\n- maxPods: 2\n  $0\nnodeVersions:\n"
          "- {field: kubeletVersion, operator: SemverGe, value: '1.33'}\n",
          kRack);
    case Shape::kStrictSpread:
      return rules(
          "strictPreferences: true\n"
          "topologySpread:\n- maxSkew: 1\n  relaxAfter: 5m\n  $0\n",
          kZone);
    case Shape::kIndependentAffinity:
      return rules("podAffinity:\n- $0\n", kZone);
    default:
      return {};
  }
}

}  // namespace

void ApplyShape(Shape shape, Service& service) {
  service.spec = SpecOf(shape, service);
  service.annotations = AnnotationsOf(shape, service);
}

Fields UniqueAntiAffinity(const Service& service, const std::string& salt) {
  const Fields selector = {
      Own(service),
      Objects(2, "matchExpressions", {Requirement("tier", "NotIn", {salt})})};
  return AntiAffinity(Required(Term(selector, kHostname)));
}

}  // namespace lodestone::workload
