package io.gpusched.kubernetes.engine;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Throwables;
import com.google.common.collect.Lists;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.fabric8.kubernetes.api.model.APIGroup;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GroupVersionForDiscovery;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.Informable;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.gpusched.kubernetes.objects.Kind;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The informers. They read each object on their own threads, and post the result to the inbox. */
final class Watches implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Watches.class);

  /** A list in pages is also a consistent one. Without, it may come from a stale cache. */
  private static final long PAGE_SIZE = 2000;

  private static final Duration RETRY = Duration.ofSeconds(3);

  private final KubernetesClient client;
  private final Executor inbox;
  private final Consumer<Throwable> onFault;
  private final ExecutorService starters =
      Executors.newCachedThreadPool(
          new ThreadFactoryBuilder().setNameFormat("gpu-sched-watch-%d").setDaemon(true).build());
  private final Set<SharedIndexInformer<?>> informers = ConcurrentHashMap.newKeySet();

  /** How many kinds have been asked for, and have neither been listed nor found unreadable. */
  private int unlisted;

  /** Turns an object that is present, or was deleted, into a task for the scheduler's thread. */
  interface Reading<T> {
    Runnable of(T object, boolean present);
  }

  Watches(KubernetesClient client, Executor inbox, Consumer<Throwable> onFault) {
    this.client = client;
    this.inbox = inbox;
    this.onFault = onFault;
  }

  /** Returns whether the scheduler's thread has taken in all that existed when each watch began. */
  boolean haveListed() {
    return unlisted == 0;
  }

  /** Watches objects without which nothing can be decided. */
  <T extends HasMetadata> void watch(Supplier<Informable<T>> objects, Reading<T> reading) {
    unlisted++;
    starters.execute(
        () -> {
          try {
            run(objects.get(), reading, () -> unlisted--);
          } catch (RuntimeException e) {
            onFault.accept(e);
          }
        });
  }

  /**
   * Watches a kind that the cluster may not have, or may not let us read. It tries until it can.
   *
   * @param whyUnknown is told on the scheduler's thread why it cannot, and "" once all are listed
   */
  void watch(Kind kind, Reading<JsonNode> reading, Consumer<String> whyUnknown) {
    unlisted++;
    AtomicBoolean answered = new AtomicBoolean();
    Consumer<String> outcome =
        why -> {
          whyUnknown.accept(why);
          unlisted -= answered.getAndSet(true) ? 0 : 1;
        };
    starters.execute(
        () -> {
          try {
            String last = "";
            for (String why = start(kind, reading, outcome);
                !why.isEmpty();
                why = start(kind, reading, outcome)) {
              if (!why.equals(last)) {
                LOG.warn("{}", why);
              }
              String told = why;
              inbox.execute(() -> outcome.accept(told));
              last = why;
              Thread.sleep(RETRY.toMillis());
            }
          } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
          }
        });
  }

  /** Returns why a kind cannot be watched, or "" if it now is. */
  private String start(Kind kind, Reading<JsonNode> reading, Consumer<String> outcome) {
    try {
      for (String version : versionsOf(kind)) {
        ResourceDefinitionContext context =
            new ResourceDefinitionContext.Builder()
                .withGroup(kind.group())
                .withVersion(version)
                .withKind(kind.name())
                .withPlural(kind.plural())
                .withNamespaced(false)
                .build();
        try {
          run(
              client.genericKubernetesResources(context),
              (object, present) -> reading.of(kind.trimmed(take(object)), present),
              () -> outcome.accept(""));
          return "";
        } catch (KubernetesClientException e) {
          if (statusOf(e).filter(status -> status.getCode() == 404).isEmpty()) {
            throw e;
          }
        }
      }
      return "The cluster has no " + kind + ".";
    } catch (RuntimeException e) {
      return "The cluster's "
          + kind
          + " cannot be read: "
          + statusOf(e)
              .map(KubernetesClientException::getStatus)
              .map(Status::getMessage)
              .orElse(Throwables.getRootCause(e).toString());
    }
  }

  private static Optional<KubernetesClientException> statusOf(RuntimeException e) {
    return Throwables.getCausalChain(e).stream()
        .flatMap(
            cause ->
                cause instanceof KubernetesClientException refusal && refusal.getCode() > 0
                    ? Stream.of(refusal)
                    : Stream.empty())
        .findFirst();
  }

  private List<String> versionsOf(Kind kind) {
    if (!kind.version().isEmpty()) {
      return List.of(kind.version());
    }
    APIGroup group = client.getApiGroup(kind.group());
    return group == null
        ? List.of()
        : Lists.transform(group.getVersions(), GroupVersionForDiscovery::getVersion);
  }

  /** Returns an object as JSON, and empties the copy that the informer keeps. */
  private ObjectNode take(GenericKubernetesResource object) {
    ObjectNode json = client.getKubernetesSerialization().convertValue(object, ObjectNode.class);
    object.getAdditionalProperties().clear();
    return json;
  }

  /** Starts an informer, and returns once it has listed. */
  private <T extends HasMetadata> void run(
      Informable<T> objects, Reading<T> reading, Runnable onListed) {
    SharedIndexInformer<T> informer = objects.withLimit(PAGE_SIZE).runnableInformer(0);
    informer.removeNamespaceIndex();
    informer.addEventHandler(new Handler<>(reading, onListed));
    informers.add(informer);
    try {
      checkState(!starters.isShutdown(), "closed");
      informer.run();
    } catch (RuntimeException e) {
      informers.remove(informer);
      informer.close();
      throw e;
    }
    informer
        .stopped()
        .exceptionally(
            fault -> {
              onFault.accept(fault);
              return null;
            });
  }

  private final class Handler<T extends HasMetadata> implements ResourceEventHandler<T> {
    private final Reading<T> reading;
    private final Runnable onListed;
    private boolean listed;

    Handler(Reading<T> reading, Runnable onListed) {
      this.reading = reading;
      this.onListed = onListed;
    }

    @Override
    public void onList(String resourceVersion, boolean remainedEmpty) {
      if (!listed) {
        inbox.execute(onListed);
      }
      listed = true;
    }

    @Override
    public void onAdd(T object) {
      // The informer keeps every object, and this is the larger half of most.
      object.getMetadata().setManagedFields(List.of());
      post(object, true);
    }

    @Override
    public void onUpdate(T old, T object) {
      // After a gap in the watch, one object may have made way for another of its name.
      if (!old.getMetadata().getUid().equals(object.getMetadata().getUid())) {
        post(old, false);
      }
      onAdd(object);
    }

    @Override
    public void onDelete(T object, boolean finalStateUnknown) {
      post(object, false);
    }

    private void post(T object, boolean present) {
      try {
        inbox.execute(reading.of(object, present));
      } catch (RuntimeException e) {
        onFault.accept(e);
      }
    }
  }

  @Override
  public void close() {
    starters.shutdownNow();
    informers.forEach(SharedIndexInformer::close);
  }
}
