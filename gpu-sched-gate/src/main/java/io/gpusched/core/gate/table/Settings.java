package io.gpusched.core.gate.table;

import io.gpusched.cluster.ComputeMode;
import org.jspecify.annotations.Nullable;

/**
 * What all clients of a gate must agree on. Zero or null is "not stated". The size and the mode are
 * facts that a later client may fill in. A member's permit limit is always stated, if only as
 * {@link #NO_LIMIT}: one that takes no cells cannot be beside one that counts on them.
 */
public record Settings(int permitLimit, long deviceBytes, @Nullable ComputeMode mode) {
  public static final int NO_LIMIT = -1;

  public static final Settings UNSTATED = new Settings(0, 0, null);
  public static final Settings DEFAULTS = new Settings(NO_LIMIT, 0, null);

  private static final long DEFAULT_MODE = 1;
  private static final long EXCLUSIVE_MODE = 2;

  /** Returns these, with what they leave out taken from {@code other}. */
  public Settings orElse(Settings other) {
    return new Settings(
        permitLimit != 0 ? permitLimit : other.permitLimit,
        deviceBytes != 0 ? deviceBytes : other.deviceBytes,
        mode != null ? mode : other.mode);
  }

  public boolean limitsPermits() {
    return permitLimit > 0;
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
    return limitsPermits() ? "a permit limit of " + permitLimit : "no permit limit";
  }

  /** Reads three words. One that is out of range states nothing. */
  static Settings read(Words words, int at) {
    long limit = words.get(at);
    long bytes = words.get(at + 1);
    long mode = words.get(at + 2);
    return new Settings(
        limit >= NO_LIMIT && limit <= Layout.CELLS ? (int) limit : 0,
        bytes > 0 && bytes <= Profile.MAX_BYTES ? bytes : 0,
        mode == EXCLUSIVE_MODE
            ? ComputeMode.EXCLUSIVE_PROCESS
            : mode == DEFAULT_MODE ? ComputeMode.DEFAULT : null);
  }

  /** Writes what is stated. Nobody joins a GPU in prohibited mode, so that has no code. */
  void write(Words words, int at) {
    if (permitLimit != 0) {
      words.set(at, permitLimit);
    }
    if (deviceBytes != 0) {
      words.set(at + 1, deviceBytes);
    }
    if (mode == ComputeMode.DEFAULT || isExclusive()) {
      words.set(at + 2, isExclusive() ? EXCLUSIVE_MODE : DEFAULT_MODE);
    }
  }

  static void erase(Words words, int at) {
    for (int word = 0; word < 3; word++) {
      words.set(at + word, 0);
    }
  }
}
