package io.gpusched.benchmarks.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.gpusched.cluster.Node;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import io.gpusched.workload.Workload;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A new control plane on loopback, which lasts for one contender's run. */
final class ThrowawayCluster implements AutoCloseable {
  private static final Path ROOT = Path.of(System.getProperty("gpusched.root", "."));
  private static final Path SCRIPTS = ROOT.resolve("gpu-sched-kubernetes/scripts");
  private static final int LOADERS = 8;

  /** Both contenders answer to this name, so that they can be given the same pods. */
  static final String SCHEDULER_NAME = "default-scheduler";

  final Path folder = Files.createTempDirectory("control-plane");
  final KubernetesClient admin;
  private final Thread onExit = new Thread(this::stop);

  ThrowawayCluster() throws IOException {
    Runtime.getRuntime().addShutdownHook(onExit);
    // The launcher builds what is stale, which must not count towards a start.
    script(launcher().toAbsolutePath().toString(), "--version");
    script("control-plane", "start", folder.toString());
    Config config = Config.fromKubeconfig(folder.resolve("kubeconfig").toFile());
    config.setRequestTimeout(120_000);
    admin = new KubernetesClientBuilder().withConfig(config).build();
    // Both schedulers get one identity, so that the API server's flow control treats them alike.
    String rbac = Files.readString(ROOT.resolve("deploy/rbac.yaml"));
    admin
        .resourceList(
            rbac.replace("resourceNames: [gpu-sched]", "resourceNames: [" + SCHEDULER_NAME + "]")
                .replaceAll(
                    "\\{kind: ServiceAccount.*}", "{kind: User, name: 'system:kube-scheduler'}"))
        .create();
  }

  /** Returns the folder of the servers, having installed them if need be. */
  static Path servers() {
    return Path.of(script("install-servers").strip());
  }

  static Path launcher() {
    return ROOT.resolve("gpu-sched");
  }

  Path log() {
    return folder.resolve("scheduler.log");
  }

  Path schedulerKubeconfig() {
    return folder.resolve("kubeconfig-scheduler");
  }

  /**
   * Creates the nodes, and the pods with their shares rounded up. A pod with the label node is
   * bound there.
   */
  void load(List<Node> nodes, List<Workload> pods) {
    List<HasMetadata> objects = new ArrayList<>();
    for (Node node : nodes) {
      Map<String, Quantity> room = quantities(node.resources(), node.gpus().size());
      room.put("pods", new Quantity("110"));
      objects.add(
          new NodeBuilder()
              .withNewMetadata()
              .withName(node.name())
              .endMetadata()
              .withNewStatus()
              .withCapacity(room)
              .withAllocatable(room)
              .endStatus()
              .build());
    }
    for (Workload pod : pods) {
      Request request = pod.replicas().get(0);
      int gpus = request.claims().stream().mapToInt(GpuClaim::count).sum();
      objects.add(
          new PodBuilder()
              .withNewMetadata()
              .withName(pod.id())
              .withLabels(pod.labels())
              .withNamespace("default")
              .endMetadata()
              .withNewSpec()
              .withSchedulerName(SCHEDULER_NAME)
              .withNodeName(pod.labels().get("node"))
              .addNewContainer()
              .withName("app")
              .withImage("none")
              .withNewResources()
              .withLimits(quantities(request.resources(), gpus))
              .endResources()
              .endContainer()
              .endSpec()
              .build());
    }
    ExecutorService loaders = Executors.newFixedThreadPool(LOADERS);
    try {
      objects.stream()
          .map(object -> CompletableFuture.runAsync(() -> admin.resource(object).create(), loaders))
          .toList()
          .forEach(CompletableFuture::join);
    } finally {
      loaders.shutdownNow();
    }
  }

  private static Map<String, Quantity> quantities(Resources resources, int gpus) {
    Map<String, Quantity> quantities = new HashMap<>();
    resources
        .asMap()
        .forEach(
            (name, amount) -> quantities.put(name, new Quantity(Resources.format(name, amount))));
    if (gpus > 0) {
      quantities.put("nvidia.com/gpu", new Quantity(Integer.toString(gpus)));
    }
    return quantities;
  }

  /**
   * Runs {@code onBound} as each pod is bound. It counts lines, to take little from the contenders.
   */
  void watchBindings(Runnable onBound) {
    watch("api/v1/pods?labelSelector=!node&fieldSelector=spec.nodeName!%3D", onBound);
  }

  /** Runs {@code onChange} at each later change to a Lease. */
  void watchLease(String name, Runnable onChange) {
    watch("apis/coordination.k8s.io/v1/leases?fieldSelector=metadata.name%3D" + name, onChange);
  }

  private void watch(String query, Runnable onEvent) {
    String version =
        admin.pods().inNamespace("kube-system").list().getMetadata().getResourceVersion();
    HttpRequest watch =
        admin
            .getHttpClient()
            .newHttpRequestBuilder()
            .uri(admin.getMasterUrl() + query + "&watch=true&resourceVersion=" + version)
            .header("Accept", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1")
            .forStreaming()
            .build();
    AsyncBody.Consumer<List<ByteBuffer>> lines =
        (buffers, body) -> {
          for (ByteBuffer buffer : buffers) {
            while (buffer.hasRemaining()) {
              if (buffer.get() == '\n') {
                onEvent.run();
              }
            }
          }
          body.consume();
        };
    admin.getHttpClient().consumeBytes(watch, lines).join().body().consume();
  }

  private static String script(String name, String... arguments) {
    List<String> command = new ArrayList<>(List.of(SCRIPTS.resolve(name).toString()));
    command.addAll(List.of(arguments));
    try {
      Process script =
          new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
      String printed = new String(script.getInputStream().readAllBytes(), UTF_8);
      if (script.onExit().join().exitValue() != 0) {
        throw new IOException(command + " failed");
      }
      return printed;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void stop() {
    ProcessHandle.current().children().forEach(ProcessHandle::destroyForcibly);
    script("control-plane", "stop", folder.toString());
  }

  @Override
  public void close() throws IOException {
    admin.close();
    stop();
    Runtime.getRuntime().removeShutdownHook(onExit);
    MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
  }
}
