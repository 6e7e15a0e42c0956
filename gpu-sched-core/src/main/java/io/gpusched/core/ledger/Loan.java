package io.gpusched.core.ledger;

/** The terms on which work starts in room that another workload has reserved by waiting. */
public enum Loan {
  /** Its time limit gives the room back in time. */
  BACKFILL,
  /** It is preempted when the owner can start. */
  PROVISIONAL,
  /** The owner waits for it to end, as for any other work. */
  OUTRIGHT
}
