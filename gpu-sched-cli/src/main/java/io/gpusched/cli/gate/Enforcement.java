package io.gpusched.cli.gate;

import io.gpusched.gate.GateClient;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** A way to keep a job to the gate's rules. The supervisor's thread calls it again and again. */
interface Enforcement {
  /**
   * Sees the job through one permit: from the wish for it until it is closed.
   *
   * @param onArrival runs once the job has a permit, is about to wait for one, or needs none yet
   */
  void takeATurn(Job job, List<GateClient> clients, Runnable onArrival)
      throws IOException, InterruptedException;

  /** Returns whether the job is waiting for a permit now. Any thread may ask. */
  boolean holdsBack(Job job);

  /** Lets the job run for a time without a permit. */
  void standAside(Job job, Duration time) throws IOException, InterruptedException;

  /** Cleans up when this process is done with the job, which a successor may have taken over. */
  default void finish(Job job) throws IOException {}
}
