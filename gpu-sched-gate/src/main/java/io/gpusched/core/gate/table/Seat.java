package io.gpusched.core.gate.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpusched.gate.GateException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import java.util.function.LongSupplier;

/**
 * A client's own slot. Permits are counted without a lock. The other writes hold this object's
 * monitor, as {@link #leave} does, so that none lands on the slot's next tenant.
 */
public final class Seat {
  private final Table table;
  private final Words words;
  private final LongSupplier clock;
  private final int index;
  private final int slot;
  private final long token;
  private final Runnable farewell;
  private boolean left;

  // Guesses at two of its words, so that an uncontended permit reads each only in its
  // compare-and-set. A wrong guess makes that fail, and no more.
  private final long withoutPermits;
  private long lastActiveUntil = -1;

  Seat(Table table, int index, long token, Runnable farewell) {
    this.table = table;
    this.words = table.words();
    this.clock = table.clock();
    this.index = index;
    this.slot = Layout.slot(index);
    this.token = token;
    this.farewell = farewell;
    this.withoutPermits = Tenancy.of(token, Tenancy.MEMBER);
  }

  public long token() {
    return token;
  }

  /** Returns false once the client has left, or others have taken it for dead. */
  public boolean isHeld() {
    return Tenancy.token(words.get(slot)) == token;
  }

  /** Returns the error for a client that others have taken for dead. */
  public GateException lost() {
    String cause =
        Objects.requireNonNullElse(
            table.damage(),
            "its lock file was deleted, or was opened by other code in this process");
    return new GateException(
        "a client has lost its place at the gate of GPU %s, and must be closed, because %s"
            .formatted(table.gpuId(), cause));
  }

  /** Publishes the settings that it would join with, and that it is about to. */
  public synchronized void propose(Settings settings) {
    advance(Tenancy.CANDIDATE, Tenancy.QUEUED);
    if (!isHeld()) {
      throw lost();
    }
    Settings.erase(words, slot + Layout.SETTINGS);
    settings.write(words, slot + Layout.SETTINGS);
    advance(Tenancy.QUEUED, Tenancy.CANDIDATE);
  }

  /** Says whether others may join before it. */
  public synchronized void standAside(boolean aside) {
    if (isHeld()) {
      update(Layout.STANDS_ASIDE, aside ? 1 : 0);
    }
  }

  /** Joins, unless a rival has sent it back since {@link #propose}. */
  public boolean join() {
    return advance(Tenancy.CANDIDATE, Tenancy.MEMBER);
  }

  /** Joins whoever else is there, as a client must that is using the GPU already. */
  public void joinRegardless(Settings settings) {
    do {
      propose(settings);
    } while (!join());
  }

  /** Counts one more permit. Returns false if the seat is no longer held. */
  public boolean addPermit() {
    for (long word = withoutPermits; Tenancy.token(word) == token; word = words.get(slot)) {
      if (Tenancy.permits(word) == Tenancy.MAX_PERMITS) {
        throw new GateException(
            "a client holds " + Tenancy.MAX_PERMITS + " permits; are they being closed?");
      }
      if (words.compareAndSet(slot, word, word + 1)) {
        return true;
      }
    }
    return false;
  }

  /**
   * Starts a hold-off, and then counts one permit fewer. Returns false if the seat is no longer
   * held.
   */
  public boolean removePermit(long holdOff) {
    // Fields would be read again after each atomic step.
    Words all = words;
    int first = slot;
    long word = withoutPermits + 1;
    long known = lastActiveUntil;
    long activeUntil = clock.getAsLong() + holdOff;
    while (!((known >= activeUntil
            || all.compareAndSet(first + Layout.ACTIVE_UNTIL, known, activeUntil))
        && all.compareAndSet(first, word, word - 1))) {
      word = all.get(first);
      known = all.get(first + Layout.ACTIVE_UNTIL);
      if (Tenancy.token(word) != token) {
        return false;
      }
    }
    lastActiveUntil = activeUntil;
    if (Topic.isSubscribed(all.get(first + Layout.PERMITS_TOPIC))) {
      send(Topic.PERMITS);
    }
    return true;
  }

  public boolean hasPermits() {
    return Tenancy.permits(words.get(slot)) > 0;
  }

  /** Publishes the client's waiters. Others pass them unless this is repeated now and then. */
  public synchronized void setWaiting(long rank, int waiters, long since, long now) {
    if (isHeld()) {
      update(Layout.HEARTBEAT, now);
      update(Layout.WAITING_SINCE, since);
      boolean moved = update(Layout.RANK, rank);
      update(Layout.WAITERS, waiters);
      if (moved) {
        notifySubscribers(Topic.PERMITS);
      }
    }
  }

  public synchronized void setLeasedBytes(long bytes) {
    if (isHeld()) {
      update(Layout.LEASED_BYTES, bytes);
      notifySubscribers(Topic.LEASES);
    }
  }

  /** Publishes its oldest wait for memory, or that it has none if {@code bytes} is 0. */
  public synchronized void setWanted(long bytes, long since, long now) {
    if (isHeld()) {
      update(Layout.WANTED_HEARTBEAT, now);
      boolean isAnotherWait = update(Layout.WANTED_SINCE, since);
      if (update(Layout.WANTED_BYTES, bytes) || isAnotherWait) {
        notifySubscribers(Topic.LEASES);
      }
    }
  }

  /** Wakes the processes that wait for news on a topic, if there are any. */
  public void notifySubscribers(Topic topic) {
    if (Topic.isSubscribed(words.get(slot + topic.field))) {
      send(topic);
    }
  }

  private synchronized void send(Topic topic) {
    long word = words.get(slot + topic.field);
    if (Topic.isSubscribed(word) && isHeld()) {
      // Those who wake may subscribe again at once, so the next one must be ready first.
      announce(topic, word + 1);
      table.presence().send(token, topic.notification(word));
    }
  }

  private void announce(Topic topic, long word) {
    update(topic.field, table.presence().prepare(token, topic.notification(word)) ? word : 0);
  }

  /** Frees the slot and all that the client had, and returns its permits' count. */
  public synchronized int vacate() {
    return table.vacate(index, token);
  }

  /** Frees the slot if it is still held, and no longer shows as alive. It may be called again. */
  public synchronized void leave() {
    vacate();
    if (!left) {
      left = true;
      farewell.run();
    }
  }

  public Table table() {
    return table;
  }

  int index() {
    return index;
  }

  void describe(Profile profile) {
    // Spare words too: a later version takes zero to mean that this client predates them.
    for (int field = Layout.TENANCY + 1; field < Layout.SLOT_WORDS; field++) {
      update(field, 0);
    }
    long now = table.now();
    update(Layout.RANK, Rank.NONE);
    update(Layout.HEARTBEAT, now);
    update(Layout.ARRIVED, now);
    update(Layout.PROCESS, table.process());
    update(Layout.PID, ProcessHandle.current().pid());
    update(Layout.PRIORITY, profile.priority());
    update(Layout.HOLD_OFF, profile.holdOffNanos());
    update(Layout.COMPUTE_SHARE, Double.doubleToLongBits(profile.computeShare()));
    update(Layout.MEMORY_LIMIT, profile.memoryLimitBytes());
    update(Layout.TICKET, profile.ticket());
    for (Topic topic : Topic.values()) {
      announce(topic, Topic.FIRST);
    }
    ByteBuffer name = ByteBuffer.allocate(Layout.NAME_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    name.put(0, profile.name().getBytes(UTF_8));
    for (int field = Layout.NAME; name.hasRemaining(); field++) {
      update(field, name.getLong());
    }
    advance(Tenancy.CLAIMED, Tenancy.QUEUED);
  }

  private boolean advance(int from, int to) {
    return words.compareAndSet(slot, Tenancy.of(token, from), Tenancy.of(token, to));
  }

  /** Returns whether the word has changed. */
  private boolean update(int field, long value) {
    boolean differs = words.get(slot + field) != value;
    if (differs) {
      words.set(slot + field, value);
    }
    return differs;
  }
}
