package io.gpusched.kubernetes.engine;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.Informable;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.gpusched.cluster.Node;
import io.gpusched.kubernetes.model.Budget;
import io.gpusched.kubernetes.model.Nodes;
import io.gpusched.kubernetes.model.PodView;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The informers. They read each object on their own threads, and post the result to the inbox. */
final class Watches implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Watches.class);

  /** A list in pages is also a consistent one. Without, it may come from a stale cache. */
  private static final long PAGE_SIZE = 2000;

  private final Executor inbox;
  private final Consumer<Throwable> onFault;
  private final List<SharedIndexInformer<?>> informers = new ArrayList<>();
  private final List<CompletableFuture<Void>> firstLists = new ArrayList<>();

  /** Turns an object that is present, or was deleted, into a task for the scheduler's thread. */
  private interface Reading<T> {
    Runnable of(T object, boolean present);
  }

  Watches(Executor inbox, Consumer<Throwable> onFault) {
    this.inbox = inbox;
    this.onFault = onFault;
  }

  void start(KubernetesClient client, String schedulerName, Ledger ledger, Roster roster) {
    watch(
        client.nodes(),
        (object, present) -> {
          Node node = present ? read(object) : null;
          return () -> roster.updateNode(object.getMetadata().getName(), node);
        });
    watch(
        client.pods().inAnyNamespace(),
        (pod, present) -> {
          if (!present) {
            return () -> roster.removePod(pod.getMetadata().getUid());
          }
          PodView view = PodView.of(pod, schedulerName.equals(pod.getSpec().getSchedulerName()));
          return () -> roster.updatePod(view);
        });
    watch(
        client.policy().v1().podDisruptionBudget().inAnyNamespace(),
        (object, present) -> {
          Budget budget = present ? Budget.of(object) : null;
          return () -> ledger.updateBudget(object.getMetadata().getUid(), budget);
        });
    watch(
        client.persistentVolumeClaims().inAnyNamespace(),
        (claim, present) -> () -> roster.updateVolumes(volumes -> volumes.update(claim, present)));
    watch(
        client.persistentVolumes(),
        (volume, present) ->
            () -> roster.updateVolumes(volumes -> volumes.update(volume, present)));
  }

  private static @Nullable Node read(io.fabric8.kubernetes.api.model.Node node) {
    try {
      return Nodes.read(node);
    } catch (IllegalArgumentException e) {
      LOG.warn("Not using the node {}: {}", node.getMetadata().getName(), e.getMessage());
      return null;
    }
  }

  /** Returns whether all that existed at the start has been posted. */
  boolean haveListed() {
    return firstLists.stream().allMatch(CompletableFuture::isDone);
  }

  private <T extends HasMetadata> void watch(Informable<T> objects, Reading<T> reading) {
    CompletableFuture<Void> listed = new CompletableFuture<>();
    SharedIndexInformer<T> informer = objects.withLimit(PAGE_SIZE).runnableInformer(0);
    informer.removeNamespaceIndex();
    informer.addEventHandler(
        new ResourceEventHandler<>() {
          @Override
          public void onList(String resourceVersion, boolean remainedEmpty) {
            listed.complete(null);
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
        });
    informers.add(informer);
    firstLists.add(listed);
    informer.start().exceptionally(this::fail);
    informer.stopped().exceptionally(this::fail);
  }

  private Void fail(Throwable fault) {
    onFault.accept(fault);
    return null;
  }

  @Override
  public void close() {
    informers.forEach(SharedIndexInformer::close);
  }
}
