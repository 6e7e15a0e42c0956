package io.gpusched.core.preemption;

import com.google.common.collect.Comparators;
import io.gpusched.core.ledger.Account;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.NonPreemptibleUse;
import io.gpusched.core.ledger.Scope;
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
  /** The settled usage of an account must pass a level. */
  public record Condition(Account account, Trend trend, long level) {
    /**
     * Returns whether it holds, now that the usage of its scope or of a child of that has changed.
     */
    public boolean isMetBy(Scope changed) {
      return switch (trend) {
        case RISES -> account.settled() > level;
        case FALLS -> account.settled() <= level;
        case CHILD_RISES ->
            changed.queue().borrowed(account.resource()) / changed.queue().spec().weight() > level;
      };
    }

    public boolean isLike(Condition other) {
      return trend == other.trend && account.equals(other.account);
    }

    /** Returns whichever of two conditions on one account and with one trend is met first. */
    public Condition orEarlier(Condition other) {
      return (trend != Trend.FALLS) == (other.level < level) ? other : this;
    }
  }

  private final List<Condition> conditions = new ArrayList<>(0);
  private @Nullable Instant until;
  private Demand.@Nullable Group shortOfRoom;
  private boolean placementCutShort;

  // What the search for victims met.
  boolean sawCandidate;
  boolean sawProtection;
  boolean sawFairShare;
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
    if (sawFairShare || sawProtection) {
      return sawFairShare ? Reason.FAIR_SHARE : Reason.PROTECTED;
    }
    return sawCandidate ? Reason.NO_ROOM : Reason.NO_CANDIDATES;
  }

  public void placementCutShort() {
    placementCutShort = true;
  }

  /** Records that any work which leaves one of these accounts, or begins to, could help. */
  public void untilRelieved(List<Account> accounts) {
    for (Account account : accounts) {
      Scope scope = account.scope() instanceof NonPreemptibleUse use ? use.root() : account.scope();
      add(new Condition(new Account(scope, account.resource()), Trend.FALLS, Long.MAX_VALUE));
    }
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

  public void until(Instant time) {
    until = until == null ? time : Comparators.min(until, time);
  }

  void shortOfRoom(Demand.Group group) {
    shortOfRoom = group;
  }
}
