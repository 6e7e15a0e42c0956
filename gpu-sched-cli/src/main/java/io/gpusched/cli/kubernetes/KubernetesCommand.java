package io.gpusched.cli.kubernetes;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.net.HostAndPort;
import io.gpusched.cli.option.PolicyOptions;
import io.gpusched.cli.option.TimeOption;
import io.gpusched.io.BadInputException;
import io.gpusched.io.text.Names;
import io.gpusched.kubernetes.KubernetesScheduler;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The {@code kubernetes} command. */
@Command(
    name = "kubernetes",
    sortOptions = false,
    description = "Schedules the pods of a Kubernetes cluster that name it in spec.schedulerName.")
public final class KubernetesCommand implements Callable<Integer> {
  private static final String LOOPBACK = "127.0.0.1";
  private static final Duration RELOAD_PERIOD = Duration.ofSeconds(2);
  private static final String LOG_LEVEL = "org.slf4j.simpleLogger.log.io.gpusched.kubernetes";

  @Spec private @Nullable CommandSpec spec;

  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      description =
          "The cluster. Default: KUBECONFIG, ~/.kube/config, or the pod's service account.")
  private @Nullable Path kubeconfig;

  @Option(
      names = "--scheduler-name",
      paramLabel = "NAME",
      description = "The name that pods ask for. Default: gpu-sched.")
  private @Nullable String schedulerName;

  @Option(
      names = "--queues",
      paramLabel = "FILE",
      description =
          "The queues, as YAML. Edits apply at once. Without it, queues are made as pods name them.")
  private @Nullable Path queues;

  @Mixin private PolicyOptions policies = new PolicyOptions();

  @Option(
      names = "--victim-timeout",
      paramLabel = "TIME",
      converter = TimeOption.class,
      description =
          "How long a preemptor waits for its victims before it looks elsewhere. Default: 5m.")
  private @Nullable Duration victimTimeout;

  @Option(
      names = "--gang-timeout",
      paramLabel = "TIME",
      converter = TimeOption.class,
      description = "How long part of a gang may run while the rest cannot start. Default: 2m.")
  private @Nullable Duration gangTimeout;

  @Option(
      names = "--lease-namespace",
      paramLabel = "NAME",
      description = "Where the replicas' Lease is. Default: kube-system.")
  private @Nullable String leaseNamespace;

  @Option(
      names = "--lease-duration",
      paramLabel = "TIME",
      converter = TimeOption.class,
      description = "How long the other replicas wait for a silent leader. Default: 15s.")
  private @Nullable Duration leaseDuration;

  @Option(
      names = "--listen",
      paramLabel = "HOST:PORT",
      description =
          "Where /healthz, /readyz and /metrics are served. Default: 127.0.0.1:9470, or a free port if that is taken.")
  private @Nullable String listen;

  @Override
  public Integer call() throws IOException, InterruptedException {
    System.getProperties().putIfAbsent(LOG_LEVEL, "info");
    QueueReloader reloader = queues == null ? null : new QueueReloader(queues, this::note);
    try (KubernetesScheduler scheduler = start(reloader)) {
      Runtime.getRuntime().addShutdownHook(new Thread(scheduler::close));
      InetSocketAddress address = scheduler.address().orElseThrow();
      note(
          "health and metrics on http://"
              + HostAndPort.fromParts(address.getHostString(), address.getPort()));
      while (!scheduler.awaitTermination(RELOAD_PERIOD)) {
        if (reloader != null) {
          scheduler.setQueues(reloader.reload());
        }
      }
    }
    // Only a signal, which sets the status itself, or an Error ends the scheduler.
    return 1;
  }

  private KubernetesScheduler start(@Nullable QueueReloader reloader) throws IOException {
    KubernetesScheduler.Builder builder = KubernetesScheduler.builder();
    try {
      ifGiven(reloader, file -> builder.queues(file.queues()));
      ifGiven(kubeconfig, builder::kubeconfig);
      ifGiven(schedulerName, builder::schedulerName);
      builder.policy(policies.policy()).topology(policies.topology());
      policies.reserveAfter().ifPresent(builder::reserveAfter);
      policies.halfLife().ifPresent(builder::halfLife);
      policies.devicePolicy().ifPresent(builder::devicePolicy);
      ifGiven(victimTimeout, builder::victimTimeout);
      ifGiven(gangTimeout, builder::gangTimeout);
      ifGiven(leaseNamespace, builder::leaseNamespace);
      ifGiven(leaseDuration, builder::leaseDuration);
      return builder.listenOn(address(requireNonNullElse(listen, LOOPBACK + ":9470"))).start();
    } catch (IllegalArgumentException e) {
      throw new BadInputException(String.valueOf(e.getMessage()));
    } catch (IOException e) {
      if (listen != null || !(e.getCause() instanceof BindException)) {
        throw e;
      }
      return builder.listenOn(address(LOOPBACK + ":0")).start();
    }
  }

  private static <T> void ifGiven(@Nullable T value, Consumer<T> setter) {
    if (value != null) {
      setter.accept(value);
    }
  }

  private static InetSocketAddress address(String text) {
    try {
      HostAndPort address = HostAndPort.fromString(text);
      return new InetSocketAddress(
          address.getHost().isEmpty() ? LOOPBACK : address.getHost(), address.getPort());
    } catch (IllegalArgumentException | IllegalStateException e) {
      throw new BadInputException(
          "--listen must be HOST:PORT, such as 127.0.0.1:9470, but is " + Names.quote(text));
    }
  }

  private void note(String message) {
    requireNonNull(spec).commandLine().getErr().println("gpu-sched: " + Names.printable(message));
  }
}
