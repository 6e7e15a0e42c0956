package io.gpusched.core.pending;

import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.UserState;
import io.gpusched.core.preemption.Need;
import io.gpusched.core.preemption.Preemptor;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.ReplicaGroup;
import java.time.Duration;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Blocked waiters that are alike. If the first cannot be served, the others cannot either. */
final class EquivalenceClass {
  /**
   * All that decides whether a waiter can be served, apart from its place in line.
   *
   * @param hookKeys what the host's hooks say of it
   */
  record Key(
      UserState user,
      int priority,
      List<ReplicaGroup> replicas,
      Constraints constraints,
      Optional<Duration> timeLimit,
      int traits,
      List<Object> hookKeys) {
    Key(Waiter waiter, Preemptor preemptor, List<Object> hookKeys) {
      this(
          waiter.demand.user(),
          waiter.workload().priority(),
          waiter.workload().replicaGroups(),
          waiter.workload().constraints(),
          waiter.workload().timeLimit(),
          bits(
              waiter.workload().isPreemptible(),
              waiter.stuck,
              waiter.backsOff,
              waiter.demand.insistedLevel() != null,
              preemptor.barred() == null,
              preemptor.preemptedBefore(),
              preemptor.mayBeProvisional(),
              Preemptor.wasPreemptedOften(waiter.demand)),
          hookKeys);
    }

    private static int bits(boolean... traits) {
      int bits = 0;
      for (boolean trait : traits) {
        bits = 2 * bits + (trait ? 1 : 0);
      }
      return bits;
    }
  }

  /** Null for a waiter whose failure says nothing about others. */
  final @Nullable Key key;

  /** Tells apart the classes that have one need. */
  final long serial;

  private final NavigableSet<Waiter> members = new TreeSet<>(Waiter.IN_LINE);

  /** Where it is indexed, and as what. Both are null once it is empty. */
  @Nullable Bucket bucket;

  @Nullable ClassEntry entry;

  /**
   * The reservation of a class's only waiter, and what that waiter needs. The index holds a smaller
   * need for it, since summaries cannot tell whose reservation is whose.
   */
  record Owner(ReservationState reservation, Need need) {}

  @Nullable Owner owner;

  /** When its first was last tried, by the count of its line's attempts. */
  long triedAt;

  EquivalenceClass(@Nullable Key key, long serial) {
    this.key = key;
    this.serial = serial;
  }

  @Nullable Waiter first() {
    return members.isEmpty() ? null : members.first();
  }

  void add(Waiter waiter) {
    members.add(waiter);
    waiter.blockedIn = this;
  }

  void remove(Waiter waiter) {
    members.remove(waiter);
    waiter.blockedIn = null;
  }
}
