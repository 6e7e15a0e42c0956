package io.gpusched.core.ledger;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.GpuUsage;
import io.gpusched.cluster.Node;
import io.gpusched.request.GpuClaim;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A node and what is free on it.
 *
 * <p>Everything countable lies in one vector: the host resources by id, then three parts for each
 * device, namely its compute in thousandths, its memory in bytes and its slots. A whole grant takes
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
  private int resourceCount;
  private long[] capacity = {};
  private long[] free = {};

  /** The free room that is kept for reservations, already taken out of {@link #free}. */
  private long @Nullable [] held;

  private int reserved;
  private int unplaced;
  private int limitedByGroup;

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
      capacity[offset(device, SHARE)] = 1000;
      capacity[offset(device, MEMORY)] = gpu.memoryBytes().orElse(0) - gpu.outsideMemoryBytes();
      capacity[offset(device, SLOTS)] = exclusive ? 1 : gpu.slots().orElse(Gpu.MAX_SLOTS);
    }
    free = capacity.clone();
    table.changed(this);
  }

  public Node node() {
    return node;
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

  /** Returns whether the device works, admits a process and has a free slot. */
  public boolean isOpen(int device) {
    return open[device] && unplaced == 0 && free(device, SLOTS) > 0;
  }

  /** Returns whether the device can be granted whole. */
  public boolean isUnused(int device) {
    return isOpen(device) && free(device, SLOTS) >= capacity(device, SLOTS) && !usedOutside[device];
  }

  /** Returns how much of one part of a device a claim takes. */
  public long need(int device, GpuClaim claim, int part) {
    return switch (part) {
      case SHARE -> claim.shareMillis();
      case MEMORY -> claim.memoryBytesOn(gpus[device]);
      default -> claim.isWhole() ? capacity(device, SLOTS) : 1;
    };
  }

  /** Returns all bookings, lifted ones too, in no fixed order. Callers must not change the list. */
  public List<Booking> bookings() {
    return bookings;
  }

  /** Takes room on one of the node's devices for use that no booking stands for. */
  public void occupy(GpuUsage usage) {
    int device = deviceWithId(usage.gpu().id());
    free[offset(device, SHARE)] -= usage.shareMillis();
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

  public boolean hasReservations() {
    return reserved > 0;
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
    if (booking.owner() instanceof Reserve) {
      reserved += sign;
    } else {
      booking.addLoadTo(free, -sign);
      unplaced += booking.isUnplaced() ? sign : 0;
    }
    limitedByGroup += booking.demand().workload().constraints().maxPerNode().isPresent() ? sign : 0;
    refreshHeld();
  }

  /** Works out again what is kept for reservations. */
  void refreshHeld() {
    if (held != null) {
      addToFree(held, 1);
      held = null;
    }
    if (reserved > 0) {
      Map<Holding, long[]> loads = new TreeMap<>(Holding.OLDEST_FIRST);
      for (Booking booking : bookings) {
        Holding owner = booking.owner();
        if (owner != null && owner.concernsReservations()) {
          booking.addLoadTo(loads.computeIfAbsent(owner, key -> new long[free.length]), 1);
        }
      }
      held = HeldRoom.of(loads, free.length);
      addToFree(held, -1);
    }
    table.changed(this);
  }

  private void addToFree(long[] amounts, int sign) {
    for (int i = 0; i < amounts.length; i++) {
      free[i] += sign * amounts[i];
    }
  }
}
