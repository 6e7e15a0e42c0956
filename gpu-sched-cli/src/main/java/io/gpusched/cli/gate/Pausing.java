package io.gpusched.cli.gate;

import io.gpusched.core.gate.GpuGates;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.Permit;
import io.gpusched.gate.PermitSource;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;

/** Lets a job's processes run exactly while it has a permit. */
final class Pausing implements Enforcement {
  @Override
  public void takeATurn(Job job, List<GateClient> clients, Runnable onArrival)
      throws IOException, InterruptedException {
    try (Permit permit = acquire(job, GpuGates.together(clients), onArrival)) {
      CountDownLatch asked = new CountDownLatch(1);
      job.proceed();
      permit.onYield(asked::countDown);
      try {
        asked.await();
      } finally {
        job.pause();
      }
    }
  }

  @Override
  public boolean holdsBack(Job job) {
    return job.isPaused();
  }

  @Override
  public void standAside(Job job, Duration time) throws IOException, InterruptedException {
    job.proceed();
    Thread.sleep(time.toMillis());
  }

  private static Permit acquire(Job job, PermitSource gates, Runnable onArrival)
      throws IOException, InterruptedException {
    Optional<Permit> permit = gates.tryAcquire();
    onArrival.run();
    if (permit.isPresent()) {
      return permit.get();
    }
    // It may be running: a successor finds it so, and whoever opens a gate may have resumed it.
    job.pause();
    return gates.acquire();
  }
}
