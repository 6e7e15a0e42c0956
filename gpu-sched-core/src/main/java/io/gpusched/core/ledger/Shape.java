package io.gpusched.core.ledger;

import com.google.common.collect.ImmutableSortedSet;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.workload.Constraints;
import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One replica's request in the form that the fit test reads. Equal shapes fit the same room. */
public final class Shape {
  /**
   * All that decides whether a replica fits a node's free room.
   *
   * @param mostCharge the most that a claim may be charged on one device, in thousandths
   * @param mostMemory the most memory that it may take of one
   * @param largestInstance unless it is {@link #ANY_DEVICE}, a claim that can have a MIG instance
   *     must have one, of at most this memory
   */
  record Key(
      Request request,
      Set<String> gpuModels,
      boolean multiProcess,
      boolean sameNuma,
      long mostCharge,
      long mostMemory,
      long largestInstance) {
    Key(Request request, Constraints constraints) {
      this(
          request,
          constraints.gpuModels(),
          constraints.isMultiProcess(),
          constraints.requiresSameNuma(),
          1000,
          Long.MAX_VALUE,
          ANY_DEVICE);
    }
  }

  static final long ANY_DEVICE = Long.MAX_VALUE;

  private final Key key;
  private final int hash;
  private final GpuClaim[] claims;

  /** Host resources by id, with a lower bound of the GPU charge at {@link ResourceIds#GPU}. */
  final long[] leastCharge;

  /** The ids of the host resources that are asked for. */
  final int[] resourceIds;

  private final Room room;
  private final boolean chargeVaries;

  /** Creates a shape with these host resources by id. It keeps the array. */
  Shape(Key key, long[] resources) {
    this.key = key;
    hash = key.hashCode();
    Request request = key.request();
    claims = request.claims().toArray(new GpuClaim[0]);
    room = Room.neededBy(resources, request.claims());
    int[] asked = new int[resources.length];
    int count = 0;
    for (int id = 0; id < resources.length; id++) {
      if (id != ResourceIds.GPU && resources[id] > 0) {
        asked[count++] = id;
      }
    }
    resourceIds = Arrays.copyOf(asked, count);
    leastCharge = resources;
    leastCharge[ResourceIds.GPU] = request.gpuMillis();
    boolean varies = false;
    for (GpuClaim claim : claims) {
      leastCharge[ResourceIds.GPU] = Math.max(leastCharge[ResourceIds.GPU], claim.count());
      varies |=
          !claim.isWhole()
              && (claims.length > 1 || claim.namesMemory() || claim.shareMillis() == 0);
    }
    chargeVaries = varies;
  }

  Shape chargedAtMost(long millis, long bytes) {
    return new Shape(
        new Key(
            key.request,
            key.gpuModels,
            key.multiProcess,
            key.sameNuma,
            millis,
            bytes,
            key.largestInstance),
        leastCharge.clone());
  }

  Shape onModel(String model) {
    Set<String> only =
        ImmutableSortedSet.orderedBy(String.CASE_INSENSITIVE_ORDER).add(model).build();
    return new Shape(
        new Key(
            key.request,
            only,
            key.multiProcess,
            key.sameNuma,
            key.mostCharge,
            key.mostMemory,
            key.largestInstance),
        leastCharge.clone());
  }

  Shape onInstancesUpTo(long bytes) {
    return new Shape(
        new Key(
            key.request,
            key.gpuModels,
            key.multiProcess,
            key.sameNuma,
            key.mostCharge,
            key.mostMemory,
            bytes),
        leastCharge.clone());
  }

  public Request request() {
    return key.request();
  }

  /** Returns the constraints that it was made from, as far as they concern devices. */
  public Constraints constraints() {
    return Constraints.builder()
        .gpuModels(key.gpuModels)
        .multiProcess(key.multiProcess)
        .sameNuma(key.sameNuma)
        .build();
  }

  /** Returns whether it names only resources whose numbers never change. */
  public boolean hasOnlyStandardResources() {
    return leastCharge.length == ResourceIds.STANDARD
        && resourceIds.length == request().resources().names().size();
  }

  /** Returns the models that its devices may have. Empty means any. */
  public Set<String> gpuModels() {
    return key.gpuModels();
  }

  /** Returns whether it may take more than one device. */
  public boolean spansDevices() {
    return claims.length > 1 || (claims.length == 1 && claims[0].count() > 1);
  }

  boolean requiresSameNuma() {
    return key.sameNuma();
  }

  boolean bindsNuma() {
    return key.sameNuma() && spansDevices();
  }

  public boolean isMultiProcess() {
    return key.multiProcess();
  }

  long mostChargeOnDevice() {
    return key.mostCharge();
  }

  long largestInstance() {
    return key.largestInstance();
  }

  long mostMemoryOnDevice() {
    return key.mostMemory();
  }

  /** Returns the amount of a host resource, or a lower bound of the GPU charge. */
  public long amount(int resourceId) {
    return Tally.get(leastCharge, resourceId);
  }

  public int claimCount() {
    return claims.length;
  }

  public GpuClaim claim(int index) {
    return claims[index];
  }

  /** Returns the room that a node must have for it at the least. */
  public Room room() {
    return room;
  }

  /** Returns a lower bound of the unused devices that it needs. */
  public int wholeDevices() {
    return room.wholeDevices();
  }

  /** Returns whether what a queue is charged for it depends on the devices that it gets. */
  public boolean chargeVaries() {
    return chargeVaries;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof Shape that
            && hash == that.hash
            && key.equals(that.key)
            && Arrays.equals(leastCharge, that.leastCharge));
  }

  @Override
  public int hashCode() {
    return hash;
  }
}
