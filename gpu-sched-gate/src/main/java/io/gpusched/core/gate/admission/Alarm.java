package io.gpusched.core.gate.admission;

/** Runs one task when time alone may have changed something. */
interface Alarm {
  /** Makes sure that the task runs again, at {@code time} at the latest. */
  void ringBy(long time);
}
