package io.gpusched.core.gate.table;

/**
 * What is known of which GPU a gate is for.
 *
 * @param index its index plus 1, or 0 if that is not known
 * @param uuidHash a hash of its UUID, or 0 if that is not known
 */
public record GpuIdentity(long index, long uuidHash) {
  public static final GpuIdentity UNKNOWN = new GpuIdentity(0, 0);

  public GpuIdentity orElse(GpuIdentity other) {
    return new GpuIdentity(
        index != 0 ? index : other.index, uuidHash != 0 ? uuidHash : other.uuidHash);
  }

  public boolean isSurely(GpuIdentity other) {
    if (uuidHash != 0 && other.uuidHash != 0) {
      return uuidHash == other.uuidHash;
    }
    return index != 0 && index == other.index;
  }

  public boolean mayBe(GpuIdentity other) {
    return isSurely(other)
        || ((uuidHash == 0 || other.uuidHash == 0) && (index == 0 || other.index == 0));
  }
}
