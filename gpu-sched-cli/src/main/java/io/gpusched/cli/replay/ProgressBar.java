package io.gpusched.cli.replay;

import io.gpusched.trace.ReplayListener;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.Locale;

/** One line on a terminal that shows how far a run is, and is wiped when the run ends. */
final class ProgressBar implements ReplayListener, AutoCloseable {
  private static final int WIDTH = 24;
  private static final long REDRAW_NANOS = Duration.ofMillis(100).toNanos();
  private static final String WIPE = "\r\u001b[K";

  /** Keeps a line that is wider than the terminal from wrapping, where it could not be wiped. */
  private static final String UNWRAPPED = "\u001b[?7l%s\u001b[?7h";

  private final PrintWriter terminal;
  private final String policy;
  private final int total;
  private long drawnAt;

  ProgressBar(PrintWriter terminal, String policy, int total) {
    this.terminal = terminal;
    this.policy = policy;
    this.total = total;
    draw(0);
  }

  /** Returns whether standard error is a terminal, which only the launcher can tell. */
  static boolean isWanted() {
    return Boolean.getBoolean("gpusched.terminal");
  }

  @Override
  public void onProgress(Duration time, double gpuAllocationPercent, int done) {
    if (System.nanoTime() - drawnAt >= REDRAW_NANOS) {
      draw(done);
    }
  }

  @Override
  public void close() {
    terminal.append(WIPE).flush();
  }

  private void draw(int done) {
    int filled = (int) ((long) WIDTH * done / Math.max(1, total));
    String line =
        String.format(
            Locale.ROOT,
            "%-19s [%s%s] %,d of %,d",
            policy,
            "#".repeat(filled),
            "-".repeat(WIDTH - filled),
            done,
            total);
    terminal.append(WIPE).append(UNWRAPPED.formatted(line)).flush();
    drawnAt = System.nanoTime();
  }
}
