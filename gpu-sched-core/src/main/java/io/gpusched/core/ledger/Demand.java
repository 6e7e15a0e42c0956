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
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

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
  private final Payer payer;
  private final @Nullable Demand original;
  private long[] leastCharge;
  private long[] mostCharge;
  private Seniority seniority = Seniority.NONE;
  private @Nullable String insistedLevel;

  Demand(
      Workload workload, Shape[] shapes, Payer payer, Demands source, @Nullable Demand original) {
    this.workload = workload;
    this.shapes = shapes;
    this.payer = payer;
    this.source = source;
    this.original = original;
    size = workload.replicas().size();
    if (size == 1) {
      leastCharge = shapes[0].leastCharge;
    } else {
      Tally total = new Tally();
      for (int group = 0; group < shapes.length; group++) {
        total.add(shapes[group].leastCharge, workload.replicaGroups().get(group).count());
      }
      leastCharge = total.vector();
    }
    mostCharge = leastCharge;
    for (Shape shape : shapes) {
      if (shape.chargeVaries()) {
        mostCharge = leastCharge.clone();
        mostCharge[ResourceIds.GPU] = 1000 * devicesClaimed();
        break;
      }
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
    return mostCharge;
  }

  /** Returns whether its charge depends on its devices, as that of a slice of memory does. */
  public boolean chargeVaries() {
    return !Arrays.equals(leastCharge, mostCharge);
  }

  /**
   * Returns a variant that may use only devices on which each claim is charged no more than its
   * even part of what the quota has left. Any placement of it on one model then keeps within that.
   */
  public Demand withinQuota() {
    GpuAccounts accounts = leaf().gpuAccounts();
    long millis =
        quota()
            .headroom(
                id ->
                    accounts.countsGpus(id)
                        && !accounts.isMemory(id)
                        && Tally.get(leastCharge, id) > 0);
    long bytes = quota().headroom(accounts::isMemory);
    long devices = devicesClaimed();
    return narrowed(
        shape ->
            shape.chargedAtMost(
                shape.chargeVaries() ? Math.min(1000, millis / devices) : 1000,
                bytes == Long.MAX_VALUE ? bytes : bytes / devices));
  }

  /**
   * Returns a variant whose replicas fit fewer devices. It lasts for one search, and is not closed.
   */
  Demand narrowed(UnaryOperator<Shape> narrow) {
    Shape[] narrowed = new Shape[shapes.length];
    Arrays.setAll(narrowed, group -> narrow.apply(shapes[group]));
    Demand variant = new Demand(workload, narrowed, payer, source, original());
    if (quotaDependsOnDevices()) {
      GpuAccounts accounts = leaf().gpuAccounts();
      long[] least = accounts.widen(variant.leastCharge);
      long[] most = accounts.widen(variant.mostCharge);
      variant.groups().forEach(group -> accounts.addBounds(group, least, most));
      Arrays.setAll(most, id -> Math.max(most[id], least[id]));
      variant.leastCharge = least;
      variant.mostCharge = most;
    }
    return variant;
  }

  boolean isVariant() {
    return original != null;
  }

  /** Returns the demand that this is a variant of, or this one. */
  Demand original() {
    return original == null ? this : original;
  }

  /** Returns whether a max or a guarantee that applies to it is of a GPU model or of GPU memory. */
  boolean quotaDependsOnDevices() {
    return quota().dependsOnDevices()
        || leaf().hasGuaranteeByDevice()
        || !leaf().modelsOwedToOthers().isEmpty();
  }

  /** Returns whether it may take GPUs of a model that other queues are guaranteed. */
  public boolean mayTakeOthersModels() {
    return leaf().modelsOwedToOthers().stream().anyMatch(id -> Tally.get(mostCharge, id) > 0);
  }

  /**
   * Returns how many of its queues are guaranteed the GPUs that it would take, whichever it gets.
   */
  public int guaranteesThatCover() {
    int count = 0;
    for (QueueState queue = leaf(); queue != null; queue = queue.parent()) {
      boolean named = false;
      boolean within = true;
      for (int id = 0; id < mostCharge.length; id++) {
        if (queue.gpuAccounts().countsGpus(id) && Tally.get(queue.guarantee(), id) > 0) {
          named |= leastCharge[id] > 0;
          within &= mostCharge[id] == 0 || mostCharge[id] <= -queue.borrowed(id);
        }
      }
      count += named && within ? 1 : 0;
    }
    return count;
  }

  /** Returns the label of which all its replicas must now be in one domain, or null. */
  public @Nullable String sameLabel() {
    String level = insistedLevel();
    return level != null ? level : workload.constraints().sameLabel().orElse(null);
  }

  public @Nullable String insistedLevel() {
    return original().insistedLevel;
  }

  /** Makes it require a level that is narrower than any its workload does, or none if null. */
  public void insistOn(@Nullable String level) {
    original().insistedLevel = level;
  }

  public Seniority seniority() {
    return original().seniority;
  }

  public void setSeniority(Seniority seniority) {
    this.seniority = seniority;
  }

  /** Returns whether it has a higher priority than another, or the same and came earlier. */
  public boolean isAheadOf(Demand other) {
    int priority = workload.priority();
    return priority != other.workload.priority()
        ? priority > other.workload.priority()
        : seniority().serial() < other.seniority().serial();
  }

  /** Returns the leaf that it is charged to under the present tree. */
  public QueueState leaf() {
    return payer.path.leaf;
  }

  /** Returns its user in that leaf. */
  public UserState user() {
    return (UserState) payer.scopes.get(0);
  }

  /** Returns all that it is charged to. Callers must not change the list. */
  public List<Scope> scopes() {
    return payer.scopes(workload.isPreemptible());
  }

  public Quota quota() {
    return payer.quota(workload.isPreemptible());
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
    source.close(this, payer);
  }

  long devicesClaimed() {
    long devices = 0;
    for (ReplicaGroup group : workload.replicaGroups()) {
      for (GpuClaim claim : group.request().claims()) {
        devices += (long) group.count() * claim.count();
      }
    }
    return devices;
  }
}
