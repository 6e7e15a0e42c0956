package io.gpusched.core.ledger;

import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One replica's request in the form that the fit test reads. Equal shapes fit the same room. */
public final class Shape {
  /** All that decides whether a replica fits a node's free room. */
  record Key(Request request, Set<String> gpuModels, boolean multiProcess) {}

  private final Key key;
  private final int hash;
  private final GpuClaim[] claims;

  /** Host resources by id, with a lower bound of the GPU charge at {@link ResourceIds#GPU}. */
  final long[] leastCharge;

  /** The ids of the host resources that are asked for. */
  final int[] resourceIds;

  private final int wholeDevices;
  private final int largestShare;
  private final boolean chargeVaries;

  Shape(Key key, ResourceIds ids) {
    this.key = key;
    hash = key.hashCode();
    Request request = key.request();
    claims = request.claims().toArray(new GpuClaim[0]);
    leastCharge = ids.vector(request.resources());
    resourceIds =
        IntStream.range(0, leastCharge.length).filter(id -> leastCharge[id] > 0).toArray();
    leastCharge[ResourceIds.GPU] = request.gpuMillis();
    int whole = 0;
    int share = -1;
    boolean varies = false;
    for (GpuClaim claim : claims) {
      leastCharge[ResourceIds.GPU] = Math.max(leastCharge[ResourceIds.GPU], claim.count());
      whole = Math.max(whole, claim.isWhole() ? claim.count() : 0);
      share = Math.max(share, claim.shareMillis());
      varies |=
          !claim.isWhole()
              && (claims.length > 1 || claim.namesMemory() || claim.shareMillis() == 0);
    }
    wholeDevices = whole;
    largestShare = share;
    chargeVaries = varies;
  }

  public Request request() {
    return key.request();
  }

  /** Returns the models that its devices may have. Empty means any. */
  public Set<String> gpuModels() {
    return key.gpuModels();
  }

  public boolean isMultiProcess() {
    return key.multiProcess();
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

  /** Returns a lower bound of the unused devices that it needs. */
  public int wholeDevices() {
    return wholeDevices;
  }

  /** Returns the largest compute share that it needs on one device, or -1 if it needs no GPU. */
  public int largestShare() {
    return largestShare;
  }

  /** Returns whether what a queue is charged for it depends on the devices that it gets. */
  public boolean chargeVaries() {
    return chargeVaries;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof Shape that && hash == that.hash && key.equals(that.key));
  }

  @Override
  public int hashCode() {
    return hash;
  }
}
