package io.gpusched.kubernetes.monitoring;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;

/** Serves {@code /healthz}, {@code /readyz} and {@code /metrics} over plain HTTP. */
public final class Endpoints implements AutoCloseable {
  private final HttpServer server;
  private final ExecutorService threads =
      Executors.newFixedThreadPool(
          4, new ThreadFactoryBuilder().setNameFormat("gpu-sched-http-%d").setDaemon(true).build());

  /**
   * Starts to listen.
   *
   * @throws IOException if the address is taken or is not this host's
   */
  public Endpoints(
      InetSocketAddress address, Metrics metrics, BooleanSupplier alive, BooleanSupplier ready)
      throws IOException {
    try {
      server = HttpServer.create(address, 0);
    } catch (IOException e) {
      throw new IOException(
          "cannot listen on %s:%d: %s"
              .formatted(address.getHostString(), address.getPort(), e.getMessage()),
          e);
    }
    server.createContext(
        "/",
        exchange -> {
          switch (exchange.getRequestURI().getPath()) {
            case "/healthz" -> check(exchange, alive, "the scheduler's thread has stopped");
            case "/readyz" -> check(exchange, ready, "no contact with the API server");
            case "/metrics" -> reply(exchange, 200, metrics.scrape());
            default -> reply(exchange, 404, "see /healthz, /readyz and /metrics\n");
          }
        });
    server.setExecutor(threads);
    server.start();
  }

  /** Returns the address, with the port that was chosen if 0 was asked for. */
  public InetSocketAddress address() {
    return server.getAddress();
  }

  private static void check(HttpExchange exchange, BooleanSupplier test, String fault)
      throws IOException {
    boolean passed = test.getAsBoolean();
    reply(exchange, passed ? 200 : 503, (passed ? "ok" : fault) + "\n");
  }

  private static void reply(HttpExchange exchange, int status, String text) throws IOException {
    try (exchange) {
      byte[] body = text.getBytes(UTF_8);
      boolean head = exchange.getRequestMethod().equals("HEAD");
      exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
      exchange.sendResponseHeaders(status, head ? -1 : body.length);
      if (!head) {
        exchange.getResponseBody().write(body);
      }
    }
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }
}
