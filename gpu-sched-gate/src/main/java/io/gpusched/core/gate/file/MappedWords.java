package io.gpusched.core.gate.file;

import io.gpusched.core.gate.table.Words;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Optional;

/** Words in a mapped file. The processor keeps them atomic across processes. */
final class MappedWords implements Words {
  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private final Path path;
  private volatile ByteBuffer file;

  MappedWords(Path path, ByteBuffer file) {
    this.path = path;
    this.file = file;
  }

  @Override
  public Optional<Path> file() {
    return Optional.of(path);
  }

  /** Leaves the file for an empty table, since touching a file that was cut short is a fault. */
  void detach() {
    file = ByteBuffer.allocateDirect(file.capacity());
  }

  @Override
  public long get(int index) {
    return (long) WORD.getVolatile(file, index * Long.BYTES);
  }

  @Override
  public void set(int index, long value) {
    WORD.setVolatile(file, index * Long.BYTES, value);
  }

  /**
   * Reads first, since on a file that was cut short a read throws, while an atomic update that has
   * not been compiled yet crashes the JVM.
   */
  @Override
  public boolean compareAndSet(int index, long expected, long value) {
    return get(index) == expected && WORD.compareAndSet(file, index * Long.BYTES, expected, value);
  }

  @Override
  public long incrementAndGet(int index) {
    // Until it is compiled, the JDK does this by a read and then a compare-and-set.
    return (long) WORD.getAndAdd(file, index * Long.BYTES, 1L) + 1;
  }
}
