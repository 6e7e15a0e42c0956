package io.gpusched.core.ledger;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import io.gpusched.request.GpuClaim;
import io.gpusched.workload.Workload;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A workload in the form that one ledger reads: a shape for each group of replicas, and its leaf
 * queue. Whoever asked the ledger for it closes it when the workload has left.
 *
 * <p>It is for the replicas that must start together, which of an elastic workload is the minimum.
 * A {@link #part} is for others.
 */
public final class Demand implements AutoCloseable {
  /** All the replicas that have one shape. */
  public record Group(Shape shape, int count) {}

  private static final Comparator<Group> HARDEST_FIRST =
      Comparator.comparingLong((Group group) -> -group.shape.amount(ResourceIds.GPU))
          .thenComparingLong(group -> -group.shape.amount(ResourceIds.CPU))
          .thenComparingLong(group -> -group.shape.amount(ResourceIds.MEMORY));

  private Workload workload;
  private final Demands source;
  private final Shape[] shapes;

  /** The numbers of its replicas, ascending, or null if it is for all of the workload's. */
  private final int @Nullable [] replicas;

  /** How many replicas of each group it is for. */
  private final int[] counts;

  private final int size;
  private final Payer payer;
  private final @Nullable Demand original;
  private long[] leastCharge;
  private long[] mostCharge;
  private Seniority seniority = Seniority.NONE;
  private @Nullable String insistedLevel;
  private @Nullable String keptLevel;
  private @Nullable Anchor anchor;
  private Predicate<NodeState> allowed = node -> true;
  private boolean variant;

  Demand(Workload workload, Shape[] shapes, Payer payer, Demands source) {
    this(workload, shapes, workload.isElastic() ? minimumOf(workload) : null, payer, source, null);
  }

  private Demand(
      Workload workload,
      Shape[] shapes,
      int @Nullable [] replicas,
      Payer payer,
      Demands source,
      @Nullable Demand original) {
    this.workload = workload;
    this.shapes = shapes;
    this.replicas = replicas;
    this.payer = payer;
    this.source = source;
    this.original = original;
    counts = new int[shapes.length];
    if (replicas == null) {
      for (int group = 0; group < counts.length; group++) {
        counts[group] = workload.replicaGroups().get(group).count();
      }
    } else {
      Arrays.stream(replicas).forEach(replica -> counts[workload.groupIndexOf(replica)]++);
    }
    size = replicas == null ? workload.replicas().size() : replicas.length;
    if (size == 1) {
      leastCharge = shape(replica(0)).leastCharge;
    } else {
      Tally total = new Tally();
      for (int group = 0; group < shapes.length; group++) {
        total.add(shapes[group].leastCharge, counts[group]);
      }
      leastCharge = total.vector();
    }
    mostCharge = leastCharge;
    for (int group = 0; group < shapes.length; group++) {
      if (counts[group] > 0 && shapes[group].chargeVaries()) {
        mostCharge = leastCharge.clone();
        mostCharge[ResourceIds.GPU] = 1000 * devicesClaimed();
        break;
      }
    }
  }

  private static int[] minimumOf(Workload workload) {
    return workload.replicaGroups().stream()
        .flatMapToInt(group -> IntStream.range(group.first(), group.first() + group.min()))
        .toArray();
  }

  /**
   * Returns a demand for other replicas of the same workload, given ascending. It is not closed,
   * and what it gets is booked to this one.
   *
   * @param anchor ties them to replicas that run already, if there are any
   */
  public Demand part(int[] others, @Nullable Anchor anchor) {
    Demand part = new Demand(workload, original().shapes, others, payer, source, original());
    if (anchor != null) {
      part = part.narrowed(anchor::onItsModel);
      part.anchor = anchor;
      part.variant = false;
    }
    return part;
  }

  /**
   * Returns a variant that keeps to the domains, of one level, that its running replicas are in.
   */
  public Demand besideItsGang(String level) {
    return keptTo(allowed.and(requireNonNull(anchor).near(level)));
  }

  /** Returns this kept to some nodes, in place of any that this one keeps to. */
  public Demand keptTo(Predicate<NodeState> nodes) {
    Demand kept = narrowed(shape -> shape);
    kept.allowed = nodes;
    kept.variant = variant;
    return kept;
  }

  /** Returns this kept to one domain of a level. */
  public Demand inOneDomainOf(String level) {
    Demand kept = keptTo(allowed);
    kept.keptLevel = level;
    return kept;
  }

  /** Returns what ties it to replicas that run, or null. */
  public @Nullable Anchor anchor() {
    return anchor;
  }

  /** Brings a part into line with the running workload that it is tied to. */
  public void renewAnchor() {
    anchor = Anchor.of(requireNonNull(anchor).base());
    workload = original().workload;
  }

  /** Returns whether it adds to a workload that runs. */
  public boolean isAnchored() {
    return anchor != null;
  }

  public boolean mayUse(NodeState node) {
    return (anchor == null || anchor.allows(node)) && allowed.test(node);
  }

  public Workload workload() {
    return workload;
  }

  /** Takes in a workload that differs only in its time limit. */
  void setWorkload(Workload edited) {
    workload = edited;
  }

  /** Returns the number of replicas. */
  public int size() {
    return size;
  }

  /** Returns the number of one of its replicas, counting those from 0. */
  public int replica(int index) {
    return replicas == null ? index : replicas[index];
  }

  public boolean isUniform() {
    return shapes.length == 1 || counts[workload.groupIndexOf(replica(0))] == size;
  }

  public Shape shape(int replica) {
    return shapes[shapes.length == 1 ? 0 : workload.groupIndexOf(replica)];
  }

  /** Returns the shape of its first replica, and so of all if it is uniform. */
  public Shape firstShape() {
    return shape(replica(0));
  }

  /** Returns the replicas by shape, the hardest to place first. */
  public List<Group> groups() {
    if (isUniform()) {
      return List.of(new Group(firstShape(), size));
    }
    Multiset<Shape> byShape = LinkedHashMultiset.create();
    for (int group = 0; group < shapes.length; group++) {
      byShape.add(shapes[group], counts[group]);
    }
    return byShape.elementSet().stream()
        .map(shape -> new Group(shape, byShape.count(shape)))
        .sorted(HARDEST_FIRST)
        .toList();
  }

  /** Returns the replica numbers in the order of {@link #groups}. */
  public int[] hardestFirst() {
    int[] ordered = new int[size];
    if (isUniform()) {
      Arrays.setAll(ordered, this::replica);
      return ordered;
    }
    Map<Shape, Integer> next = new HashMap<>();
    int start = 0;
    for (Group group : groups()) {
      next.put(group.shape, start);
      start += group.count;
    }
    for (int index = 0; index < size; index++) {
      ordered[next.merge(shape(replica(index)), 1, Integer::sum) - 1] = replica(index);
    }
    return ordered;
  }

  /** Returns the room that every one of its replicas needs at the least. */
  public Room leastRoom() {
    Room least = firstShape().room();
    for (int group = 0; group < shapes.length; group++) {
      least = counts[group] == 0 ? least : least.min(shapes[group].room());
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
    Demand result = new Demand(workload, narrowed, replicas, payer, source, original());
    result.anchor = anchor;
    result.allowed = allowed;
    result.keptLevel = keptLevel;

    result.variant = true;
    if (quotaDependsOnDevices()) {
      GpuAccounts accounts = leaf().gpuAccounts();
      long[] least = accounts.widen(result.leastCharge);
      long[] most = accounts.widen(result.mostCharge);
      result.groups().forEach(group -> accounts.addBounds(group, least, most));
      Arrays.setAll(most, id -> Math.max(most[id], least[id]));
      result.leastCharge = least;
      result.mostCharge = most;
    }
    return result;
  }

  boolean isVariant() {
    return variant;
  }

  /** Returns the demand that this is a variant or a part of, or this one. */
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
    String level = keptLevel != null ? keptLevel : insistedLevel();
    return level != null ? level : workload.constraints().sameLabel().orElse(null);
  }

  public @Nullable String insistedLevel() {
    return anchor != null ? null : original().insistedLevel;
  }

  /** Makes it require a level that is narrower than any its workload does, or none if null. */
  public void insistOn(@Nullable String level) {
    original().insistedLevel = level;
  }

  public Seniority seniority() {
    return original().seniority;
  }

  public void setSeniority(Seniority seniority) {
    original().seniority = seniority;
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
    for (int group = 0; group < shapes.length; group++) {
      for (GpuClaim claim : shapes[group].request().claims()) {
        devices += (long) counts[group] * claim.count();
      }
    }
    return devices;
  }
}
