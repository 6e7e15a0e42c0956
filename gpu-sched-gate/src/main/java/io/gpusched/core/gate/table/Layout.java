package io.gpusched.core.gate.table;

/**
 * Where things lie in a table, in words. This is a stored format, which docs/gate.md describes: a
 * number here never changes. Words that have no name are spare, and start as zero.
 */
public final class Layout {
  /** The words before this one are the file's fixed header. */
  public static final int HEADER_WORDS = 32;

  /** Counts arrivals and departures, so that a reader can keep its list of clients. */
  static final int ROSTER_VERSION = 32;

  /** The last token that was given to a client. */
  public static final int LAST_TOKEN = 33;

  /** Not zero once a client has left for the file that replaces this one. */
  static final int REPLACED = 34;

  /** Three words: the settings that were last stated, for clients that state none. */
  static final int LAST_SETTINGS = 40;

  // The two parts of a GpuIdentity, and the way of counting that its index belongs to.
  static final int GPU_INDEX = 48;

  static final int GPU_UUID_HASH = 49;
  static final int GPU_NUMBERING = 50;

  /** Until when the GPU counts as taken, should the client that has it to itself be killed. */
  static final int TAKEN_UNTIL = 51;

  static final int FIRST_CELL = 512;
  public static final int CELLS = 1024;

  static final int FIRST_SLOT = FIRST_CELL + CELLS;
  public static final int SLOTS = 256;
  static final int SLOT_WORDS = 64;

  // Words of a slot that change while its client works. They fill one cache line.
  static final int TENANCY = 0;
  static final int ACTIVE_UNTIL = 1;
  static final int RANK = 2;
  static final int HEARTBEAT = 3;
  static final int WAITERS = 4;
  static final int WAITING_SINCE = 5;
  static final int LEASED_BYTES = 6;
  static final int PERMITS_TOPIC = 7;

  // Words of a slot that tell of its oldest wait for memory.
  static final int WANTED_BYTES = 8;
  static final int WANTED_SINCE = 9;
  static final int WANTED_HEARTBEAT = 10;

  /** Not zero while a client that waits to join lets others pass. */
  static final int STANDS_ASIDE = 11;

  static final int LEASES_TOPIC = 12;
  static final int DEPARTURE_TOPIC = 13;

  // Words of a slot that are fixed once its client is a member.
  static final int PROCESS = 16;
  static final int PID = 17;
  static final int PRIORITY = 18;
  static final int HOLD_OFF = 19;
  static final int COMPUTE_SHARE = 20;
  static final int MEMORY_LIMIT = 21;
  static final int ARRIVED = 22;
  static final int SETTINGS = 23; // Three words.
  static final int TICKET = 26;
  static final int NAME = 32;
  public static final int NAME_BYTES = 128;

  private Layout() {}

  /** Returns the size of a table that has {@code slots} slots. */
  public static int words(int slots) {
    return slot(slots);
  }

  static int slot(int index) {
    return FIRST_SLOT + index * SLOT_WORDS;
  }
}
