package io.gpusched.kubernetes.engine;

import io.gpusched.kubernetes.monitoring.Metrics;
import io.gpusched.kubernetes.writes.Binder;
import io.gpusched.kubernetes.writes.Events;
import io.gpusched.kubernetes.writes.Evictor;
import io.gpusched.kubernetes.writes.Statuses;
import java.util.concurrent.Executor;

/**
 * How the scheduler's thread acts on the world without waiting for it.
 *
 * @param inbox runs a task on the scheduler's thread
 */
record Outside(
    Binder binder,
    Evictor evictor,
    Statuses statuses,
    Events events,
    Metrics metrics,
    Executor inbox)
    implements AutoCloseable {

  @Override
  public void close() {
    binder.close();
    evictor.close();
    statuses.close();
    events.close();
  }
}
