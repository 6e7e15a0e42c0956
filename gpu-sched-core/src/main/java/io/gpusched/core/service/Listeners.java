package io.gpusched.core.service;

import com.google.common.util.concurrent.MoreExecutors;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.DecisionListener;
import io.gpusched.service.SchedulerService;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Passes decisions to listeners, each in order on its own executor. Thread-safe. */
final class Listeners {
  private static final Logger LOG = LoggerFactory.getLogger(Listeners.class);

  private final Executor callbacks;
  private final List<Consumer<Decision>> all = new CopyOnWriteArrayList<>();

  Listeners(Executor callbacks) {
    this.callbacks = callbacks;
  }

  SchedulerService.Subscription add(DecisionListener listener, Executor executor) {
    AtomicBoolean open = new AtomicBoolean(true);
    Consumer<Decision> tell =
        decision -> {
          if (open.get()) {
            logFailure("A listener failed on {}", decision, () -> decision.accept(listener));
          }
        };
    // The user's executor may block, or run the task in place: the owner thread never calls it.
    Executor handOver = MoreExecutors.newSequentialExecutor(callbacks);
    Executor inOrder = MoreExecutors.newSequentialExecutor(executor);
    Consumer<Decision> send =
        decision ->
            handOver.execute(
                () ->
                    logFailure(
                        "A listener's executor refused {}",
                        decision,
                        () -> inOrder.execute(() -> tell.accept(decision))));
    all.add(send);
    return () -> {
      open.set(false);
      all.remove(send);
    };
  }

  void publish(Decision decision) {
    all.forEach(send -> send.accept(decision));
  }

  private static void logFailure(String message, Decision decision, Runnable step) {
    try {
      step.run();
    } catch (RuntimeException | Error e) {
      LOG.warn(message, decision, e);
    }
  }
}
