package io.gpusched.core.fragmentation;

import com.google.common.primitives.Longs;
import io.gpusched.core.ledger.Demand;
import io.gpusched.state.Learnt;
import java.util.Arrays;
import java.util.List;

/** The latest requests for GPUs, and when it is time to learn from them again. */
final class RecentRequests {
  /** The mix is that of about as many requests as there are GPUs, within these bounds. */
  private static final int FEWEST = 256;

  private static final int MOST = 8192;

  /** Updates are as far apart as it takes to ask for a part of the cluster, and at least this. */
  private static final int LEAST_STEADY_GAP = 64;

  private static final int UPDATES_A_CLUSTER = 6;

  /** Only ever added to, or replaced, so that a mix can be a view of it and not a copy. */
  private Demand.Group[] log = new Demand.Group[FEWEST];

  private int size;
  private long seen;
  private long nextUpdate;
  private long gpusAtUpdate;
  private long seenAtTurnover;
  private long releasesAtTurnover;

  static int window(long gpus) {
    return (int) Longs.constrainToRange(gpus, FEWEST, MOST);
  }

  /** Records a request, and returns whether it is time to take the {@link #mix} again. */
  boolean add(Demand.Group request, long gpus) {
    if (size == log.length) {
      int kept = Math.min(size, MOST);
      log = Arrays.copyOfRange(log, size - kept, size + kept);
      size = kept;
    }
    log[size++] = request;
    seen++;
    return seen >= nextUpdate || gpus > 2 * gpusAtUpdate || gpus < gpusAtUpdate / 2;
  }

  /** Returns the present mix, oldest first, and sets the time of the next update. */
  List<Demand.Group> mix(long gpus) {
    nextUpdate = seen + Math.min(seen / 2, Math.max(LEAST_STEADY_GAP, gpus / UPDATES_A_CLUSTER));
    gpusAtUpdate = gpus;
    return Arrays.asList(log).subList(Math.max(0, size - window(gpus)), size);
  }

  /** Returns how many workloads ended for each that was added since the last call, up to 1. */
  double turnover(long releases) {
    double turnover = (double) (releases - releasesAtTurnover) / (double) (seen - seenAtTurnover);
    releasesAtTurnover = releases;
    seenAtTurnover = seen;
    return Math.min(1, turnover);
  }

  /** Returns all the requests that a later mix could have, oldest first. */
  List<Demand.Group> latest() {
    return Arrays.asList(log).subList(Math.max(0, size - MOST), size);
  }

  Learnt.Pace pace() {
    return new Learnt.Pace(seen, nextUpdate, gpusAtUpdate, seenAtTurnover, releasesAtTurnover);
  }

  /** Goes on from what {@link #latest} and {@link #pace} gave. */
  void resume(List<Demand.Group> latest, Learnt.Pace pace) {
    latest.forEach(request -> add(request, 0));
    seen = pace.seen();
    nextUpdate = pace.nextUpdate();
    gpusAtUpdate = pace.gpusAtUpdate();
    seenAtTurnover = pace.seenAtTurnover();
    releasesAtTurnover = pace.releasesAtTurnover();
  }
}
