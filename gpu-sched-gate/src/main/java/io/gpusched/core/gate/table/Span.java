package io.gpusched.core.gate.table;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;

/** Some bytes of a table as they were, by which another process can tell that they have changed. */
public record Span(Path file, int offset, ByteBuffer bytes) {
  /** As many as change in a slot while its client works. */
  public static final int BYTES = (Layout.LEASED_BYTES + 1) * Long.BYTES;

  static Span read(Words words, int first) {
    ByteBuffer bytes = ByteBuffer.allocate(BYTES).order(ByteOrder.LITTLE_ENDIAN);
    for (int word = first; bytes.hasRemaining(); word++) {
      bytes.putLong(words.get(word));
    }
    return new Span(words.file().orElseThrow(), first * Long.BYTES, bytes.flip());
  }
}
