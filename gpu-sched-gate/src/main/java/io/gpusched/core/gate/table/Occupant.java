package io.gpusched.core.gate.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A client as others see it. What changes is read from the table at each call. */
public final class Occupant {
  /** How long a client that was found alive is taken to be so. A probe costs system calls. */
  private static final long TRUST_NANOS = 50_000_000;

  /** A waiter that has not looked at the gate for this long is stopped, and others may pass it. */
  private static final long STOPPED_NANOS = 2_000_000_000;

  private final Table table;
  private final Words words;
  private final int index;
  private final int slot;
  private final long token;
  private final long process;
  private final long pid;
  private final Profile profile;

  private volatile long trustedUntil;
  private volatile long endedHoldOff;

  Occupant(Table table, int index, long token) {
    this.table = table;
    this.words = table.words();
    this.index = index;
    this.slot = Layout.slot(index);
    this.token = token;
    this.process = read(Layout.PROCESS);
    this.pid = read(Layout.PID);
    this.profile =
        new Profile(
            readName(),
            (int) read(Layout.PRIORITY),
            read(Layout.HOLD_OFF),
            Double.longBitsToDouble(read(Layout.COMPUTE_SHARE)),
            read(Layout.MEMORY_LIMIT),
            read(Layout.TICKET));
  }

  public long token() {
    return token;
  }

  public long pid() {
    return pid;
  }

  public Profile profile() {
    return profile;
  }

  public long arrived() {
    return read(Layout.ARRIVED);
  }

  public long process() {
    return process;
  }

  public Settings settings() {
    return Settings.read(words, slot + Layout.SETTINGS);
  }

  public boolean isMember() {
    return Tenancy.stage(tenancy()) == Tenancy.MEMBER;
  }

  /** Returns whether it is still in the table and is not stopped, but has yet to join. */
  public boolean waitsToJoin(long now) {
    int stage = Tenancy.stage(tenancy());
    return (stage == Tenancy.QUEUED || stage == Tenancy.CANDIDATE)
        && !isStopped(now)
        && read(Layout.STANDS_ASIDE) == 0;
  }

  /** Returns whether it is a member or is about to be one. */
  public boolean isEntering() {
    return Tenancy.stage(tenancy()) >= Tenancy.CANDIDATE;
  }

  /** Makes sure that it does not join without looking again. Returns false if it has joined. */
  public boolean sendBack() {
    words.compareAndSet(
        slot, Tenancy.of(token, Tenancy.CANDIDATE), Tenancy.of(token, Tenancy.QUEUED));
    return !isMember();
  }

  public int permits() {
    return Tenancy.permits(tenancy());
  }

  /** Returns when it last gave back a permit, or a time long ago. */
  public long lastRelease() {
    return read(Layout.ACTIVE_UNTIL) - profile.holdOffNanos();
  }

  public int waiters() {
    return (int) read(Layout.WAITERS);
  }

  public long waitingSince() {
    return read(Layout.WAITING_SINCE);
  }

  public long leasedBytes() {
    long bytes = read(Layout.LEASED_BYTES);
    return isMember() ? bytes : 0;
  }

  /** Returns the memory that it waits for. One that is stopped waits for none. */
  public long wantedBytes(long now) {
    long bytes = read(Layout.WANTED_BYTES);
    return bytes > 0 && isMember() && !isSilent(Layout.WANTED_HEARTBEAT, now) ? bytes : 0;
  }

  public long wantedSince() {
    return read(Layout.WANTED_SINCE);
  }

  /** Returns the rank of its first waiter, whether or not the client is stopped. */
  public long rank() {
    return read(Layout.RANK);
  }

  public boolean isStopped(long now) {
    return isSilent(Layout.HEARTBEAT, now);
  }

  private boolean isSilent(int heartbeat, long now) {
    return table.spansProcesses() && now - read(heartbeat) > STOPPED_NANOS;
  }

  /**
   * Returns when it stops holding back lower priorities, which is never while it holds or waits. A
   * waiter becomes a holder and then starts its hold-off, each step marked before the last is
   * unmarked, so reading in that order cannot miss all three.
   */
  public long activeUntil(long now) {
    boolean waits = rank() != Rank.NONE && !isStopped(now);
    long tenancy = tenancy();
    if (tenancy == 0) {
      return Long.MIN_VALUE;
    }
    if (waits || Tenancy.permits(tenancy) > 0) {
      return Long.MAX_VALUE;
    }
    long until = read(Layout.ACTIVE_UNTIL);
    if (until <= now && until != endedHoldOff) {
      endedHoldOff = until;
    }
    return until;
  }

  /** Returns whether it has done nothing since it was last seen inactive. Reads no clock. */
  public boolean isDormant() {
    return rank() == Rank.NONE && permits() == 0 && read(Layout.ACTIVE_UNTIL) == endedHoldOff;
  }

  /** Returns the words that change when it becomes active. */
  public Span activitySpan() {
    return Span.read(words, slot);
  }

  /** Returns whether it is in the table and lately was alive. A dead one is removed. */
  public boolean isAlive(long now) {
    if (tenancy() == 0) {
      return false;
    }
    if (now < trustedUntil) {
      return true;
    }
    if (!table.presence().isAlive(process, token)) {
      table.vacate(index, token);
      return false;
    }
    trustedUntil = now + TRUST_NANOS;
    return true;
  }

  /** Returns true if {@code wake} will run at its next news on a topic, and perhaps before. */
  public boolean subscribe(Topic topic, Runnable wake) {
    long word = read(topic.field);
    Runnable ask =
        () -> {
          words.compareAndSet(slot + topic.field, word, word | Topic.SUBSCRIBED);
          // What it did before it was asked takes one more look to find.
          wake.run();
        };
    return word != 0
        && table.presence().subscribe(process, token, topic.notification(word), ask, wake);
  }

  /** Returns its first word, or zero once it has lost the slot. */
  long tenancy() {
    long word = read(Layout.TENANCY);
    return Tenancy.token(word) == token ? word : 0;
  }

  private long read(int field) {
    return words.get(slot + field);
  }

  private String readName() {
    ByteBuffer bytes = ByteBuffer.allocate(Layout.NAME_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    for (int word = Layout.NAME; bytes.hasRemaining(); word++) {
      bytes.putLong(read(word));
    }
    int length = 0;
    while (length < Layout.NAME_BYTES && bytes.get(length) != 0) {
      length++;
    }
    return new String(bytes.array(), 0, length, UTF_8);
  }
}
