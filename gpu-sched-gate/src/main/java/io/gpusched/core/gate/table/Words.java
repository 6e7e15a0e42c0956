package io.gpusched.core.gate.table;

import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLongArray;

/** An array of 64-bit words. Every access is atomic and sequentially consistent. */
public interface Words {
  long get(int index);

  void set(int index, long value);

  boolean compareAndSet(int index, long expected, long value);

  long incrementAndGet(int index);

  /** Returns the file that they lie in, if any. */
  default Optional<Path> file() {
    return Optional.empty();
  }

  /** Returns {@code count} zeros that only this JVM can see. */
  static Words onHeap(int count) {
    AtomicLongArray array = new AtomicLongArray(count);
    return new Words() {
      @Override
      public long get(int index) {
        return array.get(index);
      }

      @Override
      public void set(int index, long value) {
        array.set(index, value);
      }

      @Override
      public boolean compareAndSet(int index, long expected, long value) {
        return array.compareAndSet(index, expected, value);
      }

      @Override
      public long incrementAndGet(int index) {
        return array.incrementAndGet(index);
      }
    };
  }
}
