package io.gpusched.core.gate.file;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.gpusched.core.gate.table.Layout;
import io.gpusched.gate.GateException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.zip.CRC32;

/** The start of a table's file, which never changes once the file has its name. */
final class Header {
  static final int BYTES = Layout.HEADER_WORDS * Long.BYTES;
  static final int FILE_BYTES = Layout.words(Layout.SLOTS) * Long.BYTES;

  private static final byte[] MAGIC = "GPUSGATE".getBytes(US_ASCII);
  private static final int VERSION = 1;

  private static final int VERSION_AT = 8;
  private static final int ID_AT = 16;
  private static final int CHECKSUM_AT = BYTES - Integer.BYTES;

  private Header() {}

  /** Returns the whole of a new file. */
  static ByteBuffer newFile(GpuName gpu) {
    ByteBuffer file = ByteBuffer.allocate(FILE_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    file.put(0, MAGIC).putInt(VERSION_AT, VERSION).put(ID_AT, gpu.toString().getBytes(US_ASCII));
    // Lock files may be left from a table that was deleted, and their tokens must not come again.
    file.putLong(Layout.LAST_TOKEN * Long.BYTES, HostClock.INSTANCE.getAsLong() / 1_000_000);
    return file.putInt(CHECKSUM_AT, checksum(file));
  }

  /**
   * Checks the first bytes of {@code file}, and returns the GPU's id as the file's creator spelled
   * it.
   */
  static String check(ByteBuffer start, long fileBytes, Path file, GpuName gpu) {
    ByteBuffer header = start.order(ByteOrder.LITTLE_ENDIAN);
    if (header.limit() >= ID_AT) {
      if (!header.slice(0, MAGIC.length).equals(ByteBuffer.wrap(MAGIC))) {
        throw damaged(file, "is corrupt or is not a gate file: its magic number is wrong");
      }
      long version = Integer.toUnsignedLong(header.getInt(VERSION_AT));
      if (version > VERSION) {
        throw new GateException(
            file
                + " has the newer format version "
                + version
                + ", and this gpu-sched reads version "
                + VERSION
                + "; upgrade it");
      }
    }
    if (fileBytes < FILE_BYTES) {
      throw damaged(file, "is too short: it has " + fileBytes + " of " + FILE_BYTES + " bytes");
    }
    if (header.getInt(CHECKSUM_AT) != checksum(header)) {
      throw damaged(file, "is corrupt: its header's checksum is wrong");
    }
    String id = US_ASCII.decode(header.slice(ID_AT, GpuName.MAX_LENGTH)).toString().trim();
    if (!id.equalsIgnoreCase(gpu.toString())) {
      throw damaged(file, "is the gate of another GPU, " + id);
    }
    return id;
  }

  private static int checksum(ByteBuffer header) {
    CRC32 crc = new CRC32();
    crc.update(header.slice(0, CHECKSUM_AT));
    return (int) crc.getValue();
  }

  private static GateException damaged(Path file, String fault) {
    return new GateException(
        file + " " + fault + "; it can be used again once its owner or root has deleted it");
  }
}
