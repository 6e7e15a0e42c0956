package io.gpusched.kubernetes;

import com.github.mizosoft.methanol.Methanol;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeList;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodList;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** Finds the API server. */
final class Connections {
  private static final Duration LIST_TIMEOUT = Duration.ofMinutes(1);

  private Connections() {}

  /**
   * Returns the settings in a kubeconfig, or without one those that kubectl would use.
   *
   * @throws IllegalArgumentException if they name no server
   */
  static Config config(@Nullable Path kubeconfig) {
    Config config = kubeconfig == null ? ambient() : read(kubeconfig);
    // Each writer decides for itself what may be repeated.
    config.setRequestRetryBackoffLimit(0);
    config.setRequestTimeout((int) LIST_TIMEOUT.toMillis());
    // HTTP/1.1 drops a connection that times out, where HTTP/2 would go on using a dead one.
    config.setHttp2Disable(true);
    config.setUserAgent("gpu-sched");
    return config;
  }

  /**
   * Returns the client's JSON mapping. It is slow to learn the classes of pods and nodes, so it
   * does that on another thread while the connection is made.
   */
  static KubernetesSerialization serialization() {
    // By default it would load the classes of all thousand kinds that the client knows.
    KubernetesSerialization serialization =
        new KubernetesSerialization(JsonMapper.builderWithJackson2Defaults().build(), false);
    List.of(Pod.class, Node.class, PodDisruptionBudget.class)
        .forEach(serialization::registerKubernetesResource);
    serialization.registerKubernetesResource(Status.class);
    Thread learner =
        new Thread(
            () ->
                Stream.of(PodList.class, NodeList.class)
                    .forEach(type -> serialization.unmarshal("{}", type)),
            "gpu-sched-start");
    learner.setDaemon(true);
    learner.start();
    return serialization;
  }

  /**
   * Asks for large answers to be compressed, since decrypting a list costs more than unzipping it.
   */
  static JdkHttpClientFactory httpClients() {
    return new JdkHttpClientFactory() {
      @Override
      protected HttpClient.Builder createNewHttpClientBuilder() {
        return Methanol.newBuilder();
      }
    };
  }

  private static Config ambient() {
    boolean found =
        System.getenv("KUBERNETES_SERVICE_HOST") != null
            || Config.getKubeconfigFilenames().stream()
                .anyMatch(name -> Files.exists(Path.of(name)));
    if (!found) {
      throw new IllegalArgumentException(
          "no cluster to connect to: give a kubeconfig, set KUBECONFIG, or run in a pod");
    }
    return Config.autoConfigure(null);
  }

  /** Left to itself, fabric8 takes a file that names no server to mean the cluster around it. */
  private static Config read(Path file) {
    if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
      throw new IllegalArgumentException(file + ": no such file, or it cannot be read");
    }
    Config config;
    try {
      config = Config.fromKubeconfig(file.toFile());
    } catch (RuntimeException e) {
      // The parser's message quotes the file, which holds secrets.
      throw new IllegalArgumentException(file + ": not a valid kubeconfig", e);
    }
    if (config.getCurrentContext() == null
        || config.getMasterUrl().equals(Config.empty().getMasterUrl())) {
      throw new IllegalArgumentException(file + ": its current context names no server");
    }
    return config;
  }
}
