package io.gpusched.core.baseline;

import static java.util.Objects.requireNonNull;

import io.gpusched.cluster.Node;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.Seniority;
import io.gpusched.core.ledger.Step;
import io.gpusched.core.placement.BuiltInPolicy;
import io.gpusched.core.planning.EmptyCluster;
import io.gpusched.core.planning.Planner;
import io.gpusched.core.planning.Settings;
import io.gpusched.core.preemption.Blocker;
import io.gpusched.core.preemption.Preemptor;
import io.gpusched.placement.FitTest;
import io.gpusched.placement.Reason;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Serves work in order of submission, on the fullest node that fits. It knows no queues, users or
 * priorities, and never preempts.
 *
 * <p>Work that asks for the same node labels and GPU models forms a line, as in a partition of
 * Slurm.
 */
public final class ClassicScheduler {
  /** Who may pass the first in a line while that does not fit. */
  public enum Passing {
    NOBODY,
    ANYBODY,
    /** Whoever does not delay it, going by time limits. It reserves the room that frees soonest. */
    BACKFILL
  }

  /** A start. */
  public record Start(Allocation allocation, boolean isBackfill) {}

  private static final Comparator<Demand> BY_SUBMISSION =
      Comparator.comparingLong(demand -> demand.seniority().serial());

  /**
   * The waiters of one line, with equal ones together, since only the first of those is worth a
   * try.
   */
  private static final class Line {
    final Map<List<Object>, Deque<Demand>> byKind = new HashMap<>();
    final NavigableMap<Demand, Deque<Demand>> firsts = new TreeMap<>(BY_SUBMISSION);
  }

  private final Ledger ledger = new Ledger();
  private final Passing passing;
  private final Planner planner;
  private final EmptyCluster emptyCluster;
  private final boolean hasFitTest;
  private final Map<List<Object>, Line> lines = new LinkedHashMap<>();

  /** The lines that have a new waiter, or that could use room which has been freed. */
  private final Set<Line> changed = new LinkedHashSet<>();

  private final Map<List<Object>, Boolean> canEverFit = new HashMap<>();
  private long submitted;

  public ClassicScheduler(Passing passing, List<Node> nodes, @Nullable FitTest fitTest) {
    this.passing = passing;
    hasFitTest = fitTest != null;
    Settings packed =
        Settings.DEFAULT
            .withNodePolicy(BuiltInPolicy.PACKED)
            .withDevicePolicy(BuiltInPolicy.PACKED);
    planner = new Planner(ledger, fitTest == null ? packed : packed.withFitTest(fitTest), true);
    emptyCluster = new EmptyCluster(planner);
    nodes.forEach(ledger::putNode);
  }

  /** Adds a workload to its line, unless it could never fit and so would hold that up for ever. */
  public void submit(Workload workload, Instant now) {
    List<Object> kind = kindOf(workload);
    if (canEverFit.computeIfAbsent(kind, first -> emptyCluster.nodesFor(workload, false) != null)) {
      Demand demand = ledger.demands().open(workload);
      demand.setSeniority(Seniority.of(submitted++, now));
      Line line = lines.computeIfAbsent(lineOf(workload), absent -> new Line());
      Deque<Demand> equals = line.byKind.computeIfAbsent(kind, absent -> new ArrayDeque<>());
      equals.add(demand);
      if (equals.size() == 1) {
        line.firsts.put(demand, equals);
        changed.add(line);
      }
    }
  }

  public void release(AllocationId id, Instant now) {
    AllocationState allocation = requireNonNull(ledger.allocations().get(id));
    ledger.release(allocation, now);
    allocation.demand().close();
    changed.addAll(lines.values());
  }

  /** Starts what can start, across the lines in order of submission. */
  public List<Start> schedule(Instant now) {
    NavigableMap<Demand, Line> toTry = new TreeMap<>(BY_SUBMISSION);
    changed.forEach(line -> toTry.put(line.firsts.firstKey(), line));
    changed.clear();
    while (!toTry.isEmpty()) {
      Demand demand = toTry.firstKey();
      Line line = requireNonNull(toTry.remove(demand));
      boolean started = serve(demand, line, now);
      Demand next = started || passing != Passing.NOBODY ? line.firsts.higherKey(demand) : null;
      if (next != null) {
        toTry.put(next, line);
      }
    }
    List<Start> starts = new ArrayList<>();
    for (Step step : ledger.commit()) {
      if (step instanceof Step.Allocate start) {
        starts.add(new Start(start.allocation(), start.backfill()));
      }
    }
    ledger.transaction().drainEvents(event -> {});
    return starts;
  }

  private boolean serve(Demand demand, Line line, Instant now) {
    Preemptor waiter = new Preemptor(demand, now, Reason.MAY_NOT_PREEMPT, false, false);
    if (!planner.allocate(waiter, new Blocker())) {
      if (passing == Passing.BACKFILL
          && demand.equals(line.firsts.firstKey())
          && ledger.reservationOf(demand.workload().id()) == null) {
        planner.reserve(waiter, false);
      }
      return false;
    }
    Deque<Demand> equals = requireNonNull(line.firsts.remove(demand));
    equals.remove();
    if (!equals.isEmpty()) {
      line.firsts.put(equals.element(), equals);
    } else {
      line.byKind.remove(kindOf(demand.workload()));
    }
    if (line.firsts.isEmpty()) {
      lines.remove(lineOf(demand.workload()));
    }
    return true;
  }

  private static List<Object> lineOf(Workload workload) {
    return List.of(
        workload.constraints().nodeLabels(), List.copyOf(workload.constraints().gpuModels()));
  }

  private List<Object> kindOf(Workload workload) {
    return List.of(
        workload.replicaGroups(),
        workload.constraints(),
        workload.timeLimit(),
        hasFitTest ? planner.settings().hookKeys(workload) : List.of());
  }
}
