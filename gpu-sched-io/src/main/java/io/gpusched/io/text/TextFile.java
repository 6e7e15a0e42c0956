package io.gpusched.io.text;

import com.ibm.icu.text.CharsetDetector;
import io.gpusched.io.BadInputException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** The text of a file or pipe in UTF-8, UTF-16 or Windows-1252, without its byte-order mark. */
public record TextFile(Path path, String text) {
  /** The size limit of a table and of a Kubernetes dump. */
  public static final int MAX_MIB = 256;

  private static final Charset WINDOWS_1252 = Charset.forName("windows-1252");

  /** ICU gives up to this much to an encoding for which it has no real evidence. */
  private static final int MERE_GUESS = 25;

  private static final Pattern ARCHIVE = Pattern.compile("PK\3\4|\u00d0\u00cf\21|\37\u2039");

  /** Reads a file of at most {@code maxMiB}, and refuses one that is not text. */
  public static TextFile read(Path path, int maxMiB, Consumer<String> warnings) {
    byte[] bytes = bytesOf(path, maxMiB);
    if (ARCHIVE.matcher(new String(Arrays.copyOf(bytes, 4), WINDOWS_1252)).lookingAt()) {
      throw new BadInputException(
          path + ": this is a workbook or an archive. Save it as CSV, or unpack it");
    }
    // Only the Unicode matches count: a few names are too little to tell code pages apart.
    Charset charset =
        Arrays.stream(new CharsetDetector().setText(bytes).detectAll())
            .filter(
                match -> match.getName().startsWith("UTF") && match.getConfidence() > MERE_GUESS)
            .map(match -> Charset.forName(match.getName()))
            .findFirst()
            .orElse(WINDOWS_1252);
    String text = new String(bytes, charset);
    TextFile file = new TextFile(path, text.startsWith("\ufeff") ? text.substring(1) : text);
    file.refuse("\0", "a NUL character, so this is not a text file");
    if (text.startsWith("\u00ef\u00bb\u00bf")) {
      throw new BadInputException(path + ": marked as UTF-8, but not valid. Save it as UTF-8");
    }
    if (text.contains("\ufffd") && !Arrays.equals(text.getBytes(charset), bytes)) {
      file.refuse("\ufffd", "not valid text in " + charset + ". Save the file as UTF-8");
    }
    if (charset.equals(WINDOWS_1252)) {
      IntStream.range(0, bytes.length)
          .filter(index -> bytes[index] < 0)
          .limit(1)
          .mapToObj(
              index -> file.placeOf(index) + ": not UTF-8, so the file is read as Windows-1252")
          .forEach(warnings);
    }
    return file;
  }

  /** Returns why a file could not be read or written, without its name. */
  public static String causeOf(IOException failure) {
    if (failure instanceof NoSuchFileException) {
      return "no such file or folder";
    }
    if (failure instanceof AccessDeniedException) {
      return "permission denied";
    }
    return String.valueOf(
        failure instanceof FileSystemException named ? named.getReason() : failure.getMessage());
  }

  /** Returns a place in this file. */
  public Place place(long line, int column) {
    return new Place(path.toString(), line, column, "");
  }

  /** Returns the place of the character at {@code index}. */
  public Place placeOf(int index) {
    int start = Math.max(text.lastIndexOf('\n', index - 1), text.lastIndexOf('\r', index - 1)) + 1;
    return place(text.substring(0, start).lines().count() + 1, index - start + 1);
  }

  private void refuse(String characters, String cause) {
    if (text.contains(characters)) {
      throw placeOf(text.indexOf(characters)).fault(cause);
    }
  }

  private static byte[] bytesOf(Path path, int maxMiB) {
    int limit = maxMiB << 20;
    if (Files.isDirectory(path)) {
      throw new BadInputException(path + ": this is a folder, not a file");
    }
    try (InputStream in = Files.newInputStream(path)) {
      // A pipe has no size, so only reading it shows whether it is too long.
      byte[] bytes = Files.size(path) > limit ? null : in.readNBytes(limit + 1);
      if (bytes == null || bytes.length > limit) {
        throw new BadInputException(path + ": larger than the limit of " + maxMiB + " MiB");
      }
      return bytes;
    } catch (IOException e) {
      throw new BadInputException(path + ": " + causeOf(e));
    }
  }
}
