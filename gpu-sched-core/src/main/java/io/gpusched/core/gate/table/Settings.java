package io.gpusched.core.gate.table;

import io.gpusched.cluster.ComputeMode;
import org.jspecify.annotations.Nullable;

/**
 * What all clients of a gate must agree on. Zero or null is "not stated". The size and the mode are
 * facts that a later client may fill in, but a member with no permit limit counts no permits, so
 * nobody can bring one in beside it.
 */
public record Settings(int permitLimit, long deviceBytes, @Nullable ComputeMode mode) {
  public static final Settings UNSTATED = new Settings(0, 0, null);

  /** Returns these, with what they leave out taken from {@code other}. */
  public Settings orElse(Settings other) {
    return new Settings(
        permitLimit != 0 ? permitLimit : other.permitLimit,
        deviceBytes != 0 ? deviceBytes : other.deviceBytes,
        mode != null ? mode : other.mode);
  }

  public boolean isExclusive() {
    return mode == ComputeMode.EXCLUSIVE_PROCESS;
  }

  /** Says how a member's settings differ from these, or returns null if they agree. */
  public @Nullable String disagreement(Settings member) {
    if (permitLimit != member.permitLimit) {
      return member.describeLimit() + ", not " + describeLimit();
    }
    if (deviceBytes != 0 && member.deviceBytes != 0 && deviceBytes != member.deviceBytes) {
      return "a memory size of " + member.deviceBytes + " bytes, not " + deviceBytes;
    }
    if (mode != null && member.mode != null && mode != member.mode) {
      return "compute mode " + member.mode + ", not " + mode;
    }
    return null;
  }

  private String describeLimit() {
    return permitLimit == 0 ? "no permit limit" : "a permit limit of " + permitLimit;
  }

  static Settings read(Words words, int slot) {
    long limit = words.get(slot + Layout.PERMIT_LIMIT);
    return new Settings(
        (int) Math.max(0, Math.min(limit, Layout.CELLS)),
        words.get(slot + Layout.DEVICE_BYTES),
        switch ((int) words.get(slot + Layout.COMPUTE_MODE)) {
          case 1 -> ComputeMode.DEFAULT;
          case 2 -> ComputeMode.EXCLUSIVE_PROCESS;
          default -> null;
        });
  }

  /** Stores these. Nobody joins a GPU in prohibited mode, so that mode has no code. */
  void write(Words words, int slot) {
    words.set(slot + Layout.PERMIT_LIMIT, permitLimit);
    words.set(slot + Layout.DEVICE_BYTES, deviceBytes);
    words.set(slot + Layout.COMPUTE_MODE, mode == null ? 0 : isExclusive() ? 2 : 1);
  }
}
