package io.gpusched.core.ledger;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The live allocations, in each order that someone asks for. */
public final class AllocationIndex {
  /** Stopping work first, then work with a time limit by its end, then the rest oldest first. */
  public static final Comparator<AllocationState> BY_EXPECTED_END =
      (one, other) -> {
        if (one.isStopping() != other.isStopping()) {
          return one.isStopping() ? -1 : 1;
        }
        int byEnd =
            Objects.requireNonNullElse(one.endsAt(), Instant.MAX)
                .compareTo(Objects.requireNonNullElse(other.endsAt(), Instant.MAX));
        return byEnd != 0 ? byEnd : Holding.OLDEST_FIRST.compare(one, other);
      };

  /** The lowest priority first, and then the newest. */
  static final Comparator<AllocationState> CHEAPEST_FIRST =
      Comparator.comparingInt((AllocationState allocation) -> allocation.workload().priority())
          .thenComparing(Holding.OLDEST_FIRST.reversed());

  private final Map<AllocationId, AllocationState> byId = new LinkedHashMap<>();
  private final Map<String, AllocationState> latestAttempts = new HashMap<>();
  private final Set<AllocationState> stopping = new TreeSet<>(Holding.OLDEST_FIRST);

  private final SetMultimap<Shape, AllocationState> elastic = LinkedHashMultimap.create();
  private final Set<AllocationState> movable = new TreeSet<>(Holding.OLDEST_FIRST.reversed());
  private final Set<AllocationState> surplus = new TreeSet<>(CHEAPEST_FIRST);

  /** How many preemptible ones there are of each priority. */
  private final NavigableMap<Integer, Integer> priorities = new TreeMap<>();

  // These two are made when first needed, since a cluster with room to spare never needs them.
  private @Nullable NavigableMap<Integer, Map<QueueState, NavigableSet<AllocationState>>> victims;
  private @Nullable NavigableSet<AllocationState> byExpectedEnd;

  AllocationIndex() {}

  /**
   * Returns them in the order of booking, without their extensions. This and the other views are
   * not to be changed.
   */
  public Collection<AllocationState> all() {
    return byId.values();
  }

  public @Nullable AllocationState get(AllocationId id) {
    return byId.get(id);
  }

  public @Nullable AllocationState latestOf(String workloadId) {
    return latestAttempts.get(workloadId);
  }

  /** Returns the live attempts of a workload, the latest first. Only a restore brings several. */
  public List<AllocationState> attemptsOf(String workloadId) {
    return Stream.iterate(latestOf(workloadId), Objects::nonNull, attempt -> attempt.earlierAttempt)
        .toList();
  }

  @Nullable AllocationState attemptWith(Demand demand) {
    return Iterables.find(
        attemptsOf(demand.workload().id()), work -> work.demand().equals(demand), null);
  }

  public boolean isOnlyAttempt(AllocationState allocation) {
    return allocation.earlierAttempt == null
        && allocation.equals(latestOf(allocation.workload().id()));
  }

  /** Returns the bases of elastic workloads, under each shape of replica that they can add. */
  public SetMultimap<Shape, AllocationState> elastic() {
    return elastic;
  }

  /** Returns those whose workloads may be moved, newest first. */
  public Collection<AllocationState> movable() {
    return movable;
  }

  /** Returns the extensions that others may take, the lowest priority first and then the newest. */
  public Collection<AllocationState> surplus() {
    return surplus;
  }

  /** Returns those that are stopping, extensions too, oldest first. */
  public Collection<AllocationState> stopping() {
    return stopping;
  }

  /** Returns whether a live allocation is preemptible and has a lower priority than this. */
  public boolean anyPreemptibleBelow(long priority) {
    return !priorities.isEmpty() && priorities.firstKey() < priority;
  }

  /** Returns the running ones that may be preempted: by priority, then leaf, then newest first. */
  public NavigableMap<Integer, Map<QueueState, NavigableSet<AllocationState>>> preemptible() {
    if (victims == null) {
      victims = new TreeMap<>();
      all().forEach(this::sort);
    }
    return victims;
  }

  public Collection<AllocationState> byExpectedEnd() {
    if (byExpectedEnd == null) {
      byExpectedEnd = new TreeSet<>(BY_EXPECTED_END);
      for (AllocationState allocation : all()) {
        byExpectedEnd.addAll(allocation.withExtensions());
      }
    }
    return byExpectedEnd;
  }

  void add(AllocationState allocation) {
    if (allocation.isExtension()) {
      allocation.base().extensions.put(allocation.firstReplica, allocation);
      sort(allocation);
      return;
    }
    if (allocation.workload().isElastic()) {
      elasticShapes(allocation).forEach(shape -> elastic.put(shape, allocation));
    }
    if (allocation.workload().isMovable()) {
      movable.add(allocation);
    }
    byId.put(allocation.value().id(), allocation);
    allocation.earlierAttempt = latestAttempts.put(allocation.workload().id(), allocation);
    count(allocation, 1);
    sort(allocation);
  }

  void remove(AllocationState allocation) {
    if (allocation.isExtension()) {
      allocation.base().extensions.remove(allocation.firstReplica);
      unsort(allocation);
      return;
    }
    if (allocation.workload().isElastic()) {
      elasticShapes(allocation).forEach(shape -> elastic.remove(shape, allocation));
    }
    if (allocation.workload().isMovable()) {
      movable.remove(allocation);
    }
    byId.remove(allocation.value().id());
    count(allocation, -1);
    unsort(allocation);
    String id = allocation.workload().id();
    AllocationState later = requireNonNull(latestAttempts.get(id));
    if (later.equals(allocation)) {
      latestAttempts.compute(id, (key, latest) -> allocation.earlierAttempt);
      return;
    }
    while (!allocation.equals(later.earlierAttempt)) {
      later = requireNonNull(later.earlierAttempt);
    }
    later.earlierAttempt = allocation.earlierAttempt;
  }

  /** Changes an allocation's value, on which its place in the orders depends. */
  void update(AllocationState allocation, Allocation value) {
    unsort(allocation);
    allocation.setValue(value);
    sort(allocation);
  }

  void queuesReplaced() {
    victims = null;
  }

  private static Stream<Shape> elasticShapes(AllocationState base) {
    return base.workload().replicaGroups().stream()
        .filter(group -> group.min() < group.count())
        .map(group -> base.demand().shape(group.first()));
  }

  private void count(AllocationState allocation, int sign) {
    if (allocation.workload().isPreemptible()) {
      priorities.merge(
          allocation.workload().priority(),
          sign,
          (had, more) -> had + more == 0 ? null : had + more);
    }
  }

  private void sort(AllocationState allocation) {
    if (byExpectedEnd != null) {
      byExpectedEnd.add(allocation);
    }
    if (allocation.isStopping()) {
      stopping.add(allocation);
    } else if (allocation.isSurplus()) {
      surplus.add(allocation);
    } else if (victims != null && allocation.workload().isPreemptible()) {
      victims
          .computeIfAbsent(allocation.workload().priority(), absent -> new LinkedHashMap<>())
          .computeIfAbsent(
              allocation.demand().leaf(), absent -> new TreeSet<>(Holding.OLDEST_FIRST.reversed()))
          .add(allocation);
    }
  }

  private void unsort(AllocationState allocation) {
    if (byExpectedEnd != null) {
      byExpectedEnd.remove(allocation);
    }
    if (allocation.isStopping()) {
      stopping.remove(allocation);
    } else if (allocation.isSurplus()) {
      surplus.remove(allocation);
    } else if (victims != null && allocation.workload().isPreemptible()) {
      int priority = allocation.workload().priority();
      Map<QueueState, NavigableSet<AllocationState>> leaves = requireNonNull(victims.get(priority));
      Set<AllocationState> ofLeaf = requireNonNull(leaves.get(allocation.demand().leaf()));
      ofLeaf.remove(allocation);
      if (ofLeaf.isEmpty()) {
        leaves.remove(allocation.demand().leaf());
      }
      if (leaves.isEmpty()) {
        victims.remove(priority);
      }
    }
  }
}
