package io.gpusched.core.pending;

import com.google.common.collect.Iterators;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.UserState;
import io.gpusched.queue.QueueTree;
import io.gpusched.scheduler.PendingQuery;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Some waiters in the order in which they would be served: owners of reservations, the lines, and
 * held ones. It is worked out as it is read, and only until the waiters or the ledger change.
 */
public final class Listing implements Iterator<Waiter> {
  /**
   * How far a listing has come. It goes by names, since queues and lines may be made anew.
   *
   * @param lastOfLine the last waiter that each line has given
   * @param started what each queue and user has been charged for those
   */
  record Cursor(
      Set<String> owners,
      Map<LineName, Waiter> lastOfLine,
      Map<FairShare.Key, long[]> started,
      @Nullable Waiter lastHeld)
      implements PendingQuery.Cursor {
    static final Cursor START = new Cursor(Set.of(), Map.of(), Map.of(), null);
  }

  record LineName(FairShare.Key user, int priority) {}

  private final Iterator<Waiter> owners;
  private final Turn lines;
  private final Iterator<Waiter> held;
  private final int size;
  private final Set<String> ownersGiven;
  private @Nullable Waiter lastHeld;

  Listing(
      PendingQuery query,
      List<Waiter> allOwners,
      Collection<Line> allLines,
      NavigableSet<Waiter> allHeld,
      QueueState root,
      Turn.Shares shares) {
    Predicate<UserState> matches =
        user ->
            QueueTree.contains(query.queue(), user.queue().path())
                && query.user().map(user.name()::equals).orElse(true);
    Predicate<Waiter> isListed = waiter -> matches.test(waiter.demand.user());
    Cursor from = (Cursor) query.cursor().orElse(Cursor.START);
    owners =
        allOwners.stream()
            .filter(isListed)
            .filter(owner -> !from.owners.contains(owner.id()))
            .iterator();
    ownersGiven = new HashSet<>(from.owners);
    List<Line> some = allLines.stream().filter(line -> matches.test(line.user)).toList();
    lines = Turn.ofAll(some, Predicate.not(Set.copyOf(allOwners)::contains), root, shares, from);
    lastHeld = from.lastHeld;
    held =
        Iterators.filter(
            (lastHeld == null ? allHeld : allHeld.tailSet(lastHeld, false)).iterator(),
            isListed::test);
    boolean listsAll = query.user().isEmpty() && query.queue().equals(QueueTree.ROOT);
    size =
        some.stream().mapToInt(line -> line.waiters.size()).sum()
            + (listsAll ? allHeld.size() : (int) allHeld.stream().filter(isListed).count());
    if (query.cursor().isEmpty()) {
      Iterators.advance(this, query.offset());
    }
  }

  /** Returns how many waiters match, from the first on. */
  public int size() {
    return size;
  }

  @Override
  public boolean hasNext() {
    return owners.hasNext() || lines.hasNext() || held.hasNext();
  }

  @Override
  public Waiter next() {
    if (owners.hasNext()) {
      Waiter owner = owners.next();
      ownersGiven.add(owner.id());
      return owner;
    }
    if (lines.hasNext()) {
      return lines.take();
    }
    lastHeld = held.next();
    return lastHeld;
  }

  /** Returns a cursor from which another listing goes on, without passing over these again. */
  public PendingQuery.Cursor cursor() {
    Cursor cursor = new Cursor(Set.copyOf(ownersGiven), new HashMap<>(), new HashMap<>(), lastHeld);
    lines.recordIn(cursor);
    return cursor;
  }
}
