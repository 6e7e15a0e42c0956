package io.gpusched.state;

import io.gpusched.check.Checks;
import io.gpusched.cluster.Node;
import io.gpusched.request.Request;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.util.List;

/**
 * What the default policy has learnt.
 *
 * @param recent the latest requests, oldest first, as positions in {@code kinds}
 * @param mix those that it last learnt from, and {@code fleet} the nodes at that time
 * @param turnover how many workloads then ended for each that came, up to 1
 */
public record Learnt(
    List<Kind> kinds,
    List<Integer> recent,
    List<Integer> mix,
    List<Stock> fleet,
    double turnover,
    Pace pace) {
  /** A request for some equal replicas. Of the constraints, only those on devices count. */
  public record Kind(Request request, Constraints constraints, int replicas) {
    public Kind {
      Checks.range("replicas", replicas, 1, Workload.MAX_REPLICAS);
    }
  }

  /** One node, and how many were built like it. */
  public record Stock(Node node, int count) {
    public Stock {
      Checks.range("count", count, 1, Integer.MAX_VALUE);
    }
  }

  /** The counts of requests, GPUs and releases that say when it learns next. */
  public record Pace(
      long seen, long nextUpdate, long gpusAtUpdate, long seenAtTurnover, long releasesAtTurnover) {
    public Pace {
      Checks.range("seen", seen, 0, Long.MAX_VALUE / 2);
      Checks.range("seenAtTurnover", seenAtTurnover, 0, seen);
    }
  }
}
