package io.gpusched.kubernetes.writes;

import static io.gpusched.kubernetes.rig.Specs.on;
import static io.gpusched.kubernetes.rig.Specs.pod;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.net.InetAddresses;
import com.sun.net.httpserver.HttpServer;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.gpusched.kubernetes.model.Placement;
import io.gpusched.kubernetes.model.PodView;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Answers that a real API server cannot be made to give on cue, from a scripted one. */
final class BinderTest {
  private static final String VERSION_1 = "metadata: {uid: u, resourceVersion: '1'}";
  private static final String VERSION_2 = "metadata: {uid: u, resourceVersion: '2'}";

  private final Queue<Api.Reply> script = new ArrayDeque<>();
  private final List<String> requests = new CopyOnWriteArrayList<>();
  private HttpServer server;
  private KubernetesClient client;

  @BeforeEach
  void startServer() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddresses.forString("127.0.0.1"), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            JsonNode body = JsonMapper.shared().readTree(exchange.getRequestBody().readAllBytes());
            requests.add(
                exchange.getRequestMethod() + body.at("/metadata/resourceVersion").asString(""));
            Api.Reply reply = script.remove();
            exchange.sendResponseHeaders(reply.code(), 0);
            exchange.getResponseBody().write(reply.body().getBytes(UTF_8));
          }
        });
    server.start();
    Config config = Config.empty();
    config.setMasterUrl("http://127.0.0.1:" + server.getAddress().getPort() + "/");
    config.setRequestRetryBackoffLimit(0);
    config.setHttp2Disable(true);
    client = new KubernetesClientBuilder().withConfig(config).build();
  }

  @AfterEach
  void stopServer() {
    client.close();
    server.stop(0);
  }

  @Test
  void aBindingThatTookEffectDespiteAnErrorKeepsItsRoom() {
    assertThat(bind(status(504), status(409), found(VERSION_2, on("n1"))))
        .isEqualTo(Bind.Result.BOUND);
  }

  @Test
  void anUnclearBindingFailsOnlyOnceItCanNoLongerTakeEffect() {
    assertThat(bind(status(504), status(503), status(200), found(VERSION_2)))
        .isEqualTo(Bind.Result.FAILED);
    assertThat(requests).containsExactly("POST1", "PATCH1", "PATCH1", "GET");
  }

  @Test
  void aHarmlessChangeToThePodLeadsToAnotherTry() {
    assertThat(bind(status(409), found(VERSION_2), status(201))).isEqualTo(Bind.Result.BOUND);
    assertThat(requests).containsExactly("POST1", "GET", "POST2");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "metadata: {labels: {app: web}}",
        "metadata: {uid: other}",
        "spec: {nodeName: n2}"
      })
  void aPodThatIsNoLongerTheOneDecidedOnIsNotBound(String change) {
    assertThat(bind(status(409), found(VERSION_2, change))).isEqualTo(Bind.Result.FAILED);
    assertThat(requests).containsExactly("POST1", "GET");
  }

  @Test
  void aReplicaThatNoLongerLeadsSendsNothing() {
    Api api = new Api(client, Duration.ofMinutes(1), () -> false);

    assertThatThrownBy(() -> api.post("api/v1/pods", Map.of()))
        .isInstanceOf(CancellationException.class);
    assertThat(requests).isEmpty();
  }

  private Bind.Result bind(Api.Reply... replies) {
    script.addAll(List.of(replies));
    Bind bind =
        new Bind(
            PodView.of(pod("p", 1, VERSION_1), true),
            new Placement("n1", ""),
            Preparation.NONE,
            Map.of());
    CompletableFuture<Void> done = new CompletableFuture<>();
    try (Binder binder =
        new Binder(
            new Api(client, Duration.ofMinutes(1), () -> true),
            "gpu-sched",
            done::completeExceptionally)) {
      binder.bind(List.of(bind), "", () -> done.complete(null));
      done.orTimeout(90, TimeUnit.SECONDS).join();
    }
    return bind.outcome().result();
  }

  private static Api.Reply status(int code) {
    return new Api.Reply(code, "{}");
  }

  private Api.Reply found(String... changes) {
    return new Api.Reply(200, client.getKubernetesSerialization().asJson(pod("p", 1, changes)));
  }
}
