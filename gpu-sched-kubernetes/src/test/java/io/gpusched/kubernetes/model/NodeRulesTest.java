package io.gpusched.kubernetes.model;

import static com.google.common.base.Strings.nullToEmpty;
import static io.gpusched.kubernetes.rig.Specs.label;
import static io.gpusched.kubernetes.rig.Specs.node;
import static io.gpusched.kubernetes.rig.Specs.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.cluster.Node;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.kubernetes.objects.ObjectStore;
import io.gpusched.kubernetes.volumes.Volumes;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** The static rules, against the semantics that Kubernetes documents. */
final class NodeRulesTest {
  private static final Node NODE =
      Nodes.read(node("n1", 0, "metadata: {labels: {zone: a, size: '8'}}"));

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {matchExpressions: [{key: zone, operator: In, values: [a, b]}]}          | true
      {matchExpressions: [{key: zone, operator: In, values: [b]}]}             | false
      {matchExpressions: [{key: zone, operator: NotIn, values: [a]}]}          | false
      {matchExpressions: [{key: rack, operator: NotIn, values: [a]}]}          | true
      {matchExpressions: [{key: zone, operator: Exists}]}                      | true
      {matchExpressions: [{key: zone, operator: DoesNotExist}]}                | false
      {matchExpressions: [{key: size, operator: Gt, values: ["7"]}]}           | true
      {matchExpressions: [{key: size, operator: Gt, values: ["8"]}]}           | false
      {matchExpressions: [{key: size, operator: Lt, values: ["10"]}]}          | true
      {matchExpressions: [{key: zone, operator: Lt, values: ["10"]}]}          | false
      {matchExpressions: [{key: zone, operator: Someday}]}                     | false
      {matchFields: [{key: metadata.name, operator: In, values: [n1]}]}        | true
      {matchFields: [{key: metadata.name, operator: NotIn, values: [n1]}]}     | false
      {}                                                                       | false
      {}, {matchExpressions: [{key: zone, operator: Exists}]}                  | true
      {matchExpressions: [{key: zone, operator: Exists}, {key: r, operator: Exists}]} | false
      """)
  void anyTermWhoseExpressionsAllHoldAdmitsTheNode(String terms, boolean admitted) {
    String affinity =
        "spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [%s]}}}}"
            .formatted(terms);

    assertThat(demand(affinity).rules().test(NODE)).isEqualTo(admitted);
    assertThat(demand(affinity, "spec: {nodeSelector: {zone: b}}").rules().test(NODE)).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {key: k, effect: PreferNoSchedule}        |                                              | true
      {key: k, effect: NoExecute}               |                                              | false
      {key: k, value: v, effect: NoSchedule}    | {key: k, value: v}                           | true
      {key: k, value: v, effect: NoSchedule}    | {key: k, value: w}                           | false
      {key: k, value: v, effect: NoSchedule}    | {key: k}                                     | false
      {key: k, value: v, effect: NoSchedule}    | {key: k, operator: Exists}                   | true
      {key: k, effect: NoSchedule}              | {key: k, operator: Exists, effect: NoExecute} | false
      {key: k, effect: NoSchedule}              | {operator: Exists}                           | true
      {key: k, effect: NoSchedule}, {key: l, effect: NoSchedule} | {key: k}                    | false
      """)
  void everyHardTaintMustBeTolerated(String taints, String tolerations, boolean admitted) {
    Node node = Nodes.read(node("n1", 0, "spec: {taints: [" + taints + "]}"));

    assertThat(demand("spec: {tolerations: [" + nullToEmpty(tolerations) + "]}").rules().test(node))
        .isEqualTo(admitted);
  }

  @ParameterizedTest
  @CsvSource({
    "a, Bound, ReadWriteOnce, true,",
    "b__a, Bound, ReadWriteOnce, true,",
    "b, Bound, ReadWriteOnce, false,",
    "a, Pending, ReadWriteOnce, true, not bound yet",
    "a, Bound, ReadWriteOncePod, true, ReadWriteOncePod"
  })
  void anEphemeralVolumesClaimMustBeBoundAndInTheNodesZone(
      String zones, String phase, String mode, boolean admitted, String obstacle) {
    ObjectStore<Object> store = new ObjectStore<>(kind -> {}, reader -> {});
    String volume = "metadata: {name: disk, labels: {failure-domain.beta.kubernetes.io/zone: %s}}";
    String claim =
        "metadata: {name: p-data, namespace: default, ownerReferences: [{uid: u}]}\nspec: {volumeName: disk, accessModes: [%s]}\nstatus: {phase: %s}";
    Map.of(Kind.VOLUME, volume.formatted(zones), Kind.VOLUME_CLAIM, claim.formatted(mode, phase))
        .forEach(
            (kind, yaml) -> {
              store.setWhyUnknown(kind, "");
              store.update(kind, YAMLMapper.shared().readTree(yaml), true);
            });
    PodView pod =
        PodView.of(
            pod("p", 0, "{metadata: {uid: u}, spec: {volumes: [{name: data, ephemeral: {}}]}}"),
            true);

    if (obstacle != null) {
      assertThatThrownBy(() -> Volumes.of(pod, store.peek())).hasMessageContaining(obstacle);
    } else {
      assertThat(
              Volumes.of(pod, store.peek())
                  .rules()
                  .test(Nodes.read(node("n1", 0, label("topology.kubernetes.io/zone", "a")))))
          .isEqualTo(admitted);
    }
  }

  static Demand demand(String... changes) {
    return PodView.of(pod("p", 0, changes), true).demand();
  }
}
