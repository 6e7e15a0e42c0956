package io.gpusched.core.gate.admission;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** A permit for one GPU. */
class Grant extends WatchedPermit {
  private static final VarHandle CLOSED;

  static {
    try {
      CLOSED = MethodHandles.lookup().findVarHandle(Grant.class, "closed", boolean.class);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Grant.closed", e);
    }
  }

  final Access access;
  private final int cell;
  private volatile boolean closed;

  Grant(Access access, int cell) {
    this.access = access;
    this.cell = cell;
  }

  @Override
  public boolean shouldYield() {
    return closed || mustYield();
  }

  @Override
  public final void closeLate(long nanos) {
    if (CLOSED.compareAndSet(this, false, true)) {
      closing();
      access.release(cell, nanos);
    }
  }

  /** Runs once, just before the permit is given back. */
  void closing() {}

  @Override
  boolean mustYield() {
    return access.shouldYield();
  }

  @Override
  final boolean isClosed() {
    return closed;
  }

  @Override
  final Dispatcher dispatcher() {
    return access.dispatcher();
  }
}
