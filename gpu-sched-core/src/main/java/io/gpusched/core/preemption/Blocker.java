package io.gpusched.core.preemption;

import com.google.common.collect.Comparators;
import io.gpusched.core.ledger.Account;
import io.gpusched.core.ledger.Demand;
import io.gpusched.placement.Reason;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a failed attempt was short of: room, an account, a time or a hook's consent. The pending
 * queue reads it to know which events could help, and {@code explain} prints it.
 *
 * <p>Room that is freed on a node can help any workload that fits there, so that is not recorded.
 */
public final class Blocker {
  /** The settled usage of an account must rise above a level, or fall to it. */
  public record Condition(Account account, boolean rising, long level) {
    public boolean isMet() {
      return rising ? account.settled() > level : account.settled() <= level;
    }

    public boolean isLike(Condition other) {
      return rising == other.rising && account.equals(other.account);
    }

    /** Returns whichever of two conditions on one account and in one direction is met first. */
    public Condition orEarlier(Condition other) {
      return rising == (other.level < level) ? other : this;
    }
  }

  private final List<Condition> conditions = new ArrayList<>(0);
  private @Nullable Instant until;
  private Demand.@Nullable Group shortOfRoom;
  private boolean placementCutShort;

  // What the search for victims met.
  boolean sawCandidate;
  boolean sawProtection;
  boolean sawVeto;
  boolean wantsBorrower;
  boolean cutShort;

  /** Returns the changes of usage of which any one could help. */
  public List<Condition> conditions() {
    return conditions;
  }

  /** Returns when work that was too young to take no longer is, or null if there was none. */
  public @Nullable Instant until() {
    return until;
  }

  /** Returns replicas that were shown not to fit even with all the victims that they may take. */
  public Demand.@Nullable Group shortOfRoom() {
    return shortOfRoom;
  }

  /** Returns whether it could reclaim from a queue that went past its guarantee. */
  public boolean wantsBorrower() {
    return wantsBorrower;
  }

  public boolean wasVetoed() {
    return sawVeto;
  }

  /** Returns whether the search for free room ran out of budget. */
  public boolean wasPlacementCutShort() {
    return placementCutShort;
  }

  /** Returns why there are no victims. */
  public Reason whyNoVictims() {
    return cutShort ? Reason.SEARCH_LIMIT : obstacle();
  }

  /** Returns what stood in the way of the sets of victims that were tried. */
  public Reason obstacle() {
    if (sawVeto) {
      return Reason.VETOED;
    }
    if (until != null) {
      return Reason.MIN_RUNTIME;
    }
    if (sawProtection) {
      return Reason.PROTECTED;
    }
    return sawCandidate ? Reason.NO_ROOM : Reason.NO_CANDIDATES;
  }

  public void placementCutShort() {
    placementCutShort = true;
  }

  /** Records that any work which leaves one of these accounts, or begins to, could help. */
  public void untilRelieved(List<Account> accounts) {
    accounts.forEach(account -> add(new Condition(account, false, Long.MAX_VALUE)));
  }

  void add(Condition condition) {
    for (int i = 0; i < conditions.size(); i++) {
      if (conditions.get(i).isLike(condition)) {
        conditions.set(i, conditions.get(i).orEarlier(condition));
        return;
      }
    }
    conditions.add(condition);
  }

  void until(Instant time) {
    until = until == null ? time : Comparators.min(until, time);
  }

  void shortOfRoom(Demand.Group group) {
    shortOfRoom = group;
  }
}
