package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.table.Profile;
import io.gpusched.resource.Quantities;

/** Checks the amounts of memory that callers give. */
public final class Bytes {
  private Bytes() {}

  public static long check(String field, long bytes) {
    if (bytes < 0 || bytes > Profile.MAX_BYTES) {
      throw new IllegalArgumentException(field + " must be 0 to 4 PiB, but is " + bytes + " bytes");
    }
    return bytes;
  }

  public static long parse(String field, String quantity) {
    try {
      return Quantities.parse(quantity);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(field + ": " + e.getMessage(), e);
    }
  }
}
