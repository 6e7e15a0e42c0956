package io.gpusched.core.ledger;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Strings;
import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.GpuUsage;
import io.gpusched.cluster.Node;
import io.gpusched.request.GpuClaim;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A node and what is free on it.
 *
 * <p>Everything countable lies in one vector: the host resources by id, then three parts for each
 * device, namely its compute in millionths, its memory in bytes and its slots. A whole grant takes
 * all of the three, and an exclusive-process device has one slot. So every rule of sharing comes
 * down to comparing numbers, and an amount below zero is simply a node that is over capacity.
 */
public final class NodeState {
  public static final int SHARE = 0;
  public static final int MEMORY = 1;
  public static final int SLOTS = 2;
  static final int PARTS = 3;

  private final int slot;
  private final NodeTable table;
  private final List<Booking> bookings = new ArrayList<>();

  private Node node;
  private boolean present;
  private long order;
  private Gpu[] gpus = {};
  private boolean[] open = {};
  private boolean[] usedOutside = {};
  private boolean spansNumaNodes;
  private int resourceCount;
  private long[] capacity = {};
  private long[] free = {};

  /** The free room that is kept for reservations, already taken out of {@link #free}. */
  private long @Nullable [] kept;

  private int reserved;
  private int unplaced;
  private int limitedByGroup;
  private @Nullable List<RoomLevel> levels;

  @Nullable NodeKind kind;

  /** The domains that it is in. */
  List<Domain> domains = List.of();

  /** Creates the stand-in for a node that is not known, or no longer is. */
  NodeState(String name, int slot, NodeTable table) {
    this.slot = slot;
    this.table = table;
    node = Node.builder(name).build();
  }

  /** Sets what the node has. It must hold no bookings, since their offsets would no longer fit. */
  void define(Node definition, long[] resources, boolean isPresent, long newOrder) {
    node = definition;
    present = isPresent;
    order = newOrder;
    gpus = definition.gpus().toArray(new Gpu[0]);
    spansNumaNodes =
        Arrays.stream(gpus).anyMatch(gpu -> !gpu.numaNode().equals(gpus[0].numaNode()));
    open = new boolean[gpus.length];
    usedOutside = new boolean[gpus.length];
    resourceCount = resources.length;
    capacity = Arrays.copyOf(resources, resourceCount + PARTS * gpus.length);
    for (int device = 0; device < gpus.length; device++) {
      Gpu gpu = gpus[device];
      boolean exclusive = gpu.computeMode() == ComputeMode.EXCLUSIVE_PROCESS;
      usedOutside[device] = gpu.isUsedOutside();
      open[device] =
          gpu.isHealthy()
              && gpu.computeMode() != ComputeMode.PROHIBITED
              && !(exclusive && gpu.isUsedOutside());
      capacity[offset(device, SHARE)] = GpuClaim.WHOLE_MICROS;
      capacity[offset(device, MEMORY)] = gpu.memoryBytes().orElse(0) - gpu.outsideMemoryBytes();
      capacity[offset(device, SLOTS)] = exclusive ? 1 : gpu.slots().orElse(Gpu.MAX_SLOTS);
    }
    free = capacity.clone();
    table.changed(this);
  }

  void relabel(Node definition) {
    node = definition;
    table.changed(this);
  }

  public Node node() {
    return node;
  }

  /** Returns what it has in common with the nodes that are built alike. */
  public NodeKind kind() {
    return kind == null ? new NodeKind(node, Arrays.copyOf(capacity, resourceCount)) : kind;
  }

  /** Returns the name of its domain of a level or another label, or null if it has none. */
  public @Nullable String domainName(String label) {
    return table.topology().domainOf(node, label).orElse(null);
  }

  /** Returns the name of its domain of the narrowest level, which is empty if there are none. */
  String narrowestDomain() {
    List<String> levels = table.topology().levels();
    return levels.isEmpty() ? "" : Strings.nullToEmpty(domainName(levels.get(levels.size() - 1)));
  }

  public String name() {
    return node.name();
  }

  /** Returns a small number for indexing arrays. It is reused once the node is gone. */
  public int slot() {
    return slot;
  }

  /** Returns its place in the order of insertion, which breaks ties. */
  public long order() {
    return order;
  }

  public boolean isPresent() {
    return present;
  }

  /** Returns whether the node is known and not cordoned. */
  public boolean takesWork() {
    return present && !node.isCordoned();
  }

  public long capacity(int resourceId) {
    return resourceId < resourceCount ? capacity[resourceId] : 0;
  }

  public long capacity(int device, int part) {
    return capacity[offset(device, part)];
  }

  /** Returns the free amount of a host resource. */
  public long free(int resourceId) {
    return resourceId < resourceCount ? free[resourceId] : 0;
  }

  /** Returns the free {@link #SHARE}, {@link #MEMORY} or {@link #SLOTS} of a device. */
  public long free(int device, int part) {
    return free[offset(device, part)];
  }

  /** Returns the free host resources by id. */
  public long[] freeResources() {
    return Arrays.copyOf(free, resourceCount);
  }

  /** Returns the number of devices. They are numbered from 0 in the order of their indexes. */
  public int deviceCount() {
    return gpus.length;
  }

  public Gpu gpu(int device) {
    return gpus[device];
  }

  boolean spansNumaNodes() {
    return spansNumaNodes;
  }

  /** Returns whether the device works, admits a process and has a free slot. */
  public boolean isOpen(int device) {
    return unplaced == 0 && isOpen(device, free);
  }

  boolean isOpen(int device, long[] left) {
    return open[device] && left[offset(device, SLOTS)] > 0;
  }

  /** Returns whether the device can be granted whole. */
  public boolean isUnused(int device) {
    return unplaced == 0 && isUnused(device, free);
  }

  boolean isUnused(int device, long[] left) {
    return isOpen(device, left)
        && left[offset(device, SLOTS)] >= capacity(device, SLOTS)
        && !usedOutside[device];
  }

  /** Returns whether more is booked on it than it has. Reservations do not count. */
  public boolean isOvercommitted() {
    long[] left = capacity.clone();
    for (Booking booking : bookings) {
      if (booking.owner() instanceof AllocationState) {
        booking.addLoadTo(left, -1);
      }
    }
    return Arrays.stream(left).anyMatch(amount -> amount < 0)
        || bookings.stream().anyMatch(Booking::lacksADevice);
  }

  /** Returns the room that is free now. */
  public Room room() {
    return Room.on(this, free, unplaced == 0);
  }

  /** Returns the room that it would have with some holdings gone, and no trial's changes. */
  public Room roomWithout(Predicate<Holding> gone) {
    long[] left = capacity.clone();
    boolean takesGpuWork = true;
    List<Booking> reserving = null;
    boolean anyReservation = false;
    for (Booking booking : bookings) {
      Holding owner = booking.owner();
      if (owner == null || gone.test(owner)) {
        continue;
      }
      if (owner.concernsReservations()) {
        reserving = reserving == null ? new ArrayList<>() : reserving;
        reserving.add(booking);
      }
      if (owner instanceof ReservationState) {
        anyReservation = true;
      } else {
        booking.addLoadTo(left, -1);
        takesGpuWork &= !booking.isUnplaced();
      }
    }
    if (anyReservation) {
      add(left, ReservedCapacity.of(requireNonNull(reserving), left.length), -1);
    }
    return Room.on(this, left, takesGpuWork);
  }

  /**
   * Returns the room that it would have with all holdings below a tier gone, and borrowers if
   * asked.
   */
  public Room roomBelow(long tier, boolean reclaiming) {
    List<RoomLevel> all = levels();
    int level = all.size() - 1;
    while (level > 0 && all.get(level).tier() >= tier) {
      level--;
    }
    return all.get(level).room(reclaiming);
  }

  public List<RoomLevel> levels() {
    if (levels == null) {
      levels = RoomLevel.of(this, table.anyMayReclaim);
    }
    return levels;
  }

  /** Records a change that is no mere trial, which the indexes of its domains must take in. */
  void holdingsChanged() {
    levels = null;
    for (int i = 0; i < domains.size(); i++) {
      domains.get(i).changed(this);
    }
  }

  /** Returns how much of one part of a device a claim takes. */
  public long need(int device, GpuClaim claim, int part) {
    boolean whole = claim.takesAllOf(gpus[device]);
    return switch (part) {
      case SHARE -> whole ? GpuClaim.WHOLE_MICROS : claim.shareMicros();
      case MEMORY -> claim.memoryBytesOn(gpus[device]);
      default -> whole ? capacity(device, SLOTS) : 1;
    };
  }

  /** Returns all bookings, lifted ones too, in no fixed order. Callers must not change the list. */
  public List<Booking> bookings() {
    return bookings;
  }

  /** Takes room on one of the node's devices for use that no booking stands for. */
  public void occupy(GpuUsage usage) {
    int device = deviceWithId(usage.gpu().id());
    free[offset(device, SHARE)] -= 1000 * usage.shareMillis();
    free[offset(device, MEMORY)] -= usage.memoryBytes();
    free[offset(device, SLOTS)] -= usage.slots();
    table.changed(this);
  }

  int deviceWithId(String id) {
    for (int device = 0; device < gpus.length; device++) {
      if (gpus[device].id().equals(id)) {
        return device;
      }
    }
    return Booking.MISSING;
  }

  int offset(int device, int part) {
    return resourceCount + PARTS * device + part;
  }

  /** Returns one more than the largest id of a host resource that it has. */
  public int resourceCount() {
    return resourceCount;
  }

  /** Returns the vector of free amounts itself. */
  long[] freeVector() {
    return free;
  }

  /** Returns how much of its devices new work could have, in millionths of a device. */
  public long freeShare() {
    long share = 0;
    for (int device = 0; takesWork() && device < deviceCount(); device++) {
      share += isOpen(device) ? Math.max(0, free(device, SHARE)) : 0;
    }
    return share;
  }

  public boolean hasReservations() {
    return reserved > 0;
  }

  /** Returns whether it has work that names no devices, so that the ledger guesses them. */
  public boolean hasGuesses() {
    return bookings.stream().anyMatch(Booking::isGuessed);
  }

  boolean hasGroupLimits() {
    return limitedByGroup > 0;
  }

  boolean hasUnplaced() {
    return unplaced > 0;
  }

  void add(Booking booking) {
    booking.position = bookings.size();
    bookings.add(booking);
    count(booking, 1);
  }

  void remove(Booking booking) {
    Booking last = bookings.remove(bookings.size() - 1);
    if (booking.position < bookings.size()) {
      bookings.set(booking.position, last);
      last.position = booking.position;
    }
    count(booking, -1);
  }

  /** Starts to count a booking against the node if {@code sign} is 1, and stops if it is -1. */
  void count(Booking booking, int sign) {
    if (booking.owner() instanceof ReservationState) {
      reserved += sign;
    } else {
      booking.addLoadTo(free, -sign);
      unplaced += booking.isUnplaced() ? sign : 0;
    }
    limitedByGroup += booking.demand().workload().constraints().maxPerNode().isPresent() ? sign : 0;
    refreshReserved();
  }

  /** Works out again what is kept for reservations. */
  void refreshReserved() {
    if (kept != null) {
      add(free, kept, 1);
      kept = null;
    }
    if (reserved > 0) {
      List<Booking> reserving = new ArrayList<>();
      for (Booking booking : bookings) {
        Holding owner = booking.owner();
        if (owner != null && !owner.isLifted() && owner.concernsReservations()) {
          reserving.add(booking);
        }
      }
      kept = ReservedCapacity.of(reserving, free.length);
      add(free, kept, -1);
    }
    table.changed(this);
  }

  private static void add(long[] vector, long[] amounts, int sign) {
    for (int i = 0; i < amounts.length; i++) {
      vector[i] += sign * amounts[i];
    }
  }
}
