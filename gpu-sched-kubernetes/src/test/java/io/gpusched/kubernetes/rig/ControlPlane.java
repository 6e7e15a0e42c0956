package io.gpusched.kubernetes.rig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Assumptions;

/**
 * One etcd and kube-apiserver for all the tests of a run, with the shipped RBAC applied. Every
 * client is made from a kubeconfig that the script has just written, so none can reach another
 * cluster.
 */
public final class ControlPlane implements AutoCloseable {
  /** The shipped manifests. */
  public static final Path DEPLOY = Path.of("..", "deploy");

  private static final Path SCRIPTS = Path.of("scripts");

  /**
   * Lets a test have the binding and eviction of pods named stubborn refused, by labelling their
   * namespace refuse=always, or refuse=for-real to let dry runs pass.
   */
  private static final String REFUSALS =
      """
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicy
      metadata: {name: refusals}
      spec:
        matchConstraints:
          resourceRules:
            - {apiGroups: [""], apiVersions: ["*"], operations: [CREATE], resources: [pods/binding, pods/eviction]}
        validations:
          - message: the test refuses
            expression: >
              !request.name.contains('stubborn') || !('refuse' in namespaceObject.metadata.labels)
              || (request.dryRun && namespaceObject.metadata.labels['refuse'] == 'for-real')
      ---
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicyBinding
      metadata: {name: refusals}
      spec: {policyName: refusals, validationActions: [Deny]}
      """;

  private final Path folder;
  final KubernetesClient admin;

  /** Holds the token of the shipped service account. */
  final Path schedulerKubeconfig;

  private record Run(int status, String output) {}

  ControlPlane() {
    try {
      folder = Files.createTempDirectory("control-plane");
      Runtime.getRuntime().addShutdownHook(new Thread(this::close));
      command("start");
      Path kubeconfig = folder.resolve("kubeconfig");
      Config config = Config.fromKubeconfig(kubeconfig.toFile());
      assertThat(config.getMasterUrl()).startsWith("https://127.0.0.1:");
      config.setRequestRetryBackoffLimit(0);
      config.setRequestTimeout(60_000);
      admin = new KubernetesClientBuilder().withConfig(config).build();
      admin.resourceList(REFUSALS).create();
      admin.resourceList(Files.readString(DEPLOY.resolve("rbac.yaml"))).create();
      String token =
          admin
              .serviceAccounts()
              .inNamespace("gpu-sched")
              .withName("gpu-sched")
              .tokenRequest()
              .getStatus()
              .getToken();
      schedulerKubeconfig = folder.resolve("kubeconfig-gpu-sched");
      Files.writeString(
          schedulerKubeconfig,
          Files.readString(kubeconfig).replaceFirst("token: \"\\w+\"", "token: " + token));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Skips the test if the servers are missing, or fails it if they are required. */
  static void requireServers() {
    Run search = run(SCRIPTS.resolve("install-servers").toString(), "--find");
    if (Boolean.getBoolean("gpusched.kubernetes.required")) {
      assertThat(search.status).as(search.output).isZero();
    }
    if (search.status != 0) {
      System.err.println("Skipped: " + search.output.strip());
      Assumptions.abort(search.output);
    }
  }

  void command(String verb) {
    Run run = run(SCRIPTS.resolve("control-plane").toString(), verb, folder.toString());
    assertThat(run.status).as(run.output).isZero();
  }

  private static Run run(String... command) {
    try {
      Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      return new Run(process.onExit().join().exitValue(), output);
    } catch (IOException e) {
      return new Run(1, e.getMessage());
    }
  }

  @Override
  public synchronized void close() {
    if (Files.exists(folder)) {
      command("stop");
      try {
        MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
