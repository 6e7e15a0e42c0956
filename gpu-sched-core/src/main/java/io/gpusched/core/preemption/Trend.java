package io.gpusched.core.preemption;

/** A way in which the settled usage of an account can pass a level. */
public enum Trend {
  /** It rises above the level. */
  RISES,
  /** It falls to the level. */
  FALLS,
  /** What one child of the queue borrows, over its weight, rises above the level. */
  CHILD_RISES
}
