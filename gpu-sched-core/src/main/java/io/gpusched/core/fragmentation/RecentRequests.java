package io.gpusched.core.fragmentation;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.primitives.Longs;
import io.gpusched.core.ledger.Shape;
import java.util.ArrayList;
import java.util.List;

/** The latest requests for GPUs, and when it is time to learn from them again. */
final class RecentRequests {
  /** The mix is that of about as many requests as there are GPUs, within these bounds. */
  private static final int FEWEST = 256;

  private static final int MOST = 8192;

  /** Lessons are as far apart as it takes to ask for a part of the cluster, and at least this. */
  private static final int LEAST_STEADY_GAP = 64;

  private static final int LESSONS_A_CLUSTER = 6;

  private record Asked(Shape shape, int replicas) {}

  private final List<Asked> ring = new ArrayList<>();
  private long seen;
  private long nextLesson;
  private long gpusAtLesson;
  private long seenAtTurnover;
  private long releasesAtTurnover;

  /** Records a request, and returns whether it is time for a {@link #lesson}. */
  boolean add(Shape shape, int replicas, long gpus) {
    Asked asked = new Asked(shape, replicas);
    if (ring.size() < MOST) {
      ring.add(asked);
    } else {
      ring.set((int) (seen % MOST), asked);
    }
    seen++;
    return seen >= nextLesson || gpus > 2 * gpusAtLesson || gpus < gpusAtLesson / 2;
  }

  /**
   * Returns the replicas of each shape in the present mix, and sets the time of the next lesson.
   */
  Multiset<Shape> lesson(long gpus) {
    nextLesson = seen + Math.min(seen / 2, Math.max(LEAST_STEADY_GAP, gpus / LESSONS_A_CLUSTER));
    gpusAtLesson = gpus;
    Multiset<Shape> mix = LinkedHashMultiset.create();
    for (long at = Math.max(0, seen - Longs.constrainToRange(gpus, FEWEST, MOST));
        at < seen;
        at++) {
      Asked asked = ring.get((int) (at % MOST));
      mix.add(asked.shape, asked.replicas);
    }
    return mix;
  }

  /** Returns how many workloads ended for each that was added since the last call, up to 1. */
  double turnover(long releases) {
    double turnover = (double) (releases - releasesAtTurnover) / (double) (seen - seenAtTurnover);
    releasesAtTurnover = releases;
    seenAtTurnover = seen;
    return Math.min(1, turnover);
  }
}
