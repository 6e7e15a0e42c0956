package io.gpusched.kubernetes.writes;

import io.fabric8.kubernetes.api.model.Pod;
import io.gpusched.kubernetes.devices.DeviceClaim;
import io.gpusched.kubernetes.model.Hami;
import io.gpusched.kubernetes.model.Placement;
import io.gpusched.kubernetes.model.PodKey;
import io.gpusched.kubernetes.model.PodState;
import io.gpusched.kubernetes.model.PodView;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Binds pods, and always finds out what became of each request: room is given back only when the
 * binding can no longer take effect.
 */
public final class Binder implements AutoCloseable {
  private static final int THREADS = 16;
  private static final int MOST_TRIES = 5;
  private static final Duration FIRST_LOCK_WAIT = Duration.ofMillis(100);
  private static final Duration LONGEST_LOCK_WAIT = Duration.ofSeconds(1);

  private final Api api;
  private final NodeLocks locks;
  private final Preparer preparer;
  private final Consumer<Throwable> onFault;
  private final Workers workers = new Workers("bind", THREADS);

  /** For each HAMi node, the end of the line of pods that wait for its lock. */
  private final Map<String, CompletableFuture<?>> lines = new ConcurrentHashMap<>();

  /** Creates one that tells {@code onFault} if it loses track of a binding. */
  public Binder(Api api, String schedulerName, Consumer<Throwable> onFault) {
    this.api = api;
    this.locks = new NodeLocks(api, schedulerName);
    this.onFault = onFault;
    preparer = new Preparer(api, workers);
  }

  /**
   * Binds pods that start together, and runs {@code onDone} when each has its outcome. Several are
   * first tried as a dry run, so that one that would be refused keeps all from being bound. Then
   * all get their volumes and devices, and only then is any bound.
   *
   * @param refusal why they are all to fail at once, or ""
   */
  public void bind(List<Bind> binds, String refusal, Runnable onDone) {
    after(binds.stream().map(bind -> bind.outcome).toList(), onDone);
    if (!refusal.isEmpty()) {
      binds.forEach(bind -> bind.outcome.complete(Bind.Outcome.failed(refusal)));
    } else if (binds.size() == 1 && binds.get(0).preparation().node() == null) {
      begin(binds.get(0));
    } else {
      ifAll(
          binds,
          bind -> CompletableFuture.supplyAsync(() -> rehearse(bind), workers),
          () ->
              ifAll(
                  binds, bind -> preparer.prepare(bind, binds), () -> binds.forEach(this::begin)));
    }
  }

  /** Frees a resource claim that is reserved for a pod which was not bound. */
  public void unreserve(DeviceClaim claim, String podUid) {
    workers.execute(() -> new DeviceWrites(api).unreserve(claim, podUid));
  }

  /** Takes a step for each, and goes on if none fails and none is called off. */
  private void ifAll(
      List<Bind> binds, Function<Bind, CompletableFuture<Optional<String>>> step, Runnable next) {
    List<CompletableFuture<Optional<String>>> refusals = binds.stream().map(step).toList();
    after(
        refusals,
        () -> {
          Optional<String> refusal =
              refusals.stream().flatMap(each -> each.join().stream()).findFirst();
          if (refusal.isPresent()) {
            binds.forEach(bind -> bind.outcome.complete(Bind.Outcome.failed(refusal.get())));
          } else if (binds.stream().anyMatch(bind -> bind.outcome.isDone())) {
            binds.forEach(Bind::cancel);
          } else {
            next.run();
          }
        });
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A failure goes to onFault.
  private void after(List<? extends CompletableFuture<?>> steps, Runnable next) {
    CompletableFuture.allOf(steps.toArray(new CompletableFuture<?>[0]))
        .thenRun(next)
        .exceptionally(
            fault -> {
              onFault.accept(fault);
              return null;
            });
  }

  private Optional<String> rehearse(Bind bind) {
    Api.Reply reply = post(bind, "", "?dryRun=All");
    return reply.isOk() ? Optional.empty() : Optional.of(refusal(bind, reply));
  }

  private void begin(Bind bind) {
    if (bind.placement.devices().isEmpty()) {
      attempt(bind, Duration.ZERO, () -> Optional.of(send(bind)));
      return;
    }
    String node = bind.placement.node();
    CompletableFuture<Void> turn = new CompletableFuture<>();
    CompletableFuture<?> ahead = lines.put(node, turn);
    List<CompletableFuture<?>> before = ahead == null ? List.of() : List.of(ahead);
    after(
        before,
        () -> {
          attempt(bind, Duration.ZERO, () -> sendLocked(bind));
          after(
              List.of(bind.outcome),
              () -> {
                lines.remove(node, turn);
                workers.execute(() -> turn.complete(null));
              });
        });
  }

  private void attempt(Bind bind, Duration delay, Supplier<Optional<Bind.Outcome>> step) {
    workers.later(
        delay,
        () -> {
          try {
            if (bind.attempt(step)) {
              Duration longer = delay.plus(FIRST_LOCK_WAIT);
              attempt(bind, Collections.min(List.of(longer, LONGEST_LOCK_WAIT)), step);
            }
          } catch (RuntimeException e) {
            onFault.accept(e);
          }
        });
  }

  /** The device plugin gives the lock up once it has served the pod. */
  private Optional<Bind.Outcome> sendLocked(Bind bind) {
    String node = bind.placement.node();
    Optional<Api.Reply> lock = locks.take(node, bind.pod.key());
    if (lock.isEmpty()) {
      return Optional.empty();
    }
    if (!lock.get().isOk()) {
      return Optional.of(
          Bind.Outcome.failed(
              "Could not lock the node " + node + " for HAMi: " + lock.get().message()));
    }
    Bind.Outcome outcome = send(bind);
    if (outcome.result() != Bind.Result.BOUND) {
      locks.giveUp(node, bind.pod.key());
    }
    return Optional.of(outcome);
  }

  /** Each request names the version of the pod that it is for, and fails on any other. */
  private Bind.Outcome send(Bind bind) {
    String version = bind.pod.resourceVersion();
    for (int tries = 1; ; tries++) {
      Api.Reply reply = post(bind, version, "");
      if (reply.isOk()) {
        return Bind.Outcome.BOUND;
      }
      Bind.Outcome failure = Bind.Outcome.failed(refusal(bind, reply));
      if (reply.isUnclear()) {
        supersede(bind.pod.key(), version);
      } else if (reply.code() != 409) {
        return failure;
      }
      Api.Reply current = api.insist(() -> api.get(bind.pod.key().path()));
      if (current.code() == 404) {
        return failure;
      }
      if (!current.isOk()) {
        throw new IllegalStateException("cannot read " + bind.pod.key() + ": " + current.message());
      }
      PodView pod = PodView.of(api.parse(current, Pod.class), true);
      if (!pod.key().equals(bind.pod.key())) {
        return failure;
      }
      Placement placement = pod.placement();
      if (placement != null) {
        return placement.node().equals(bind.placement.node()) ? Bind.Outcome.BOUND : failure;
      }
      if (reply.isUnclear() || tries == MOST_TRIES || !pod.demand().equals(bind.pod.demand())) {
        return failure;
      }
      version = pod.resourceVersion();
    }
  }

  /** Moves the pod past a version, so that a request for it that is still under way must fail. */
  private void supersede(PodKey pod, String version) {
    String message = "A binding got no clear answer at " + Instant.now() + ".";
    Map<String, ?> patch =
        Map.of(
            "metadata", Map.of("resourceVersion", version),
            "status", Statuses.condition(PodState.SCHEDULED, "False", "SchedulerError", message));
    Api.Reply reply = api.insist(() -> api.patch(pod.path() + "/status", patch));
    if (!reply.isOk() && reply.code() != 404 && reply.code() != 409) {
      throw new IllegalStateException("cannot update " + pod + ": " + reply.message());
    }
  }

  private Api.Reply post(Bind bind, String version, String query) {
    PodKey pod = bind.pod.key();
    Map<String, String> annotations = new HashMap<>(bind.annotations);
    if (!bind.placement.devices().isEmpty()) {
      annotations.putAll(Hami.annotations(bind.placement, Instant.now()));
    }
    return api.post(
        pod.path() + "/binding" + query,
        Map.of(
            "apiVersion",
            "v1",
            "kind",
            "Binding",
            "metadata",
            Map.of(
                "name",
                pod.name(),
                "uid",
                pod.uid(),
                "resourceVersion",
                version,
                "annotations",
                annotations),
            "target",
            Map.of("kind", "Node", "name", bind.placement.node())));
  }

  private static String refusal(Bind bind, Api.Reply reply) {
    return "Binding %s to %s failed: %s"
        .formatted(bind.pod.key(), bind.placement.node(), reply.message());
  }

  @Override
  public void close() {
    workers.close();
  }
}
