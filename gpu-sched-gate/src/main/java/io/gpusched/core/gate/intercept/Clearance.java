package io.gpusched.core.gate.intercept;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpusched.core.gate.admission.Outlook;
import io.gpusched.core.gate.table.Span;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.List;

/**
 * The answer that lets a process submit work, in the form that clearance.c reads. It says for how
 * long it stands, so the library knows none of the gate's rules.
 */
final class Clearance {
  /** Higher work, or the end of a share, waits for at most this much that is already in flight. */
  private static final long TIGHT_BUDGET_NANOS = 500_000;

  /** With nobody higher there, this is for one that may yet come, and costs next to nothing. */
  private static final long LOOSE_BUDGET_NANOS = 20_000_000;

  private static final long UNBOUNDED = 0;

  /** A share runs out with time, which no word of the gate's file shows. */
  private static final long SHARE_LIFETIME_NANOS = 5_000_000;

  private static final long ENDLESS_LIFETIME_NANOS = 1L << 59;

  // How often the library looks whether its work has ended, if others may be waiting for that or
  // not.
  private static final long PROMPT_REVIEW_NANOS = 200_000;
  private static final long LAZY_REVIEW_NANOS = 2_000_000;

  private static final int MOST_WATCHES = 64;

  private Clearance() {}

  static ByteBuffer of(Outlook gates) {
    boolean share = gates.shareMayApply();
    boolean tooMany = gates.spans().size() > MOST_WATCHES;
    return encode(
        gates.hasHigher() || share
            ? TIGHT_BUDGET_NANOS
            : gates.hasLower() ? UNBOUNDED : LOOSE_BUDGET_NANOS,
        tooMany ? 0 : share ? SHARE_LIFETIME_NANOS : ENDLESS_LIFETIME_NANOS,
        gates.hasLower() || share || gates.limitsPermits()
            ? PROMPT_REVIEW_NANOS
            : LAZY_REVIEW_NANOS,
        !gates.limitsPermits(),
        tooMany ? List.of() : gates.spans());
  }

  /** Returns one for a time without a permit, in which higher work may be running. */
  static ByteBuffer unconditional(Duration time) {
    return encode(TIGHT_BUDGET_NANOS, time.toNanos(), LAZY_REVIEW_NANOS, true, List.of());
  }

  private static ByteBuffer encode(
      long budget, long lifetime, long review, boolean outlastsIdleness, List<Span> watches) {
    int bytes = 4 * Long.BYTES;
    for (Span span : watches) {
      bytes += 2 * Integer.BYTES + Span.BYTES + pathOf(span).length;
    }
    ByteBuffer answer = buffer(bytes).putLong(budget).putLong(lifetime).putLong(review);
    answer.putInt(outlastsIdleness ? 1 : 0).putInt(watches.size());
    for (Span span : watches) {
      byte[] path = pathOf(span);
      answer.putInt(span.offset()).putInt(path.length).put(span.bytes()).put(path);
    }
    return answer.flip();
  }

  private static byte[] pathOf(Span span) {
    return span.file().toString().getBytes(UTF_8);
  }

  static ByteBuffer buffer(int bytes) {
    return ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }
}
