package io.gpusched.core.ledger;

import io.gpusched.cluster.Gpu;
import io.gpusched.request.GpuClaim;
import io.gpusched.workload.Assignment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One replica on one node and its devices. It is tentative until a {@link Holding} owns it, and
 * valid until the node is defined anew.
 */
public final class Booking {
  /** Stands for a device that an assignment names and the node lacks. */
  static final int MISSING = -1;

  private static final int[][] NO_DEVICES = {};

  private final NodeState node;
  private final Demand demand;
  private final int replica;
  private final Shape shape;
  private final int[][] devicesByClaim;

  /** Pairs of an offset in the node's vector and the amount that is taken there. */
  private final long[] load;

  private int loadSize;
  private long gpuCharge;
  private @Nullable Holding owner;
  private @Nullable Assignment assignment;

  /** Where it stands in its node's list. */
  int position;

  /** Creates a tentative booking on the given devices of each claim. */
  public Booking(NodeState node, Demand demand, int replica, int[][] devicesByClaim) {
    this.node = node;
    this.demand = demand;
    this.replica = replica;
    this.devicesByClaim = devicesByClaim;
    shape = demand.shape(replica);
    int devices = 0;
    for (int[] claimed : devicesByClaim) {
      devices += claimed.length;
    }
    load = new long[2 * (shape.resourceIds.length + NodeState.PARTS * devices)];
    for (int id : shape.resourceIds) {
      if (id < node.resourceCount()) {
        take(id, shape.amount(id));
      }
    }
    if (devicesByClaim.length == 1) {
      loadOneClaim(shape.claim(0), devicesByClaim[0]);
    } else if (devicesByClaim.length > 1) {
      loadClaims();
    }
    gpuCharge = Math.max(gpuCharge, shape.amount(ResourceIds.GPU));
  }

  /** Returns whether all its devices have one known value of some property. */
  public boolean sharesOne(Function<Gpu, Optional<?>> property) {
    List<Optional<?>> values =
        Arrays.stream(devices()).mapToObj(node::gpu).<Optional<?>>map(property).distinct().toList();
    return values.size() == 1 && values.get(0).isPresent();
  }

  /** Returns a tentative booking of the same place, for another replica of the same shape. */
  public Booking asReplica(int other) {
    return other == replica ? this : new Booking(node, demand, other, devicesByClaim);
  }

  /** Returns the booking that an assignment describes, on no devices if it names none. */
  static Booking described(NodeState node, Demand demand, Assignment assignment) {
    return described(node, demand, assignment, assignment.gpuIdsByClaim());
  }

  /** Returns the booking that an assignment describes, on the devices with these ids. */
  static Booking described(
      NodeState node, Demand demand, Assignment assignment, List<List<String>> claims) {
    int[][] devices = new int[claims.size()][];
    for (int claim = 0; claim < devices.length; claim++) {
      List<String> ids = claims.get(claim);
      devices[claim] = new int[ids.size()];
      Arrays.setAll(devices[claim], at -> node.deviceWithId(ids.get(at)));
    }
    return described(node, demand, assignment, devices);
  }

  /** Returns the booking that an assignment describes, on devices that were chosen for it. */
  static Booking described(
      NodeState node, Demand demand, Assignment assignment, int @Nullable [][] devices) {
    Booking booking =
        new Booking(node, demand, assignment.replica(), devices == null ? NO_DEVICES : devices);
    booking.assignment = assignment;
    return booking;
  }

  /** Returns what a queue is charged for these bookings. */
  public static long[] charge(List<Booking> bookings) {
    Booking first = bookings.get(0);
    GpuAccounts accounts = first.demand.leaf().gpuAccounts();
    if (bookings.size() == 1
        && accounts.isEmpty()
        && first.gpuCharge == first.shape().amount(ResourceIds.GPU)) {
      return first.shape().leastCharge;
    }
    Tally total = new Tally();
    for (Booking booking : bookings) {
      total.add(booking.shape().leastCharge, 1);
      total.vector()[ResourceIds.GPU] +=
          booking.gpuCharge - booking.shape().amount(ResourceIds.GPU);
    }
    if (accounts.isEmpty()) {
      return total.vector();
    }
    long[] charge = accounts.widen(total.vector());
    bookings.forEach(booking -> booking.chargeDevices(accounts, charge));
    return charge;
  }

  private void chargeDevices(GpuAccounts accounts, long[] charge) {
    DeviceLoads loads = deviceLoads();
    for (int device : devices()) {
      if (device != MISSING) {
        accounts.add(
            charge, node.gpu(device), loads.charge(device), loads.peak(device, NodeState.MEMORY));
      }
    }
  }

  /** Returns the bookings as the host sees them. */
  public static List<Assignment> assignments(List<Booking> bookings) {
    return bookings.size() == 1
        ? List.of(bookings.get(0).assignment())
        : bookings.stream().map(Booking::assignment).toList();
  }

  private void loadOneClaim(GpuClaim claim, int[] devices) {
    for (int device : devices) {
      if (device != MISSING) {
        for (int part = 0; part < NodeState.PARTS; part++) {
          take(node.offset(device, part), node.need(device, claim, part));
        }
        gpuCharge += Fit.charge(node.gpu(device), claim);
      }
    }
  }

  private DeviceLoads deviceLoads() {
    DeviceLoads loads = new DeviceLoads(node, shape);
    for (int claim = 0; claim < devicesByClaim.length; claim++) {
      for (int device : devicesByClaim[claim]) {
        if (device != MISSING) {
          loads.add(claim, device, 1);
        }
      }
    }
    return loads;
  }

  private void loadClaims() {
    DeviceLoads loads = deviceLoads();
    for (int device : devices()) {
      for (int part = 0; part < NodeState.PARTS; part++) {
        take(node.offset(device, part), loads.peak(device, part));
      }
      gpuCharge += loads.charge(device);
    }
  }

  private void take(int offset, long amount) {
    if (amount > 0) {
      load[loadSize++] = offset;
      load[loadSize++] = amount;
    }
  }

  public NodeState node() {
    return node;
  }

  public Demand demand() {
    return demand;
  }

  public int replica() {
    return replica;
  }

  public Shape shape() {
    return shape;
  }

  public long gpuCharge() {
    return gpuCharge;
  }

  /** Gives its GPU charge to a consumer, split evenly by the models of its devices. */
  public void chargeByModel(ObjLongConsumer<String> consumer) {
    if (gpuCharge == 0 || node.deviceCount() == 0) {
      return;
    }
    int[] devices = node.kind().isUniform() || devices().length == 0 ? new int[1] : devices();
    for (int device : devices) {
      consumer.accept(node.gpu(device).model().orElse(""), gpuCharge / devices.length);
    }
  }

  /** Returns its owner, or null while it is tentative. */
  public @Nullable Holding owner() {
    return owner;
  }

  /** Returns whether it counts against its node, which it does unless its owner is lifted. */
  public boolean counts() {
    return owner == null || !owner.isLifted();
  }

  /** Returns the devices that it is on, ascending. */
  public int[] devices() {
    return devicesByClaim.length == 1 && assignment == null
        ? devicesByClaim[0]
        : Arrays.stream(devicesByClaim)
            .flatMapToInt(Arrays::stream)
            .filter(device -> device != MISSING)
            .distinct()
            .sorted()
            .toArray();
  }

  /** Returns a tentative booking of the same room, for a demand of the same workload. */
  public Booking copyFor(Demand same) {
    return new Booking(node, same, replica, devicesByClaim);
  }

  /** Returns a tentative booking just like this one. */
  Booking unowned() {
    return described(node, demand, assignment(), devicesByClaim);
  }

  /** Returns the booking as the host sees it, or as the host gave it. */
  public Assignment assignment() {
    if (assignment == null) {
      Assignment.Builder builder = Assignment.builder(replica, node.name());
      for (int[] claimed : devicesByClaim) {
        builder.claim(describe(claimed, Gpu::id));
      }
      int[] devices = devicesByClaim.length == 0 ? new int[0] : devices();
      assignment = builder.gpuIndexes(describe(devices, Gpu::index)).build();
    }
    return assignment;
  }

  private <T> List<T> describe(int[] devices, Function<Gpu, T> trait) {
    if (devices.length == 1) {
      return List.of(trait.apply(node.gpu(devices[0])));
    }
    List<T> traits = new ArrayList<>(devices.length);
    for (int device : devices) {
      traits.add(trait.apply(node.gpu(device)));
    }
    return traits;
  }

  void setOwner(Holding holding) {
    owner = holding;
  }

  int[] devicesOf(int claim) {
    return devicesByClaim[claim];
  }

  /** Returns whether the host left its devices open, so that the ledger must guess them. */
  boolean isGuessed() {
    return shape().claimCount() > 0 && assignment != null && assignment.gpuIdsByClaim().isEmpty();
  }

  /** Returns whether its node is there, and all its devices are there and work. */
  public boolean isSound() {
    return node.isPresent()
        && !lacksADevice()
        && Arrays.stream(devicesByClaim)
            .flatMapToInt(Arrays::stream)
            .allMatch(device -> node.gpu(device).isHealthy());
  }

  boolean lacksADevice() {
    return isUnplaced()
        || Arrays.stream(devicesByClaim)
            .flatMapToInt(Arrays::stream)
            .anyMatch(device -> device == MISSING);
  }

  /** Returns whether it needs devices and has none. Its node then takes no more GPU work. */
  public boolean isUnplaced() {
    return devicesByClaim.length < shape().claimCount();
  }

  void addLoadTo(long[] vector, int sign) {
    for (int i = 0; i < loadSize; i += 2) {
      vector[(int) load[i]] += sign * load[i + 1];
    }
  }

  boolean loadFitsIn(long[] vector) {
    for (int i = 0; i < loadSize; i += 2) {
      if (load[i + 1] > vector[(int) load[i]]) {
        return false;
      }
    }
    return true;
  }
}
