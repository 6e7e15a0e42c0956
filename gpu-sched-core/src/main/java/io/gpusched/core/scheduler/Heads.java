package io.gpusched.core.scheduler;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Knows which waiter is at the head of each queue, and since when. */
final class Heads {
  /** One queue's line. Only the first of each crowd is in it, as the others are further back. */
  static final class Line {
    private final NavigableSet<Waiter> firsts = new TreeSet<>(Waiter.IN_LINE);
    private @Nullable Waiter head;
    private Instant since = Instant.MIN;

    /** The version of the reservable room for which the head last found none. */
    long foundNoRoomAt = -1;

    @Nullable Waiter head() {
      return head;
    }

    Instant since() {
      return since;
    }
  }

  private final Map<String, Line> lines = new LinkedHashMap<>();
  private final Set<String> changed = new LinkedHashSet<>();

  Collection<Line> lines() {
    return lines.values();
  }

  @Nullable Line lineOf(Waiter waiter) {
    return lines.get(waiter.workload().queue());
  }

  /** Records that the first of a crowd has changed. Either may be absent, but not both. */
  void replace(@Nullable Waiter before, @Nullable Waiter after) {
    String queue = requireNonNull(before == null ? after : before).workload().queue();
    Line line = lines.computeIfAbsent(queue, absent -> new Line());
    if (before != null) {
      line.firsts.remove(before);
    }
    if (after != null) {
      line.firsts.add(after);
    }
    changed.add(queue);
  }

  /** Has a waiter's line looked at again, because it may have become fit or unfit to lead. */
  void review(Waiter waiter) {
    changed.add(waiter.workload().queue());
  }

  void reviewAll() {
    changed.addAll(lines.keySet());
  }

  /** Makes the first waiter that may lead the head of each line that has changed. */
  void update(Instant now, Predicate<Waiter> mayLead) {
    if (changed.isEmpty()) {
      return;
    }
    for (String queue : changed) {
      Line line = lines.get(queue);
      if (line == null || line.firsts.isEmpty()) {
        lines.remove(queue);
        continue;
      }
      Waiter head = Iterables.find(line.firsts, mayLead::test, null);
      if (!Objects.equals(head, line.head)) {
        line.head = head;
        line.since = now;
        line.foundNoRoomAt = -1;
      }
    }
    changed.clear();
  }
}
