package io.gpusched.core.planning;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.primitives.Ints;
import io.gpusched.core.fragmentation.LeastFragmentation;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Holding;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Teaches the default policy the latest requests in a snapshot. The mix depends on the snapshot
 * alone, and not on those before it. It ends at a round number of requests, so that a chain of
 * starts has it taken again only now and then.
 */
final class SnapshotMix {
  private static final int LONGEST_STEP = 256;

  private final LeastFragmentation learner;
  private final NavigableSet<Holding> requests = new TreeSet<>(Holding.OLDEST_FIRST);
  private @Nullable Holding latestLearnt;
  private int learntCount;

  SnapshotMix(LeastFragmentation learner) {
    this.learner = learner;
  }

  void add(AllocationState allocation) {
    if (allocation.demand().groups().get(0).shape().claimCount() > 0) {
      requests.add(allocation);
      forgetIfLearnt(allocation);
    }
  }

  void remove(AllocationState allocation) {
    if (requests.remove(allocation)) {
      forgetIfLearnt(allocation);
    }
  }

  void update(boolean nodesChanged) {
    int step = Ints.constrainToRange(Integer.highestOneBit(requests.size()) / 4, 1, LONGEST_STEP);
    int count = requests.size() - requests.size() % step;
    if (count == learntCount && !nodesChanged) {
      return;
    }
    List<Holding> latest =
        ImmutableList.copyOf(
            Iterables.limit(
                Iterables.skip(requests.descendingSet(), requests.size() - count),
                learner.window()));
    List<Demand.Group> mix = new ArrayList<>();
    latest.forEach(allocation -> mix.addAll(allocation.demand().groups()));
    learner.learn(mix, 0);
    latestLearnt = Iterables.getFirst(latest, null);
    learntCount = count;
  }

  private void forgetIfLearnt(AllocationState allocation) {
    if (latestLearnt != null && Holding.OLDEST_FIRST.compare(allocation, latestLearnt) <= 0) {
      learntCount = -1;
    }
  }
}
