package io.gpusched.io.slurm;

import io.gpusched.io.InputFiles;
import io.gpusched.queue.QueueTree;
import io.gpusched.trace.TraceJob;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;

/** Saves the two files of a history and reads them back. */
abstract class SlurmFiles extends InputFiles {
  static final String NODES =
      """
      NODELIST|PARTITION|CPUS|MEMORY|GRES|AVAIL_FEATURES
      gpu[01-04]|train*|32|515000|gpu:a100:4(S:0-1)|ib,big
      gpu[01-04]|all|32|515000|gpu:a100:4(S:0-1)|ib,big
      old1|all|16|64000|gpu:1,mps:200|slow
      sh1|all|16|64000|gpu:t4:2,shard:t4:6|(null)
      mig1|all|16|64000|gpu:nvidia_a100_1g.10gb:3,gpu:a100:1|(null)
      """;
  static final String ONE_JOB =
      "JobID|Submit|Start|Elapsed|AllocTRES\n1|1772440000|1772440060|00:10:00|gres/gpu=1\n";

  QueueTree tree = QueueTree.automatic();

  SlurmHistory history(String jobs, String nodes) {
    try {
      return SlurmHistory.read(
          Files.writeString(folder.resolve("jobs"), jobs),
          Files.writeString(folder.resolve("nodes"), nodes),
          tree,
          warnings::add);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Reads rows in which a time such as {@code @09:30} is on one fixed day. */
  SlurmHistory history(String jobs) {
    return history(jobs.replaceAll("@(\\d\\d:\\d\\d)", "2026-03-02T$1:00"), NODES);
  }

  /** Reads one job that has some columns besides its id and times. */
  TraceJob job(String columns, String cells) {
    return history("JobID|Submit|Start|End|" + columns + "\n1|@09:00|@09:10|@10:10|" + cells + "\n")
        .trace()
        .jobs()
        .get(0);
  }
}
