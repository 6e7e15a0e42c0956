package io.gpusched.core.planning;

import com.google.common.collect.Iterables;
import com.google.common.collect.Iterators;
import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimap;
import com.google.common.collect.Multimaps;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Anchor;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.NodeTable;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Shape;
import io.gpusched.core.placement.GangPlacer;
import io.gpusched.core.preemption.Need;
import io.gpusched.workload.ReplicaGroup;
import io.gpusched.workload.Workload;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Gives elastic workloads free room, a step at a time. The next step goes to a workload whose queue
 * is below its guarantee, then to the highest priority, and then to the one that has grown least.
 */
public final class Growth {
  /** What waiting work lays claim to, and growth leaves alone. */
  public interface Backlog {
    Backlog NONE =
        new Backlog() {
          @Override
          public boolean waitsFor(NodeState node) {
            return false;
          }

          @Override
          public boolean waitsForQuotaOf(List<Booking> bookings) {
            return false;
          }
        };

    boolean waitsFor(NodeState node);

    boolean waitsForQuotaOf(List<Booking> bookings);
  }

  private static final Comparator<Grower> NEXT_FIRST =
      Comparator.comparing((Grower grower) -> !grower.isOwed)
          .thenComparingLong(grower -> -(long) grower.base.workload().priority())
          .thenComparingLong(grower -> grower.surplus)
          .thenComparing(grower -> grower.base, Holding.OLDEST_FIRST)
          .thenComparingInt(grower -> grower.group.first());

  private final GangPlacer placer;
  private final Ledger ledger;
  private final Backlog backlog;
  private final Map<Shape, Boolean> hadRoom = new HashMap<>();

  /** Creates one for a single use. */
  public Growth(GangPlacer placer, Backlog backlog) {
    this.placer = placer;
    this.backlog = backlog;
    ledger = placer.ledger();
  }

  /**
   * Returns the bases for which there may be room. Under a backlog there is seldom any, and those
   * that are alike share the answer.
   */
  public Set<AllocationState> candidates(Predicate<BooleanSupplier> guard) {
    Set<AllocationState> bases = new LinkedHashSet<>();
    ledger
        .allocations()
        .elastic()
        .asMap()
        .forEach(
            (shape, alike) -> {
              if (guard.test(() -> mayHaveRoom(shape))) {
                bases.addAll(alike);
              }
            });
    return bases;
  }

  /** Returns whether a base has all of its minimum, and nothing of it is lost or on its way out. */
  public static boolean isSteady(AllocationState base) {
    return !base.isWindingDown
        && base.demand().hasQueue()
        && Iterables.all(base.allBookings(), Booking::isSound)
        && base.bookings().size() == base.demand().size()
        && base.bookings().stream().allMatch(booking -> base.workload().needs(booking.replica()))
        && base.withExtensions().stream()
            .noneMatch(part -> part.isStopping() || !part.awaitedBy().isEmpty());
  }

  /**
   * Returns where a workload's minimum is best placed: where the most of it would fit now. That
   * decides the domain and the GPU model that it can grow in.
   */
  static List<Booking> withRoomToGrow(List<Booking> minimum, Demand demand, GangPlacer placer) {
    Workload workload = demand.workload();
    NodeTable nodes = placer.ledger().nodes();
    if (!workload.isElastic()
        || demand.isAnchored()
        || (nodes.topology().levels().isEmpty()
            && demand.sameLabel() == null
            && nodes.inventory().models().size() < 2)) {
      return minimum;
    }
    int[] above =
        IntStream.range(0, workload.replicas().size())
            .filter(replica -> !workload.needs(replica))
            .toArray();
    List<Booking> best = minimum;
    for (int fits = 0, tooMany = above.length + 1, next = above.length;
        next > fits;
        next = (fits + tooMany) / 2) {
      int last = above[next - 1];
      int[] replicas =
          IntStream.range(0, workload.replicas().size())
              .filter(replica -> replica <= last || workload.needs(replica))
              .toArray();
      List<Booking> placed = placer.place(demand.part(replicas, null));
      if (placed == null) {
        tooMany = next;
      } else {
        fits = next;
        best = placed.stream().filter(booking -> workload.needs(booking.replica())).toList();
      }
    }
    return best;
  }

  /**
   * Grows those of some bases that can grow.
   *
   * @param guard runs one step for a workload, and says whether it was made
   * @return whether any has grown
   */
  public boolean run(Collection<AllocationState> bases, Predicate<BooleanSupplier> guard) {
    Queue<Grower> growers = new PriorityQueue<>(NEXT_FIRST);
    for (AllocationState base : bases) {
      for (ReplicaGroup group : base.workload().replicaGroups()) {
        Grower grower = new Grower(base, group);
        if (grower.findNextStep()
            && guard.test(() -> mayHaveRoom(base.demand().shape(group.first())))
            && isSteady(base)) {
          base.extensions().forEach(grower::count);
          grower.isOwed = isBelowGuarantee(base.demand().leaf());
          growers.add(grower);
        }
      }
    }
    ListMultimap<AllocationState, AllocationState> added = LinkedListMultimap.create();
    try {
      for (Grower next = growers.poll(); next != null; next = growers.poll()) {
        Grower grower = next;
        if (grower.isOwed && !isBelowGuarantee(grower.base.demand().leaf())) {
          grower.isOwed = false;
          growers.add(grower);
        } else if (guard.test(() -> grower.grow(added)) && grower.findNextStep()) {
          growers.add(grower);
        }
      }
    } finally {
      Multimaps.asMap(added).values().forEach(ledger.actions()::grown);
    }
    return !added.isEmpty();
  }

  private boolean mayHaveRoom(Shape shape) {
    return hadRoom.computeIfAbsent(
        shape,
        absent ->
            Iterators.any(
                ledger.nodes().cluster().levelsHolding(shape.room(), Need.NO_VICTIMS, false),
                level -> Fit.hasRoom(level.node(), shape) && !backlog.waitsFor(level.node())));
  }

  private static boolean isBelowGuarantee(QueueState leaf) {
    for (QueueState queue = leaf; queue != null; queue = queue.parent()) {
      if (queue.guarantee()[ResourceIds.GPU] > 0) {
        return queue.active().get(ResourceIds.GPU) < queue.guarantee()[ResourceIds.GPU];
      }
    }
    return false;
  }

  /** One group of one workload. */
  private final class Grower {
    final AllocationState base;
    final ReplicaGroup group;
    boolean isOwed;

    /** The GPUs that the group has above its minimum, with one more thousandth for each step. */
    long surplus;

    private int nextStep;
    private @Nullable Anchor anchor;

    Grower(AllocationState base, ReplicaGroup group) {
      this.base = base;
      this.group = group;
      nextStep = group.first() + group.min();
    }

    boolean findNextStep() {
      while (base.hasStep(nextStep) && nextStep < group.first() + group.count()) {
        nextStep += group.step();
      }
      return nextStep < group.first() + group.count();
    }

    void count(AllocationState extension) {
      int replica = extension.bookings().get(0).replica();
      if (replica >= group.first() && replica < group.first() + group.count()) {
        surplus += extension.charge()[ResourceIds.GPU] + 1;
      }
    }

    boolean grow(Multimap<AllocationState, AllocationState> added) {
      anchor = anchor == null ? Anchor.of(base) : anchor;
      int[] step = IntStream.range(nextStep, nextStep + group.step()).toArray();
      List<Booking> placed =
          placer.place(base.demand().part(step, anchor).keptTo(node -> !backlog.waitsFor(node)));
      if (placed == null || backlog.waitsForQuotaOf(placed)) {
        return false;
      }
      AllocationState extension = ledger.actions().extend(base, placed);
      added.put(base, extension);
      count(extension);
      anchor = anchor.alsoNear(placed);
      return true;
    }
  }
}
