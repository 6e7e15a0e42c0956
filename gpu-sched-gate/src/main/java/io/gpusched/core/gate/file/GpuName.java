package io.gpusched.core.gate.file;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.gpusched.core.gate.table.GpuIdentity;
import java.util.Locale;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A GPU id in its one canonical form, so that two spellings never make two gates. */
public final class GpuName {
  static final int MAX_LENGTH = 128;
  private static final int MOST_INDEX_DIGITS = 9;

  private static final Pattern UUID =
      Pattern.compile(
          "(GPU-|MIG-|MIG-GPU-)?(\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12})(/\\d+/\\d+)?",
          Pattern.CASE_INSENSITIVE);
  private static final Pattern INDEX = Pattern.compile("0*(\\d+)");
  private static final Pattern PLAIN = Pattern.compile("\\w[\\w.:-]*");

  private final String id;

  private GpuName(String id) {
    this.id = id;
  }

  /** Parses a UUID as the driver prints it or bare, an index, or a plain name. */
  public static GpuName parse(String text) {
    String id = text.strip();
    if (id.length() > MAX_LENGTH) {
      throw new IllegalArgumentException(
          "a GPU id has at most " + MAX_LENGTH + " characters, but this has " + id.length());
    }
    Matcher uuid = UUID.matcher(id);
    if (uuid.matches()) {
      return new GpuName(
          (uuid.group(1) == null ? "GPU-" : uuid.group(1).toUpperCase(Locale.ROOT))
              + uuid.group(2).toLowerCase(Locale.ROOT)
              + (uuid.group(3) == null ? "" : uuid.group(3)));
    }
    Matcher index = INDEX.matcher(id);
    if (index.matches()) {
      return new GpuName(index.group(1));
    }
    if (!PLAIN.matcher(id).matches()) {
      throw new IllegalArgumentException(
          "a GPU id is a UUID, an index, or a name of letters, digits and _ . : - that starts"
              + " with a letter, a digit or _, but is '"
              + text
              + "'");
    }
    return new GpuName(id);
  }

  /** Reverses {@link #fileStem}, but for case. */
  static GpuName ofFileStem(String stem) {
    return parse(stem.replace('+', '/'));
  }

  /** Returns what the name says of the GPU. A plain name, or that of a MIG device, says nothing. */
  GpuIdentity identity() {
    if (id.length() <= MOST_INDEX_DIGITS && INDEX.matcher(id).matches()) {
      return new GpuIdentity(Long.parseLong(id) + 1, 0);
    }
    if (id.startsWith("GPU-") && UUID.matcher(id).matches()) {
      long hash = java.util.UUID.nameUUIDFromBytes(id.getBytes(US_ASCII)).getMostSignificantBits();
      return new GpuIdentity(0, hash);
    }
    return GpuIdentity.UNKNOWN;
  }

  /** Returns whether one of two names is an index and the other a UUID. */
  boolean isOfTheOtherKindThan(GpuName other) {
    GpuIdentity both = identity().orElse(other.identity());
    return both.index() != 0 && both.uuidHash() != 0;
  }

  /** Returns what the gate's file names start with. It never contains a slash or an at sign. */
  String fileStem() {
    return id.toLowerCase(Locale.ROOT).replace('/', '+');
  }

  @Override
  public String toString() {
    return id;
  }
}
