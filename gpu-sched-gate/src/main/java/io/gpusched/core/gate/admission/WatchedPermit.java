package io.gpusched.core.gate.admission;

import io.gpusched.gate.Permit;
import java.util.Objects;

/** A permit that the dispatcher can watch on its holder's behalf. */
public abstract class WatchedPermit implements Permit {
  @Override
  public final void close() {
    closeLate(0);
  }

  /** Closes it some nanoseconds after its work has ended, which count towards the hold-off. */
  public abstract void closeLate(long nanos);

  @Override
  public final void onYield(Runnable callback) {
    dispatcher().watch(this, Objects.requireNonNull(callback, "callback"));
  }

  /** Returns whether an open permit should yield. This does not count as the holder asking. */
  abstract boolean mustYield();

  abstract boolean isClosed();

  abstract Dispatcher dispatcher();
}
