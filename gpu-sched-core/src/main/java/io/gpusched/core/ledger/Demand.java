package io.gpusched.core.ledger;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import io.gpusched.request.GpuClaim;
import io.gpusched.workload.ReplicaGroup;
import io.gpusched.workload.Workload;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A workload in the form that one ledger reads: a shape for each group of replicas, and its leaf
 * queue. Whoever asked the ledger for it closes it when the workload has left.
 */
public final class Demand implements AutoCloseable {
  /** All the replicas that have one shape. */
  public record Group(Shape shape, int count) {}

  private static final Comparator<Group> HARDEST_FIRST =
      Comparator.comparingLong((Group group) -> -group.shape.amount(ResourceIds.GPU))
          .thenComparingLong(group -> -group.shape.amount(ResourceIds.CPU))
          .thenComparingLong(group -> -group.shape.amount(ResourceIds.MEMORY));

  private final Workload workload;
  private final Demands source;
  private final Shape[] shapes;
  private final int size;
  private final long[] leastCharge;
  private final boolean chargeVaries;
  final QueueTable.Path path;

  Demand(Workload workload, Shape[] shapes, QueueTable.Path path, Demands source) {
    this.workload = workload;
    this.shapes = shapes;
    this.path = path;
    this.source = source;
    size = workload.replicas().size();
    boolean varies = false;
    for (Shape shape : shapes) {
      varies |= shape.chargeVaries();
    }
    chargeVaries = varies;
    if (size == 1) {
      leastCharge = shapes[0].leastCharge;
    } else {
      Tally total = new Tally();
      for (int group = 0; group < shapes.length; group++) {
        total.add(shapes[group].leastCharge, workload.replicaGroups().get(group).count());
      }
      leastCharge = total.vector();
    }
  }

  public Workload workload() {
    return workload;
  }

  /** Returns the number of replicas. */
  public int size() {
    return size;
  }

  public boolean isUniform() {
    return shapes.length == 1;
  }

  public Shape shape(int replica) {
    List<ReplicaGroup> groups = workload.replicaGroups();
    int low = 0;
    for (int high = shapes.length - 1; low < high; ) {
      int middle = (low + high + 1) / 2;
      if (groups.get(middle).first() <= replica) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return shapes[low];
  }

  /** Returns the replicas by shape, the hardest to place first. */
  public List<Group> groups() {
    if (isUniform()) {
      return List.of(new Group(shapes[0], size));
    }
    Multiset<Shape> counts = LinkedHashMultiset.create();
    for (int group = 0; group < shapes.length; group++) {
      counts.add(shapes[group], workload.replicaGroups().get(group).count());
    }
    return counts.elementSet().stream()
        .map(shape -> new Group(shape, counts.count(shape)))
        .sorted(HARDEST_FIRST)
        .toList();
  }

  /** Returns the replica numbers in the order of {@link #groups}. */
  public int[] hardestFirst() {
    int[] replicas = new int[size];
    if (isUniform()) {
      Arrays.setAll(replicas, replica -> replica);
      return replicas;
    }
    Map<Shape, Integer> next = new HashMap<>();
    int start = 0;
    for (Group group : groups()) {
      next.put(group.shape, start);
      start += group.count;
    }
    for (int replica = 0; replica < size; replica++) {
      replicas[next.merge(shape(replica), 1, Integer::sum) - 1] = replica;
    }
    return replicas;
  }

  /** Returns the room that every one of its replicas needs at the least. */
  public Room leastRoom() {
    Room least = shapes[0].room();
    for (Shape shape : shapes) {
      least = least.min(shape.room());
    }
    return least;
  }

  /** Returns the least that any placement charges a queue. Callers must not change it. */
  public long[] leastCharge() {
    return leastCharge;
  }

  /** Returns a charge that no placement passes. Callers must not change it. */
  public long[] mostCharge() {
    if (!chargeVaries) {
      return leastCharge;
    }
    long[] most = leastCharge.clone();
    most[ResourceIds.GPU] = 1000 * devicesClaimed();
    return most;
  }

  /** Returns whether its charge depends on its devices, as that of a slice of memory does. */
  public boolean chargeVaries() {
    return chargeVaries;
  }

  /**
   * Returns this for a search that may use only devices on which each slice is charged no more than
   * its even part of an amount of GPU. Any placement of it then keeps within that amount. The
   * result is not to be closed.
   */
  public Demand chargedAtMost(long gpuMillis) {
    Shape[] narrowed = new Shape[shapes.length];
    Arrays.setAll(narrowed, group -> shapes[group].chargedAtMost(gpuMillis / devicesClaimed()));
    return new Demand(workload, narrowed, path, source);
  }

  /** Returns the leaf that it is charged to under the present tree. */
  public QueueState leaf() {
    return path.leaf;
  }

  /** Returns whether the present tree takes new work in its queue. */
  public boolean hasQueue() {
    return leaf().open && leaf().path().equals(workload.queue());
  }

  /** Returns how many replicas of its anti-affinity group one node may hold. */
  public int maxPerNode() {
    return workload.constraints().maxPerNode().orElse(Integer.MAX_VALUE);
  }

  public String antiAffinityGroup() {
    return workload.constraints().group().orElse(workload.id());
  }

  @Override
  public void close() {
    source.close(this);
  }

  private long devicesClaimed() {
    long devices = 0;
    for (ReplicaGroup group : workload.replicaGroups()) {
      for (GpuClaim claim : group.request().claims()) {
        devices += (long) group.count() * claim.count();
      }
    }
    return devices;
  }
}
