package io.gpusched.core.ledger;

import com.google.common.math.LongMath;
import io.gpusched.cluster.Gpu;
import io.gpusched.request.GpuClaim;
import io.gpusched.resource.Resources;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * The resources {@code gpu/MODEL} and {@code gpu-memory} that a tree names. No request asks for
 * them: what work is charged in them follows from the devices that it gets.
 */
public final class GpuAccounts {
  private static final int NONE = -1;

  private final Map<String, Integer> byModel = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final BitSet ids = new BitSet();
  private final Inventory inventory;
  private int memory = NONE;

  GpuAccounts(Set<String> names, ResourceIds resourceIds, Inventory inventory) {
    this.inventory = inventory;
    for (String name : names) {
      if (name.equals(Resources.GPU_MEMORY)) {
        memory = resourceIds.id(name);
        ids.set(memory);
      } else if (name.startsWith(Resources.GPU_MODEL_PREFIX)) {
        byModel.put(name.substring(Resources.GPU_MODEL_PREFIX.length()), resourceIds.id(name));
        ids.set(resourceIds.id(name));
      }
    }
  }

  public boolean isEmpty() {
    return ids.isEmpty();
  }

  /** Returns the models that have accounts. */
  public Set<String> models() {
    return byModel.keySet();
  }

  /** Returns whether a resource is one of these. */
  public boolean contains(int id) {
    return ids.get(id);
  }

  public boolean isMemory(int id) {
    return id == memory;
  }

  public boolean isModel(int id) {
    return ids.get(id) && id != memory;
  }

  /** Returns whether a resource counts GPUs in any way, as {@code gpu} itself does. */
  public boolean countsGpus(int id) {
    return id == ResourceIds.GPU || ids.get(id);
  }

  /** Returns the least that these accounts are charged for a replica on devices like this one. */
  public long[] leastCharge(Room replica, Gpu gpu) {
    long[] charge = new long[Math.max(ResourceIds.STANDARD, ids.length())];
    long devices = Math.max(1, replica.wholeDevices());
    long size = gpu.memoryBytes().orElse(0);
    add(
        charge,
        gpu,
        devices * Math.max(1, replica.largestShare() / 1000),
        Math.max(replica.wholeDevices() * size, replica.largestDeviceMemory()));
    return charge;
  }

  /** Returns a copy of a charge that is long enough for these accounts. */
  long[] widen(long[] charge) {
    return Arrays.copyOf(charge, Math.max(charge.length, ids.length()));
  }

  /** Adds what is taken of one device to a charge that was {@linkplain #widen widened}. */
  void add(long[] charge, Gpu gpu, long millis, long bytes) {
    add(charge, idOf(gpu), millis);
    add(charge, memory, bytes);
  }

  /** Adds the least and the most that some replicas could be charged on the cluster's devices. */
  void addBounds(Demand.Group group, long[] least, long[] most) {
    Shape shape = group.shape();
    long leastBytes = 0;
    for (GpuClaim claim : shape.request().claims()) {
      List<Gpu> kinds =
          inventory.samples().stream().filter(gpu -> Fit.suits(gpu, shape, claim)).toList();
      long devices = (long) group.count() * claim.count();
      long smallest = kinds.stream().mapToLong(claim::memoryBytesOn).min().orElse(0);
      long largest = kinds.stream().mapToLong(claim::memoryBytesOn).max().orElse(0);
      leastBytes = Math.max(leastBytes, LongMath.saturatedMultiply(devices, smallest));
      add(most, memory, LongMath.saturatedMultiply(devices, largest));
      long millis = devices * (shape.chargeVaries() ? 1000 : claim.shareMillis());
      kinds.stream().map(this::idOf).distinct().forEach(id -> add(most, id, millis));
    }
    add(least, memory, leastBytes);
    if (shape.gpuModels().size() == 1) {
      int id = byModel.getOrDefault(shape.gpuModels().iterator().next(), NONE);
      add(least, id, group.count() * shape.amount(ResourceIds.GPU));
    }
  }

  long capacity(int id) {
    return inventory.total(
        gpu ->
            id == memory
                ? gpu.memoryBytes().orElse(0)
                : idOf(gpu) == id ? gpu.cardShareMillis() : 0);
  }

  private int idOf(Gpu gpu) {
    return byModel.getOrDefault(gpu.model().orElse(""), NONE);
  }

  private static void add(long[] charge, int id, long amount) {
    if (id != NONE) {
      charge[id] = LongMath.saturatedAdd(charge[id], amount);
    }
  }
}
