package io.gpusched.kubernetes;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Uninterruptibles;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.gpusched.cluster.Topology;
import io.gpusched.core.Schedulers;
import io.gpusched.kubernetes.election.Campaign;
import io.gpusched.kubernetes.engine.Settings;
import io.gpusched.kubernetes.engine.Term;
import io.gpusched.kubernetes.monitoring.Endpoints;
import io.gpusched.kubernetes.monitoring.Metrics;
import io.gpusched.policy.DevicePolicy;
import io.gpusched.policy.Policy;
import io.gpusched.queue.QueueTree;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One replica of the scheduler on a Kubernetes cluster. While it holds the Lease it binds the pods
 * that name it in {@code spec.schedulerName}, and otherwise it stands by. It stores nothing outside
 * the cluster. Thread-safe.
 */
public final class KubernetesScheduler implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(KubernetesScheduler.class);
  private static final Duration LONGEST_REQUEST = Duration.ofSeconds(10);
  private static final Duration PAUSE_AFTER_FAULT = Duration.ofSeconds(3);

  private final KubernetesClient client;
  private final Settings settings;
  private final ObjectMeta lease;
  private final Duration leaseDuration;
  private final Metrics metrics = new Metrics();
  private final Thread thread = new Thread(this::run, "gpu-sched");
  private final CountDownLatch closing = new CountDownLatch(1);
  private final @Nullable Endpoints endpoints;
  private volatile QueueTree queues;
  private volatile Instant lastContact = Instant.now();
  private volatile BooleanSupplier leading = () -> false;

  private KubernetesScheduler(Builder builder, KubernetesClient client) throws IOException {
    this.client = client;
    List<Consumer<Schedulers.Builder>> tuning = List.copyOf(builder.tuning);
    settings =
        new Settings(
            builder.schedulerName,
            Ascii.truncate(requireNonNullElse(System.getenv("HOSTNAME"), "gpu-sched"), 63, "")
                + "_"
                + UUID.randomUUID(),
            builder.gangTimeout,
            // A leader stops a third of the lease before another may lead, and its requests must
            // end by then.
            Collections.min(List.of(LONGEST_REQUEST, builder.leaseDuration.dividedBy(3))),
            builder.topology,
            scheduler -> tuning.forEach(choice -> choice.accept(scheduler)));
    lease =
        new ObjectMetaBuilder()
            .withNamespace(builder.leaseNamespace)
            .withName(builder.schedulerName)
            .build();
    leaseDuration = builder.leaseDuration;
    queues = builder.queues;
    checkAccess();
    endpoints =
        builder.address == null
            ? null
            : new Endpoints(builder.address, metrics, thread::isAlive, this::isInContact);
  }

  /** Returns a builder with every default. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns whether this replica holds the Lease at this moment. */
  public boolean isLeader() {
    return leading.getAsBoolean();
  }

  /** Returns where the health and metrics endpoints listen, if they do. */
  public Optional<InetSocketAddress> address() {
    return Optional.ofNullable(endpoints).map(Endpoints::address);
  }

  /** Replaces the queues, under running work too. It takes effect within a second. */
  public void setQueues(QueueTree queues) {
    this.queues = requireNonNull(queues, "queues");
  }

  /**
   * Waits until this replica has stopped, which it does when closed or on an {@link Error}.
   *
   * @return false if it still runs after {@code timeout}
   */
  public boolean awaitTermination(Duration timeout) throws InterruptedException {
    TimeUnit.NANOSECONDS.timedJoin(thread, TimeUnit.NANOSECONDS.convert(timeout));
    return !thread.isAlive();
  }

  /**
   * Stops scheduling, waits for the requests that are on the way, and gives the Lease up. Bound
   * pods run on. A second call does nothing.
   */
  @Override
  public void close() {
    closing.countDown();
    Uninterruptibles.joinUninterruptibly(thread);
  }

  private void checkAccess() throws IOException {
    try {
      client.leases().inNamespace(lease.getNamespace()).withName(lease.getName()).get();
      client.pods().inAnyNamespace().list(new ListOptionsBuilder().withLimit(1L).build());
    } catch (KubernetesClientException e) {
      String cause =
          e.getStatus() == null
              ? Throwables.getRootCause(e).toString()
              : e.getStatus().getMessage();
      throw new IOException(
          "cannot use the API server at " + client.getMasterUrl() + ": " + cause, e);
    }
  }

  private boolean isInContact() {
    return lastContact.plus(leaseDuration).isAfter(Instant.now());
  }

  private void run() {
    try (client;
        endpoints) {
      Duration pause = Duration.ZERO;
      while (isOpenAfter(pause)) {
        try (Campaign campaign =
            new Campaign(
                client,
                lease,
                settings.identity(),
                leaseDuration,
                () -> lastContact = Instant.now())) {
          serve(campaign);
          // A request of ours that timed out may yet land, and the next term must see it.
          pause = leaseDuration.dividedBy(8);
        } catch (RuntimeException e) {
          LOG.error("Starting again from the state of the cluster", e);
          metrics.faulted();
          pause = PAUSE_AFTER_FAULT;
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void serve(Campaign campaign) throws InterruptedException {
    leading = () -> closing.getCount() > 0 && campaign.isLeading();
    try (Term term = new Term(client, settings, metrics, leading)) {
      term.watch();
      term.run(() -> queues, () -> closing.getCount() == 0 || campaign.isOver());
    }
    LOG.info("Not leading");
  }

  private boolean isOpenAfter(Duration wait) throws InterruptedException {
    return !closing.await(wait.toMillis(), TimeUnit.MILLISECONDS);
  }

  /**
   * Builds and starts a {@link KubernetesScheduler}. A value out of range is refused with an {@link
   * IllegalArgumentException}. Not thread-safe.
   */
  public static final class Builder {
    private static final String DNS_LABEL = "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?";

    private final List<Consumer<Schedulers.Builder>> tuning = new ArrayList<>();
    private @Nullable Path kubeconfig;
    private @Nullable InetSocketAddress address;
    private String schedulerName = "gpu-sched";
    private String leaseNamespace = "kube-system";
    private Duration leaseDuration = Duration.ofSeconds(15);
    private Duration gangTimeout = Duration.ofMinutes(2);
    private QueueTree queues = QueueTree.automatic();
    private Topology topology = Topology.none();

    private Builder() {}

    /**
     * Connects by this file's current context alone. The default is as for kubectl: {@code
     * KUBECONFIG}, then {@code ~/.kube/config}, then the pod's service account.
     */
    public Builder kubeconfig(Path file) {
      kubeconfig = requireNonNull(file, "kubeconfig");
      return this;
    }

    /**
     * Sets the name that pods ask for, and that the Lease has. The default is {@code gpu-sched}.
     */
    public Builder schedulerName(String name) {
      schedulerName = label("the scheduler's name", name);
      return this;
    }

    /** Sets the queues. By default, queues are made as pods name them. */
    public Builder queues(QueueTree queues) {
      this.queues = requireNonNull(queues, "queues");
      return this;
    }

    /** As {@link Schedulers.Builder#topology}. The levels are labels of the nodes. */
    public Builder topology(Topology topology) {
      this.topology = requireNonNull(topology, "topology");
      return this;
    }

    /** As {@link Schedulers.Builder#policy}. */
    public Builder policy(Policy policy) {
      return tune(scheduler -> scheduler.policy(policy));
    }

    /**
     * As {@link Schedulers.Builder#devicePolicy}. Only HAMi and resource claims let a scheduler
     * choose devices.
     */
    public Builder devicePolicy(DevicePolicy policy) {
      return tune(scheduler -> scheduler.devicePolicy(policy));
    }

    /** As {@link Schedulers.Builder#halfLife}. */
    public Builder halfLife(Duration halfLife) {
      return tune(scheduler -> scheduler.halfLife(halfLife));
    }

    /** As {@link Schedulers.Builder#reserveAfter}. */
    public Builder reserveAfter(Duration wait) {
      return tune(scheduler -> scheduler.reserveAfter(wait));
    }

    /** As {@link Schedulers.Builder#victimTimeout}. Set it above the pods' grace periods. */
    public Builder victimTimeout(Duration timeout) {
      return tune(scheduler -> scheduler.victimTimeout(timeout));
    }

    /**
     * Sets how long part of a gang may hold room while the rest cannot start, before that part is
     * evicted: from 1 second to a year. The default is 2 minutes.
     */
    public Builder gangTimeout(Duration timeout) {
      gangTimeout = within("the gang timeout", timeout, 1, Duration.ofDays(365));
      return this;
    }

    /** Sets the Lease's namespace, on which all replicas must agree. The default is kube-system. */
    public Builder leaseNamespace(String namespace) {
      leaseNamespace = label("the lease's namespace", namespace);
      return this;
    }

    /**
     * Sets how long the other replicas wait for a silent leader: from 3 seconds to an hour, rounded
     * down to seconds. The leader itself stops after two thirds of it. The default is 15 seconds.
     */
    public Builder leaseDuration(Duration duration) {
      leaseDuration =
          within("the lease's duration", duration, 3, Duration.ofHours(1))
              .truncatedTo(ChronoUnit.SECONDS);
      return this;
    }

    /**
     * Serves {@code /healthz}, {@code /readyz} and {@code /metrics} here, over plain HTTP and to
     * anyone. By default nothing listens.
     */
    public Builder listenOn(InetSocketAddress address) {
      if (address.isUnresolved()) {
        throw new IllegalArgumentException(
            "the host to listen on is unknown: " + address.getHostString());
      }
      this.address = address;
      return this;
    }

    /**
     * Checks that the cluster can be read, and starts a replica on threads of its own. From then on
     * it outlasts any failure of the API server.
     *
     * @throws IllegalArgumentException if there is no kubeconfig to use, or it names no server
     * @throws IOException if the API server cannot be reached or refuses, or the address is taken
     */
    public KubernetesScheduler start() throws IOException {
      KubernetesSerialization serialization = Connections.serialization();
      Config config = Connections.config(kubeconfig);
      KubernetesClient client =
          new KubernetesClientBuilder()
              .withConfig(config)
              .withKubernetesSerialization(serialization)
              .withHttpClientFactory(Connections.httpClients())
              .build();
      try {
        KubernetesScheduler scheduler = new KubernetesScheduler(this, client);
        scheduler.thread.start();
        return scheduler;
      } catch (IOException | RuntimeException e) {
        client.close();
        throw e;
      }
    }

    /** Tries the choice at once, so that a bad one fails here. */
    private Builder tune(Consumer<Schedulers.Builder> choice) {
      choice.accept(Schedulers.builder());
      tuning.add(choice);
      return this;
    }

    private static String label(String field, String value) {
      if (!value.matches(DNS_LABEL)) {
        throw new IllegalArgumentException(
            "%s must be 1 to 63 lower-case letters, digits and inner dashes, but is '%s'"
                .formatted(field, value));
      }
      return value;
    }

    private static Duration within(String field, Duration value, int leastSeconds, Duration most) {
      if (value.toSeconds() < leastSeconds || value.compareTo(most) > 0) {
        throw new IllegalArgumentException(
            "%s must be from %d to %d seconds, but is %d"
                .formatted(field, leastSeconds, most.toSeconds(), value.toSeconds()));
      }
      return value;
    }
  }
}
