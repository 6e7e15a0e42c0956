package io.gpusched.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.InetAddresses;
import io.gpusched.kubernetes.rig.Cluster;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.util.List;

/** Reads the endpoints of a replica that a test has started. */
final class Scrapes {
  private Scrapes() {}

  static KubernetesScheduler.Builder listening(KubernetesScheduler.Builder builder) {
    return builder.listenOn(new InetSocketAddress(InetAddresses.forString("127.0.0.1"), 0));
  }

  static int status(KubernetesScheduler scheduler, String path) throws IOException {
    return open(scheduler, path).getResponseCode();
  }

  /** Waits until the metrics have these lines. */
  static void await(KubernetesScheduler scheduler, String... lines) {
    Cluster.await("metrics").untilAsserted(() -> assertThat(lines(scheduler)).contains(lines));
  }

  static List<String> lines(KubernetesScheduler scheduler) throws IOException {
    try (InputStream body = open(scheduler, "/metrics").getInputStream()) {
      return new String(body.readAllBytes(), UTF_8).lines().toList();
    }
  }

  private static HttpURLConnection open(KubernetesScheduler scheduler, String path)
      throws IOException {
    URI uri = URI.create("http://127.0.0.1:" + scheduler.address().orElseThrow().getPort() + path);
    return (HttpURLConnection) uri.toURL().openConnection(Proxy.NO_PROXY);
  }
}
