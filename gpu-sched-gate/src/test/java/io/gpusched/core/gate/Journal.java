package io.gpusched.core.gate;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** What a process was granted and when, by its own account, in a mapped file that outlives it. */
final class Journal {
  /** A permit, or a lease if {@code bytes} is positive. The times are of the shared clock. */
  record Entry(int priority, long bytes, long askedAt, long from, long until, long activeUntil) {}

  private static final int FIELDS = 6;
  private static final int CAPACITY = 1 << 20;

  private final LongBuffer words;

  Journal(Path file) throws IOException {
    try (FileChannel channel = FileChannel.open(file, CREATE, READ, WRITE)) {
      words =
          channel
              .map(FileChannel.MapMode.READ_WRITE, 0, (long) CAPACITY * FIELDS * Long.BYTES)
              .order(ByteOrder.nativeOrder())
              .asLongBuffer();
    }
  }

  long size() {
    VarHandle.acquireFence();
    return words.get(0);
  }

  /** Records a grant that has just been made, and returns its place. */
  synchronized int begin(int priority, long bytes, long askedAt, long grantedAt) {
    long size = size();
    int at = (int) (size + 1) * FIELDS;
    words.put(at, new long[] {priority, bytes, askedAt, grantedAt, Long.MAX_VALUE, Long.MAX_VALUE});
    VarHandle.releaseFence();
    words.put(0, size + 1);
    return at;
  }

  /** Records that a grant is about to be given back. */
  void end(int at, long holdOffNanos) {
    long now = System.nanoTime();
    words.put(at + 5, now + holdOffNanos).put(at + 4, now);
    VarHandle.fullFence();
  }

  /** Returns the entries, none of which lasts beyond {@code killedAt}. */
  List<Entry> read(long killedAt) {
    List<Entry> entries = new ArrayList<>();
    for (int at = FIELDS; at <= size() * FIELDS; at += FIELDS) {
      long from = words.get(at + 3);
      long last = Math.max(from, killedAt);
      entries.add(
          new Entry(
              (int) words.get(at),
              words.get(at + 1),
              words.get(at + 2),
              from,
              Math.min(words.get(at + 4), last),
              Math.min(words.get(at + 5), last)));
    }
    return entries;
  }
}
