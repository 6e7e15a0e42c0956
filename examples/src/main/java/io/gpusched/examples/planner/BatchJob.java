package io.gpusched.examples.planner;

import java.time.Instant;

/** A job as an existing scheduler knows it. Nothing here comes from the library. */
record BatchJob(String name, String team, int priority, int gpus) {
  /** A job that runs, on a host whose scheduler counts GPUs and does not track which. */
  record Running(BatchJob job, String host, Instant since) {}
}
