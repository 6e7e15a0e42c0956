package io.gpusched.kubernetes.writes;

import io.gpusched.kubernetes.model.PodKey;
import io.gpusched.kubernetes.model.PodState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stops pods through the Eviction API, which holds them to their disruption budgets. */
public final class Evictor implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Evictor.class);

  /** What became of the pods of one victim. */
  public enum Result {
    /** They are evicted, or marked so that any leader will go on evicting them. */
    EVICTED,
    /** The API server would not evict them. */
    REFUSED,
    /** They were left alone, because another victim was refused. */
    SPARED
  }

  private final Api api;
  private final Workers workers = new Workers("evict", 4);

  /** Creates one. */
  public Evictor(Api api) {
    this.api = api;
  }

  /**
   * Nominates those who get the room, then evicts the victims. Several pods are first tried as a
   * dry run, so that none is stopped for a plan that cannot be carried out.
   *
   * @param nominees the node that is kept for each pod
   * @param victims the pods of each victim
   * @param onDone is given the result for each victim
   */
  public void evict(
      Map<PodKey, String> nominees, List<List<PodKey>> victims, Consumer<List<Result>> onDone) {
    workers.execute(
        () -> {
          List<Result> results =
              new ArrayList<>(Collections.nCopies(victims.size(), Result.SPARED));
          if (victims.stream().mapToInt(List::size).sum() > 1) {
            for (int i = 0; i < victims.size(); i++) {
              if (!victims.get(i).stream().allMatch(pod -> evict(pod, true))) {
                results.set(i, Result.REFUSED);
              }
            }
          }
          if (!results.contains(Result.REFUSED)) {
            nominees.forEach((pod, node) -> patchStatus(pod, Map.of("nominatedNodeName", node)));
          }
          for (int i = 0; i < victims.size() && !results.contains(Result.REFUSED); i++) {
            results.set(i, evictTogether(victims.get(i)) ? Result.EVICTED : Result.REFUSED);
          }
          onDone.accept(results);
        });
  }

  /** Goes on with the eviction of a gang. The pod that carries the list must come last. */
  public void resume(List<PodKey> pods) {
    workers.execute(() -> evictInOrder(pods));
  }

  /** The last pod lists them all, so the list is in the cluster for as long as one is left. */
  private boolean evictTogether(List<PodKey> pods) {
    if (pods.size() <= 1) {
      return pods.isEmpty() || evict(pods.get(0), false);
    }
    String uids = pods.stream().map(PodKey::uid).collect(Collectors.joining(","));
    Map<String, ?> list = Statuses.condition(PodState.GANG_STOPPING, "True", "Evicting", uids);
    Api.Reply reply = patchStatus(pods.get(pods.size() - 1), list);
    if (reply.code() == 404) {
      return evictTogether(pods.subList(0, pods.size() - 1));
    }
    if (reply.isOk()) {
      evictInOrder(pods);
    }
    return reply.isOk();
  }

  private void evictInOrder(List<PodKey> pods) {
    for (PodKey pod : pods) {
      if (!evict(pod, false)) {
        return;
      }
    }
  }

  /** Returns true also if the pod is gone already. */
  private boolean evict(PodKey pod, boolean dryRun) {
    Map<String, ?> options =
        Map.of(
            "preconditions",
            Map.of("uid", pod.uid()),
            "dryRun",
            dryRun ? List.of("All") : List.of());
    Api.Reply reply =
        api.post(
            pod.path() + "/eviction" + (dryRun ? "?dryRun=All" : ""),
            Map.of(
                "apiVersion",
                "policy/v1",
                "kind",
                "Eviction",
                "metadata",
                Map.of("name", pod.name(), "namespace", pod.namespace()),
                "deleteOptions",
                options));
    if (reply.isOk() || reply.code() == 404) {
      return true;
    }
    LOG.warn("Could not evict {}: {}", pod, reply.message());
    return false;
  }

  private Api.Reply patchStatus(PodKey pod, Map<String, ?> status) {
    Map<String, ?> patch = Map.of("metadata", Map.of("uid", pod.uid()), "status", status);
    return api.insist(() -> api.patch(pod.path() + "/status", patch));
  }

  @Override
  public void close() {
    workers.close();
  }
}
