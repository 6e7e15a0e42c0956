package io.gpusched.kubernetes.writes;

import io.gpusched.cluster.Node;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/** Gets a pod its devices and volumes, and waits for the volumes to be bound. */
final class Preparer {
  /** As long as kube-scheduler waits. */
  private static final Duration PATIENCE = Duration.ofMinutes(10);

  private static final Duration FIRST_PAUSE = Duration.ofMillis(100);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);

  private final Workers workers;
  private final VolumeWrites volumes;
  private final DeviceWrites devices;

  Preparer(Api api, Workers workers) {
    this.workers = workers;
    volumes = new VolumeWrites(api);
    devices = new DeviceWrites(api);
  }

  /**
   * Gives why the pod cannot be bound, if it cannot. It stops early if one of its gang is called
   * off.
   */
  CompletableFuture<Optional<String>> prepare(Bind bind, List<Bind> gang) {
    Preparation work = bind.preparation();
    Node node = work.node();
    if (node == null) {
      return CompletableFuture.completedFuture(Optional.empty());
    }
    Instant deadline = Instant.now().plus(PATIENCE);
    CompletableFuture<Optional<String>> result = new CompletableFuture<>();
    BooleanSupplier isOver =
        () -> {
          Refusal.unless(
              Instant.now().isBefore(deadline),
              "The volumes of "
                  + bind.pod.key()
                  + " were not bound within "
                  + PATIENCE.toMinutes()
                  + " minutes.");
          return gang.stream().anyMatch(other -> other.outcome.isDone())
              || work.volumes().stream().allMatch(choice -> volumes.isReady(choice, node));
        };
    step(
        Duration.ZERO,
        result,
        () -> {
          work.claims()
              .forEach(
                  claim -> devices.reserve(claim, work.grants().get(claim.uid()), bind.pod.key()));
          work.volumes().forEach(choice -> volumes.request(choice, node));
          await(Duration.ZERO, isOver, result);
        });
    return result;
  }

  private void await(
      Duration pause, BooleanSupplier isOver, CompletableFuture<Optional<String>> result) {
    step(
        pause,
        result,
        () -> {
          if (isOver.getAsBoolean()) {
            result.complete(Optional.empty());
          } else {
            await(Collections.min(List.of(pause.plus(FIRST_PAUSE), LONGEST_PAUSE)), isOver, result);
          }
        });
  }

  private void step(Duration delay, CompletableFuture<Optional<String>> result, Runnable step) {
    workers.later(
        delay,
        () -> {
          try {
            step.run();
          } catch (Refusal refusal) {
            result.complete(Optional.of(String.valueOf(refusal.getMessage())));
          } catch (RuntimeException e) {
            result.completeExceptionally(e);
          }
        });
  }
}
