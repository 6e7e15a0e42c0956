package io.gpusched.kubernetes.engine;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpusched.core.Schedulers;
import io.gpusched.kubernetes.devices.Inventory;
import io.gpusched.kubernetes.model.Budget;
import io.gpusched.kubernetes.model.PodView;
import io.gpusched.kubernetes.needs.Resolver;
import io.gpusched.kubernetes.objects.Json;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.queue.QueueTree;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** Follows the cluster into the scheduler. A standby keeps one too, so that it can lead at once. */
final class Mirror implements AutoCloseable {
  /** So that the first bindings of a large backlog are sent while the rest is being decided. */
  private static final int ATTEMPTS_PER_ROUND = 100;

  final Ledger ledger;
  final Roster roster;
  final Fleet fleet;
  final Claims claims;
  final Watches watches;

  private final Resolver resolver;
  private @Nullable QueueTree queues;

  Mirror(KubernetesClient client, Settings settings, Executor inbox, Consumer<Throwable> onFault) {
    watches = new Watches(client, inbox, onFault);
    Inventory inventory = new Inventory();
    resolver = new Resolver(settings.topology(), inventory);
    claims = new Claims(inventory, this::roster);
    ClusterFit fit = new ClusterFit(claims);
    Schedulers.Builder builder =
        Schedulers.builder().topology(settings.topology()).attemptsPerRound(ATTEMPTS_PER_ROUND);
    settings.tuning().accept(builder);
    ledger = new Ledger(builder, fit);
    roster = new Roster(ledger, resolver, fit, this::watch, settings.gangTimeout());
    fleet = new Fleet(ledger.scheduler, roster, resolver, inventory, fit);
  }

  private Roster roster() {
    return roster;
  }

  void start(KubernetesClient client, String schedulerName) {
    watches.watch(
        () -> client.pods().inAnyNamespace(),
        (pod, present) -> {
          if (!present) {
            return () -> roster.removePod(pod.getMetadata().getUid());
          }
          PodView view = PodView.of(pod, schedulerName.equals(pod.getSpec().getSchedulerName()));
          // The informer needs only the name and version of the copy that it keeps.
          pod.setSpec(null);
          pod.setStatus(null);
          return () -> roster.updatePod(view);
        });
    watches.watch(
        client::nodes,
        (node, present) -> {
          Fleet.Reading reading = present ? Fleet.Reading.of(node) : null;
          node.setStatus(null);
          return () -> fleet.update(node.getMetadata().getName(), reading);
        });
    watches.watch(
        () -> client.policy().v1().podDisruptionBudget().inAnyNamespace(),
        (object, present) -> {
          Budget budget = present ? Budget.of(object) : null;
          return () -> ledger.updateBudget(object.getMetadata().getUid(), budget);
        });
    // Any pod may take its queue from its namespace, so those must be known before the first comes.
    roster.objects.peek().whyUnknown(Kind.NAMESPACE);
  }

  void setQueues(QueueTree tree) {
    if (!tree.equals(queues)) {
      queues = tree;
      ledger.scheduler.setQueues(tree);
      resolver.setQueues(tree);
      roster.refreshAll();
    }
  }

  private void watch(Kind kind) {
    watches.watch(
        kind,
        (object, present) -> () -> update(kind, object, present),
        why -> roster.objects.setWhyUnknown(kind, why));
  }

  private void update(Kind kind, JsonNode object, boolean present) {
    JsonNode old = roster.objects.update(kind, object, present);
    if (kind.equals(Kind.SLICE)) {
      fleet.updatePool(Json.text((old.isObject() ? old : object).at("/spec/pool"), "name"));
    } else if (kind.equals(Kind.DEVICE_CLAIM)) {
      claims.changed(old, present ? object : MissingNode.getInstance());
    }
  }

  @Override
  public void close() {
    watches.close();
  }
}
