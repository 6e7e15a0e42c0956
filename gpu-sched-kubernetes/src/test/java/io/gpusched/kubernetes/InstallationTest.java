package io.gpusched.kubernetes;

import static io.gpusched.kubernetes.rig.Specs.hamiNode;
import static io.gpusched.kubernetes.rig.Specs.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.client.dsl.FieldValidateable;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.gpusched.kubernetes.rig.Cluster;
import io.gpusched.kubernetes.rig.ControlPlane;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The shipped manifests, and the first moments of a replica, on a real API server. */
final class InstallationTest {
  @RegisterExtension final Cluster cluster = new Cluster();

  @Test
  void theDeploymentIsValidAndItsPodsMeetTheRestrictedStandard() throws Exception {
    List<HasMetadata> created =
        cluster
            .admin()
            .resourceList(Files.readString(ControlPlane.DEPLOY.resolve("deployment.yaml")))
            .fieldValidation(FieldValidateable.Validation.STRICT)
            .create();
    // A quota admits nothing until its controller has counted.
    cluster
        .admin()
        .resourceQuotas()
        .inNamespace("gpu-sched")
        .withName("critical-pods")
        .subresource("status")
        .patch(
            PatchContext.of(PatchType.JSON_MERGE),
            "{\"status\": {\"hard\": {\"pods\": \"10\"}, \"used\": {\"pods\": \"0\"}}}");
    PodSpec spec = ((Deployment) created.get(1)).getSpec().getTemplate().getSpec();
    Pod pod =
        new PodBuilder()
            .withNewMetadata()
            .withName("replica")
            .withNamespace("gpu-sched")
            .endMetadata()
            .withSpec(spec)
            .build();

    Cluster.await("admission")
        .ignoreExceptions()
        .until(
            () -> cluster.admin().resource(pod).dryRun().create().getSpec().getServiceAccountName(),
            "gpu-sched"::equals);
  }

  @Test
  void anAccountWithoutTheRightsIsToldWhichItLacks() {
    assertThatThrownBy(() -> cluster.start(builder -> builder.schedulerName("not-in-the-role")))
        .isInstanceOf(IOException.class)
        .hasMessageContainingAll("cannot use the API server", "cannot get resource \"leases\"");
  }

  @Test
  void anAddressThatIsTakenIsNamed() throws Exception {
    KubernetesScheduler first = cluster.start(Scrapes::listening);
    InetSocketAddress taken = first.address().orElseThrow();

    assertThatThrownBy(() -> cluster.start(builder -> builder.listenOn(taken)))
        .isInstanceOf(IOException.class)
        .hasMessageContaining("cannot listen on 127.0.0.1:" + taken.getPort());
    assertThat(Scrapes.status(first, "/other")).isEqualTo(404);
  }

  @Test
  void aHamiNodeWithoutItsExtraRightsSaysWhatIsMissing() throws Exception {
    cluster.add(hamiNode("n1", 1, 10), pod("p1", 1));
    cluster.start();

    cluster.awaitEvent("p1", "FailedScheduling", "cannot get resource \"nodes\"");
    assertThat(cluster.nodeOf("p1")).isNull();
  }
}
