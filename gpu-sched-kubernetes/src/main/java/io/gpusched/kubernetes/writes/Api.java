package io.gpusched.kubernetes.writes;

import static com.google.common.base.Strings.nullToEmpty;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Uninterruptibles;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Single requests to the API server, with no retries, sent only while this process leads. */
public final class Api {
  private final KubernetesClient client;
  private final String server;
  private final Duration timeout;
  private final BooleanSupplier leading;

  /**
   * An answer.
   *
   * @param code the HTTP status, or 0 if none came
   */
  record Reply(int code, String body) {
    boolean isOk() {
      return code / 100 == 2;
    }

    /** Returns whether the request may have taken effect, or yet may. */
    boolean isUnclear() {
      return code == 0 || code >= 500;
    }

    /** Returns whether the same request may well succeed in a moment. */
    boolean isPassing() {
      return isUnclear() || code == 429;
    }

    /** Returns the server's words for a failure. */
    String message() {
      try {
        return JsonMapper.shared().readTree(body).path("message").asString(body);
      } catch (JacksonException notJson) {
        return body;
      }
    }
  }

  /** Creates one over a client that does not retry. */
  public Api(KubernetesClient client, Duration timeout, BooleanSupplier leading) {
    this.client = client;
    this.server = client.getMasterUrl().toString().replaceFirst("/?$", "/");
    this.timeout = timeout;
    this.leading = leading;
  }

  Reply get(String path) {
    return send(request(path));
  }

  Reply post(String path, Map<String, ?> body) {
    return send(request(path).post("application/json", json(body)));
  }

  Reply patch(String path, Map<String, ?> body) {
    return send(request(path).patch("application/strategic-merge-patch+json", json(body)));
  }

  /** Returns an object, or throws a {@link Refusal}. */
  JsonNode read(String path) {
    return JsonMapper.shared().readTree(requireOk(insist(() -> get(path)), path).body);
  }

  /**
   * Patches an object as it is now, and begins again if another write comes between.
   *
   * @param patch gives the change, which is empty if none is needed
   * @throws Refusal if it cannot be made
   */
  void change(String path, String subresource, Function<JsonNode, Map<String, ?>> patch) {
    Reply reply;
    do {
      JsonNode object = read(path);
      ObjectNode change = JsonMapper.shared().valueToTree(patch.apply(object));
      if (change.isEmpty()) {
        return;
      }
      change
          .withObjectProperty("metadata")
          .set("resourceVersion", object.at("/metadata/resourceVersion"));
      reply =
          insist(
              () ->
                  send(
                      request(path + subresource)
                          .patch("application/merge-patch+json", change.toString())));
    } while (reply.code == 409);
    requireOk(reply, path);
  }

  private static Reply requireOk(Reply reply, String path) {
    Refusal.unless(
        reply.isOk(), "Could not use " + path + ": " + (reply.isOk() ? "" : reply.message()));
    return reply;
  }

  <T> T parse(Reply reply, Class<T> type) {
    return client.getKubernetesSerialization().unmarshal(reply.body, type);
  }

  /** Repeats a request that is safe to repeat, until it gets a clear answer. */
  Reply insist(Supplier<Reply> request) {
    Reply reply = request.get();
    while (reply.isPassing()) {
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(500));
      reply = request.get();
    }
    return reply;
  }

  /** Returns the present time as Kubernetes writes it. */
  static String now() {
    return Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
  }

  private static String json(Map<String, ?> body) {
    return JsonMapper.shared().writeValueAsString(body);
  }

  /** The server gives a request up when we do, so that none lands once another replica may lead. */
  private HttpRequest.Builder request(String path) {
    return client
        .getHttpClient()
        .newHttpRequestBuilder()
        .uri(
            server
                + path
                + (path.contains("?") ? "&" : "?")
                + "timeout="
                + timeout.toMillis()
                + "ms")
        .timeout(timeout.toMillis(), TimeUnit.MILLISECONDS);
  }

  /** Throws CancellationException once the lease is lost, which ends whatever task was writing. */
  private Reply send(HttpRequest.Builder request) {
    if (!leading.getAsBoolean()) {
      throw new CancellationException("no longer the leader");
    }
    CompletableFuture<HttpResponse<String>> answer =
        client.getHttpClient().sendAsync(request.build(), String.class);
    try {
      // The request's own timeout ends with the headers, and this one covers the body too.
      HttpResponse<String> response =
          requireNonNull(Uninterruptibles.getUninterruptibly(answer, timeout.multipliedBy(2)));
      return new Reply(response.code(), nullToEmpty(response.body()));
    } catch (ExecutionException | TimeoutException e) {
      answer.cancel(true);
      return new Reply(0, "no answer from the API server: " + Throwables.getRootCause(e));
    }
  }
}
