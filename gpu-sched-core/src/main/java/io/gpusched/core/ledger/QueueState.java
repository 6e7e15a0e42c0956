package io.gpusched.core.ledger;

import static java.util.Objects.requireNonNull;

import io.gpusched.queue.QueueSpec;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A queue and what is charged to it, including the queues below. */
public final class QueueState extends Scope {
  private static final long[] NOTHING = {};

  private final String path;
  private final @Nullable QueueState parent;
  private final int depth;
  private final QueueSpec spec;
  private final long[] guarantee;
  private final boolean guaranteed;
  private final boolean guaranteesGpus;
  private final boolean mayReclaim;
  private final boolean hasGuaranteeByDevice;
  private final Duration preemptionDelay;
  private final Duration minRuntime;
  private final boolean allowsProvisional;
  private final GpuAccounts gpuAccounts;

  private @Nullable Quota quota;

  /** Whether new work may be submitted here. */
  final boolean open;

  final NonPreemptibleUse nonPreemptible;

  /** The users with live work, if this is a leaf or has a max for each. */
  final Map<String, UserState> users = new HashMap<>(2);

  private @Nullable List<Integer> modelsOwedToOthers;

  int holdings;
  int holdingsWithoutGpus;

  /** Whether the index of room takes it to be past its guarantee. */
  boolean knownToBorrow;

  QueueState(
      String path, @Nullable QueueState parent, QueueSpec spec, boolean open, QueueTable table) {
    super(spec.max(), table.ids);
    this.path = path;
    this.parent = parent;
    this.spec = spec;
    this.open = open;
    depth = parent == null ? 0 : parent.depth + 1;
    gpuAccounts = table.gpuAccounts();
    guarantee = table.ids.vector(spec.guaranteed());
    guaranteed = !spec.guaranteed().isEmpty();
    boolean byDevice = false;
    for (int id = 0; id < guarantee.length; id++) {
      byDevice |= guarantee[id] > 0 && gpuAccounts.contains(id);
    }
    guaranteesGpus = byDevice || guarantee[ResourceIds.GPU] > 0;
    hasGuaranteeByDevice = byDevice || (parent != null && parent.hasGuaranteeByDevice);
    mayReclaim = guaranteed || (parent != null && (parent.mayReclaim || parent.sharesFairly()));
    preemptionDelay =
        spec.preemptionDelay().orElse(parent == null ? Duration.ZERO : parent.preemptionDelay);
    minRuntime = spec.minRuntime().orElse(parent == null ? Duration.ZERO : parent.minRuntime);
    allowsProvisional = spec.provisional().orElse(parent == null || parent.allowsProvisional);
    nonPreemptible = new NonPreemptibleUse(this, table.ids, table::capacity);
  }

  public String path() {
    return path;
  }

  public @Nullable QueueState parent() {
    return parent;
  }

  public QueueSpec spec() {
    return spec;
  }

  public Duration preemptionDelay() {
    return preemptionDelay;
  }

  public Duration minRuntime() {
    return minRuntime;
  }

  /** Returns whether its work may start provisionally, and its reservations let such work in. */
  public boolean allowsProvisional() {
    return allowsProvisional;
  }

  public NonPreemptibleUse nonPreemptible() {
    return nonPreemptible;
  }

  public GpuAccounts gpuAccounts() {
    return gpuAccounts;
  }

  public boolean hasGuarantee() {
    return guaranteed;
  }

  /** Returns whether it is guaranteed GPUs in any way: in total, by model or by memory. */
  public boolean guaranteesGpus() {
    return guaranteesGpus;
  }

  /** Returns whether its children may preempt each other for their fair share. */
  public boolean sharesFairly() {
    return spec.reclaim() == QueueSpec.Reclaim.FAIR_SHARE;
  }

  /** Returns whether a guarantee or a fair share, here or above, could let its work reclaim. */
  public boolean mayReclaim() {
    return mayReclaim;
  }

  /** Returns the guarantee by resource id. Callers must not change it. */
  public long[] guarantee() {
    return guarantee;
  }

  /** Returns how far its settled usage of a resource is past its guarantee. It may be below 0. */
  public long borrowed(int id) {
    return settled().get(id) - Tally.get(guarantee, id);
  }

  /**
   * Returns how much of its guarantee it uses, up to 1. A guarantee of GPUs is judged by those
   * alone.
   */
  public double satisfaction() {
    return satisfaction(NOTHING);
  }

  /** Returns the same with more charged to it. */
  public double satisfaction(long[] more) {
    double most = 0;
    for (int id = 0; id < guarantee.length; id++) {
      if (guarantee[id] > 0 && (!guaranteesGpus || gpuAccounts.countsGpus(id))) {
        most =
            Math.max(
                most, (double) (settled().get(id) + Tally.get(more, id)) / (double) guarantee[id]);
      }
    }
    return Math.min(1, most);
  }

  /** Returns the accounts with a max that all work in it is charged to, whoever its user is. */
  public Quota quota() {
    if (quota == null) {
      quota =
          new Quota(
              Stream.iterate(this, Objects::nonNull, QueueState::parent)
                  .map(Scope.class::cast)
                  .toList(),
              List.of());
    }
    return quota;
  }

  /** Returns whether {@code other} is this queue or lies below it. */
  public boolean contains(QueueState other) {
    QueueState queue = other;
    while (queue.depth > depth) {
      queue = requireNonNull(queue.parent);
    }
    return equals(queue);
  }

  @Override
  public QueueState queue() {
    return this;
  }

  @Override
  public boolean includes(Demand demand) {
    return contains(demand.leaf());
  }

  /** Returns whether it has passed its guarantee since the last search for room to reclaim. */
  public boolean hasBegunToBorrow() {
    return !knownToBorrow && borrows();
  }

  /** Returns whether all that is charged to this leaf itself uses GPUs. */
  public boolean hasOnlyGpuWork() {
    return holdingsWithoutGpus == 0;
  }

  /** Returns whether it is past its guarantee in any resource. */
  public boolean borrows() {
    for (int id = 0; guaranteed && id < guarantee.length; id++) {
      if (guarantee[id] > 0 && borrowed(id) > 0) {
        return true;
      }
    }
    return false;
  }

  /** Returns the ids of the GPU models that queues off its own path are guaranteed. */
  List<Integer> modelsOwedToOthers() {
    if (modelsOwedToOthers == null) {
      modelsOwedToOthers =
          nonPreemptible.owedToOthers().stream()
              .map(Account::resource)
              .filter(gpuAccounts::isModel)
              .toList();
    }
    return modelsOwedToOthers;
  }

  /** Returns whether it or a queue above is guaranteed a GPU model or GPU memory. */
  boolean hasGuaranteeByDevice() {
    return hasGuaranteeByDevice;
  }
}
