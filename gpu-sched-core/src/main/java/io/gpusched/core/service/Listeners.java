package io.gpusched.core.service;

import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.DecisionListener;
import io.gpusched.service.SchedulerService;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;

/** The listeners of a service. Call it on the owner thread. */
final class Listeners {
  private final ExecutorService callbacks;
  private final int maxBacklog;
  private final List<ListenerQueue> queues = new ArrayList<>();

  Listeners(ExecutorService callbacks, int maxBacklog) {
    this.callbacks = callbacks;
    this.maxBacklog = maxBacklog;
  }

  SchedulerService.Subscription add(DecisionListener listener, Executor executor) {
    queues.removeIf(ListenerQueue::isClosed);
    ListenerQueue queue = new ListenerQueue(listener, executor, callbacks, maxBacklog);
    queues.add(queue);
    return queue;
  }

  void publish(List<Decision> round) {
    queues.removeIf(ListenerQueue::isClosed);
    if (!round.isEmpty()) {
      queues.forEach(queue -> queue.add(round));
    }
  }
}
