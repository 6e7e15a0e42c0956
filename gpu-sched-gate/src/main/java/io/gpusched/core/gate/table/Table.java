package io.gpusched.core.gate.table;

import io.gpusched.gate.GateException;
import java.util.List;
import java.util.function.LongPredicate;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The state of one gate: a slot for each client, and a cell for each permit when those are limited.
 *
 * <p>There is no lock and no shared total. A client writes its own slot, and learns the rest by
 * reading the others'. So there is no step at which a killed client leaves something to repair, or
 * at which a stopped one keeps others from anything but what it holds or is about to.
 */
public final class Table {
  private static final long TAKEN_NANOS = 3_000_000_000L;

  private final String gpuId;
  private final Words words;
  private final int slots;
  private final Presence presence;
  private final LongSupplier clock;

  private volatile Roster roster;

  /** The table that this one replaces, for as long as others may yet have to move from it. */
  private volatile @Nullable Table predecessor;

  private volatile @Nullable String damage;

  /** {@code clock} gives positive nanoseconds, the same for all who share {@code words}. */
  public Table(String gpuId, Words words, int slots, Presence presence, LongSupplier clock) {
    this.gpuId = gpuId;
    this.words = words;
    this.slots = slots;
    this.presence = presence;
    this.clock = clock;
    this.roster = new Roster(this);
  }

  /** Returns an empty table that only this JVM can see. */
  public static Table onHeap(String gpuId, int slots, LongSupplier clock) {
    return new Table(gpuId, Words.onHeap(Layout.words(slots)), slots, Presence.ONE_PROCESS, clock);
  }

  public String gpuId() {
    return gpuId;
  }

  public long now() {
    return clock.getAsLong();
  }

  public boolean spansProcesses() {
    return presence.spansProcesses();
  }

  public long process() {
    return presence.process();
  }

  /** Returns the clients. The result is the same object until one arrives or leaves. */
  public Roster roster() {
    Roster known = roster;
    if (!known.isCurrent()) {
      known = new Roster(this);
      roster = known;
    }
    return known;
  }

  /** Returns the words that change when a client comes or goes, or the file is replaced. */
  public Span rosterSpan() {
    return Span.read(words, Layout.ROSTER_VERSION);
  }

  /** Returns what was last stated. It is only a default: members' own settings come first. */
  public Settings lastSettings() {
    return Settings.read(words, Layout.LAST_SETTINGS);
  }

  /** Keeps what {@code settings} state for when the gate is empty. */
  public void remember(Settings settings) {
    settings.write(words, Layout.LAST_SETTINGS);
  }

  /**
   * Marks the GPU as taken for a little longer, or no longer. If the process that has it is killed,
   * its children may still use it, and this gives whoever looks after them time to join.
   */
  public void markTaken(boolean taken) {
    words.set(Layout.TAKEN_UNTIL, taken ? now() + TAKEN_NANOS : 0);
  }

  public boolean isMarkedTaken() {
    long left = words.get(Layout.TAKEN_UNTIL) - now();
    // A time from before a reboot may lie far ahead.
    return left > 0 && left <= TAKEN_NANOS;
  }

  public GpuIdentity identity() {
    return new GpuIdentity(words.get(Layout.GPU_INDEX), words.get(Layout.GPU_UUID_HASH));
  }

  /** Returns the way of counting GPUs that its index belongs to, or 0 if none was recorded. */
  public long numbering() {
    return words.get(Layout.GPU_NUMBERING);
  }

  /** Records the index that a client knows its GPU by, if it knows one, and any UUID with it. */
  public void identify(GpuIdentity gpu, long numbering) {
    if (gpu.index() != 0) {
      GpuIdentity all = numbering == numbering() ? gpu.orElse(identity()) : gpu;
      words.set(Layout.GPU_INDEX, all.index());
      words.set(Layout.GPU_UUID_HASH, all.uuidHash());
      words.set(Layout.GPU_NUMBERING, numbering);
    }
  }

  public boolean hasLiveClients() {
    long now = now();
    boolean any = roster().occupants().stream().anyMatch(client -> client.isAlive(now));
    rest();
    return any;
  }

  /** Tells the clients of an older table to move here. They count here meanwhile. */
  public void succeed(Table old) {
    old.forgetPredecessor();
    old.words.set(Layout.REPLACED, 1);
    old.words.incrementAndGet(Layout.ROSTER_VERSION);
    predecessor = old;
    words.incrementAndGet(Layout.ROSTER_VERSION);
  }

  public void forgetPredecessor() {
    Table old = predecessor;
    if (old != null) {
      predecessor = null;
      words.incrementAndGet(Layout.ROSTER_VERSION);
      old.rest();
    }
  }

  /** Returns whether some client has found the table's file deleted, and has moved on. */
  public boolean isReplaced() {
    return words.get(Layout.REPLACED) != 0;
  }

  /** Undoes the mark of having been replaced, for a file that is there after all. */
  public void markInPlace() {
    words.set(Layout.REPLACED, 0);
  }

  /** Records why all of its clients are about to lose their seats. */
  public void markDamaged(String cause) {
    damage = cause;
  }

  @Nullable String damage() {
    return damage;
  }

  /** Returns the clients that have yet to move here. Those of a damaged table never will. */
  List<Occupant> stragglers() {
    Table old = predecessor;
    return old == null || old.damage != null ? List.of() : old.roster().occupants();
  }

  /** Closes the files that it has open. It can still be used. */
  public void rest() {
    presence.rest();
  }

  /** Removes every dead client, whatever step it died at. */
  public void sweep() {
    // A token is announced before it enters the table, so the table must be read first.
    long[] before = new long[slots];
    for (int index = 0; index < slots; index++) {
      before[index] = words.get(Layout.slot(index));
    }
    LongPredicate alive = presence.sweep();
    for (int index = 0; index < slots; index++) {
      long token = Tenancy.token(before[index]);
      if (before[index] != 0 && !alive.test(token)) {
        vacate(index, token);
      }
    }
  }

  /** Gives a new client a slot, in which it is queued to join. */
  public Seat claim(Profile profile) {
    sweep();
    long token = Math.floorMod(words.incrementAndGet(Layout.LAST_TOKEN), Tenancy.MAX_TOKEN) + 1;
    Runnable farewell = presence.announce(token);
    for (int index = 0; index < slots; index++) {
      int slot = Layout.slot(index);
      if (words.get(slot) == 0
          && words.compareAndSet(slot, 0, Tenancy.of(token, Tenancy.CLAIMED))) {
        Seat seat = new Seat(this, index, token, farewell);
        seat.describe(profile);
        words.incrementAndGet(Layout.ROSTER_VERSION);
        return seat;
      }
    }
    farewell.run();
    throw new GateException(
        "the gate of GPU " + gpuId + " is full: it has " + slots + " clients; close some");
  }

  /**
   * Frees a slot, and with it all that its client had, unless it has already changed hands. Returns
   * how many permits that were.
   */
  int vacate(int index, long token) {
    int slot = Layout.slot(index);
    for (long word = words.get(slot);
        word != 0 && Tenancy.token(word) == token;
        word = words.get(slot)) {
      if (words.compareAndSet(slot, word, 0)) {
        words.incrementAndGet(Layout.ROSTER_VERSION);
        return Tenancy.permits(word);
      }
    }
    return 0;
  }

  LongSupplier clock() {
    return clock;
  }

  int slots() {
    return slots;
  }

  Words words() {
    return words;
  }

  Presence presence() {
    return presence;
  }
}
