package io.gpusched.core.scheduler;

import io.gpusched.scheduler.Scheduler;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps what the host's hooks throw from ending a round, outside a waiter's own attempt. */
final class HookGuard {
  private static final Logger LOG = LoggerFactory.getLogger(Scheduler.class);

  private HookGuard() {}

  /**
   * Runs a test that may call the host's hooks. The owner's own attempt reports what they throw.
   */
  static boolean passes(BooleanSupplier test) {
    try {
      return test.getAsBoolean();
    } catch (RuntimeException e) {
      LOG.debug("A policy, filter or hook threw while a reservation was tested", e);
      return false;
    }
  }
}
