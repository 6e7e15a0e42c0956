package io.gpusched.cli.input;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.ByteSource;
import com.google.common.io.CharStreams;
import com.google.common.io.MoreFiles;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CodingErrorAction;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A file or pipe of text in UTF-8, UTF-16 or Windows-1252, which can be read several times. */
public final class TextFile {
  private static final Charset WINDOWS_1252 = Charset.forName("windows-1252");

  /** Stands for bytes that the character set lacks. No text holds it. */
  private static final char UNDECODABLE = '\uffff';

  private final Path path;
  private final ByteSource bytes;
  private final Charset charset;
  private long lines;

  private TextFile(Path path, ByteSource bytes, Charset charset) {
    this.path = path;
    this.bytes = bytes;
    this.charset = charset;
  }

  /** Returns the whole text of a file of at most {@code maxMiB}, without its byte-order mark. */
  public static String read(Path path, int maxMiB) {
    try (Reader text = of(path, maxMiB, warning -> {}).open()) {
      return CharStreams.toString(text);
    } catch (IOException e) {
      throw unreadable(path, e);
    }
  }

  static TextFile of(Path path, int maxMiB, Consumer<String> warnings) throws IOException {
    ByteSource bytes = bytesOf(path, maxMiB);
    String start = HexFormat.of().formatHex(bytes.slice(0, 4).read());
    if (start.equals("504b0304") || start.equals("d0cf11e0") || start.startsWith("1f8b")) {
      throw new BadInputException(
          path + ": this is a workbook or an archive. Save it as CSV, or unpack it");
    }
    Charset charset = charsetOf(start);
    TextFile file = new TextFile(path, bytes, charset);
    Place foreign = file.scan();
    if (foreign != null && charset.equals(UTF_8) && !start.startsWith("efbbbf")) {
      warnings.accept(foreign + ": not UTF-8, so the file is read as Windows-1252");
      file = new TextFile(path, bytes, WINDOWS_1252);
      foreign = file.scan();
    }
    if (foreign != null) {
      throw foreign.fault("not valid text in " + file.charset + ". Save the file as UTF-8");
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

  static BadInputException unreadable(Path path, IOException failure) {
    return new BadInputException(path + ": " + causeOf(failure));
  }

  long lines() {
    return lines;
  }

  Place place(long line, int column) {
    return new Place(path.toString(), line, column, "");
  }

  BufferedReader open() throws IOException {
    CharsetDecoder decoder =
        charset
            .newDecoder()
            .onMalformedInput(CodingErrorAction.REPLACE)
            .onUnmappableCharacter(CodingErrorAction.REPLACE)
            .replaceWith(String.valueOf(UNDECODABLE));
    BufferedReader text = new BufferedReader(new InputStreamReader(bytes.openStream(), decoder));
    try {
      text.mark(1);
      if (text.read() != '\ufeff') {
        text.reset();
      }
      return text;
    } catch (IOException e) {
      text.close();
      throw e;
    }
  }

  private static ByteSource bytesOf(Path path, int maxMiB) throws IOException {
    int limit = maxMiB << 20;
    ByteSource bytes = MoreFiles.asByteSource(path);
    if (Files.isDirectory(path)) {
      throw new BadInputException(path + ": this is a folder, not a file");
    }
    if (!Files.isRegularFile(path)) {
      try (InputStream pipe = bytes.openStream()) {
        bytes = ByteSource.wrap(pipe.readNBytes(limit + 1));
      }
    }
    if (bytes.size() > limit) {
      throw new BadInputException(path + ": larger than the limit of " + maxMiB + " MiB");
    }
    return bytes;
  }

  /** UTF-16 shows in its byte-order mark, or in the zero half of a first, ASCII character. */
  private static Charset charsetOf(String hex) {
    if (hex.startsWith("fffe") || hex.startsWith("00", 2)) {
      return UTF_16LE;
    }
    return hex.startsWith("feff") || hex.startsWith("00") ? UTF_16BE : UTF_8;
  }

  /** Counts the lines. Returns the first place that cannot be decoded, if there is one. */
  private @Nullable Place scan() throws IOException {
    int column = 0;
    char previous = ' ';
    char[] block = new char[8192];
    try (Reader text = open()) {
      for (int count = text.read(block); count > 0; count = text.read(block)) {
        for (int i = 0; i < count; previous = block[i++]) {
          if (block[i] == UNDECODABLE) {
            return place(lines + 1, column + 1);
          }
          if (block[i] == 0) {
            throw place(lines + 1, column + 1).fault("a NUL character, so this is not a text file");
          }
          if (block[i] == '\r' || (block[i] == '\n' && previous != '\r')) {
            lines++;
          }
          column = block[i] == '\r' || block[i] == '\n' ? 0 : column + 1;
        }
      }
    }
    lines += column == 0 ? 0 : 1;
    return null;
  }
}
