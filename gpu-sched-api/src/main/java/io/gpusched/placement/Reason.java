package io.gpusched.placement;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Why a workload waits, why it takes no victims, or why its reservation ended. Later releases add
 * reasons, so this is not an enum: compare with {@code equals}, and expect ones you do not know.
 */
public final class Reason {
  private static final Map<String, Reason> BY_CODE = new HashMap<>();

  /** It can start, or reserve, in the next round of scheduling. */
  public static final Reason READY = new Reason("ready");

  /** It is not waiting: it runs, or is stopping. */
  public static final Reason ALLOCATED = new Reason("allocated");

  /** No workload with this id waits or runs. */
  public static final Reason UNKNOWN_WORKLOAD = new Reason("unknown-workload");

  /** Its queue is not a leaf of the tree. */
  public static final Reason UNKNOWN_QUEUE = new Reason("unknown-queue");

  /** It would pass the maximum of a queue. */
  public static final Reason QUEUE_LIMIT = new Reason("queue-limit");

  /** It would pass what a queue allows each user. */
  public static final Reason USER_LIMIT = new Reason("user-limit");

  /** It is not preemptible, and would take for good what other queues are guaranteed. */
  public static final Reason GUARANTEED_TO_OTHERS = new Reason("guaranteed-to-others");

  /** The nodes lack free room. As a reason for no victims: the possible ones free too little. */
  public static final Reason NO_ROOM = new Reason("no-room");

  /** It would not fit these nodes even if they were empty. */
  public static final Reason NEVER_FITS = new Reason("never-fits");

  /** The room that it needs is reserved for others. */
  public static final Reason RESERVED_FOR_OTHERS = new Reason("reserved-for-others");

  /** It has a reservation, and waits for the work in it to be released. */
  public static final Reason AWAITING_RELEASE = new Reason("awaiting-release");

  /** Its last launch failed, or its GPUs were often reclaimed, and it is not tried again yet. */
  public static final Reason BACKING_OFF = new Reason("backing-off");

  /** The host holds it. A reservation ends for this reason too. */
  public static final Reason HELD = new Reason("held");

  /** The room that it needs is set aside by a window, before which it is not sure to end. */
  public static final Reason SET_ASIDE = new Reason("set-aside");

  /** No estimate of its start: it waits for work that has no time limit. */
  public static final Reason NO_TIME_LIMIT = new Reason("no-time-limit");

  /** No estimate of its start: too much must start or end before it. */
  public static final Reason TOO_FAR_BACK = new Reason("too-far-back");

  /** A search ran out of its budget, so a solution may exist. */
  public static final Reason SEARCH_LIMIT = new Reason("search-limit");

  /** A policy, filter or hook threw an exception. */
  public static final Reason HOOK_FAILED = new Reason("hook-failed");

  /** No victims: the workload, or the scheduler, is set not to preempt. */
  public static final Reason MAY_NOT_PREEMPT = new Reason("may-not-preempt");

  /** No victims: it has not yet waited for its queue's preemption delay. */
  public static final Reason PREEMPTION_DELAY = new Reason("preemption-delay");

  /** No victims: nothing preemptible ranks below it, or borrows what it is owed. */
  public static final Reason NO_CANDIDATES = new Reason("no-candidates");

  /** No victims: those it needs are within their queue's guarantee. */
  public static final Reason PROTECTED = new Reason("protected");

  /** No victims: its queue would then have more than its fair share beside theirs. */
  public static final Reason FAIR_SHARE = new Reason("fair-share");

  /**
   * No victims: those it needs have not had their minimum runtime, or could not be stopped lately.
   */
  public static final Reason MIN_RUNTIME = new Reason("min-runtime");

  /** No victims: the host vetoed them. */
  public static final Reason VETOED = new Reason("vetoed");

  /** A reservation ended because its owner started. */
  public static final Reason STARTED = new Reason("started");

  /** A reservation ended because its owner was withdrawn. */
  public static final Reason WITHDRAWN = new Reason("withdrawn");

  /** A reservation ended because its node, a device or its quota is no longer there for it. */
  public static final Reason ROOM_LOST = new Reason("room-lost");

  /** A reservation ended because a workload that could preempt its owner needed the room. */
  public static final Reason DISPLACED = new Reason("displaced");

  /** A reservation ended because a victim overstayed the timeout, or could not be stopped. */
  public static final Reason VICTIM_STAYED = new Reason("victim-stayed");

  /** A reservation made by waiting gave way to other work, since it had stalled or kept no GPU. */
  public static final Reason LAPSED = new Reason("lapsed");

  /** A reservation ended because its owner got another, as by preempting after it had waited. */
  public static final Reason REPLACED = new Reason("replaced");

  /** A reservation ended because the moved workload that it was for was not submitted again. */
  public static final Reason NOT_RESUBMITTED = new Reason("not-resubmitted");

  private final String code;

  private Reason(String code) {
    this.code = code;
    BY_CODE.put(code, this);
  }

  /** Returns the reason of a code that {@link #toString()} gave, if this release has it. */
  public static Optional<Reason> ofCode(String code) {
    return Optional.ofNullable(BY_CODE.get(code));
  }

  /** Returns a stable code in lower case, such as {@code queue-limit}. */
  @Override
  public String toString() {
    return code;
  }
}
