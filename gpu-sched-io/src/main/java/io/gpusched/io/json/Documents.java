package io.gpusched.io.json;

import io.gpusched.io.BadInputException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.exc.InputCoercionException;
import tools.jackson.core.exc.JacksonIOException;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.core.exc.UnexpectedEndOfInputException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.exc.InvalidNullException;
import tools.jackson.databind.exc.InvalidTypeIdException;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.exc.UnrecognizedPropertyException;
import tools.jackson.databind.json.JsonMapper;

/** Writes and reads {@link Document}s, and puts what goes wrong into words. */
final class Documents {
  /** All that every version has in common. */
  record Header(@Nullable Integer version) {}

  private final JsonMapper mapper;

  Documents(NamedCode code) {
    mapper = Mapping.mapper(code);
  }

  String write(Document document) {
    try {
      return mapper.writeValueAsString(document);
    } catch (JacksonException e) {
      throw unwritable(e);
    }
  }

  void write(Document document, OutputStream out) {
    try {
      mapper.writeValue(out, document);
    } catch (JacksonException e) {
      throw unwritable(e);
    }
  }

  private static RuntimeException unwritable(JacksonException e) {
    return e.getCause() instanceof IOException cause
        ? new UncheckedIOException(cause)
        : new IllegalArgumentException(rootMessage(e), e);
  }

  <T> T read(String json, String kind, Function<Document, @Nullable T> content) {
    return read("the JSON", reader -> reader.readValue(json), kind, content);
  }

  <T> T read(Path file, String kind, Function<Document, @Nullable T> content) throws IOException {
    if (Files.size(file) > Mapping.MAX_BYTES) {
      throw new BadInputException(
          file + " is larger than the limit of " + (Mapping.MAX_BYTES >> 30) + " GiB");
    }
    try {
      return read(file.toString(), reader -> reader.readValue(file), kind, content);
    } catch (JacksonIOException e) {
      throw e.getCause();
    }
  }

  private <T> T read(
      String name,
      Function<ObjectReader, @Nullable Object> source,
      String kind,
      Function<Document, @Nullable T> content) {
    Document document;
    try {
      document = (Document) source.apply(mapper.readerFor(Document.class));
    } catch (JacksonIOException e) {
      throw e;
    } catch (JacksonException e) {
      // A newer version may have anything in it, so that is the cause if it is one.
      versionOf(source).ifPresent(version -> checkVersion(name, version));
      throw new BadInputException(name + describe(e));
    }
    if (document != null) {
      checkVersion(name, document.version());
    }
    T value = document == null ? null : content.apply(document);
    if (value == null) {
      throw new BadInputException(name + " has no field '" + kind + "'");
    }
    return value;
  }

  private Optional<Integer> versionOf(Function<ObjectReader, @Nullable Object> source) {
    try {
      Object header =
          source.apply(
              mapper
                  .readerFor(Header.class)
                  .without(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES));
      return Optional.ofNullable((Header) header).map(Header::version);
    } catch (JacksonException unreadable) {
      return Optional.empty();
    }
  }

  private static void checkVersion(String name, int version) {
    if (version != Document.VERSION) {
      throw new BadInputException(
          "%s has format version %d, and this release reads version %d%s"
              .formatted(
                  name,
                  version,
                  Document.VERSION,
                  version > Document.VERSION ? ". Use a newer release" : ""));
    }
  }

  private static String describe(JacksonException e) {
    String message = rootMessage(e);
    if (e instanceof UnexpectedEndOfInputException || message.contains("end-of-input")) {
      return " is cut short";
    }
    String path =
        e.getPath().stream()
            .map(
                step ->
                    step.getIndex() >= 0
                        ? "[" + step.getIndex() + "]"
                        : "." + step.getPropertyName())
            .collect(Collectors.joining());
    String place =
        (e.getLocation() == null || e.getLocation().getLineNr() < 0
                ? ""
                : ", line "
                    + e.getLocation().getLineNr()
                    + ", column "
                    + e.getLocation().getColumnNr())
            + (path.isEmpty() ? "" : ", at " + path);
    if (e instanceof UnrecognizedPropertyException) {
      return place + ": there is no such field";
    }
    if (e instanceof InvalidNullException missing) {
      return place + ": " + missing.getPropertyName() + " is missing or null";
    }
    if (e instanceof InputCoercionException) {
      return place + ": the number is out of range";
    }
    if (e instanceof StreamReadException) {
      return place + ": it is cut short, or is not valid JSON: " + message;
    }
    if (e instanceof MismatchedInputException wrong) {
      return place + ": the value is not " + expected(wrong);
    }
    return place + ": " + message;
  }

  private static String expected(MismatchedInputException e) {
    Class<?> type = e.getTargetType();
    if (type == null || e instanceof InvalidTypeIdException) {
      return "of a known kind";
    } else if (type.isEnum()) {
      return "one of " + Arrays.toString(type.getEnumConstants());
    } else if (type.isArray() || Collection.class.isAssignableFrom(type)) {
      return "a list";
    } else if (type == boolean.class || type == Boolean.class) {
      return "true or false";
    } else if (type.isPrimitive() || Number.class.isAssignableFrom(type)) {
      return "a number of the right kind";
    }
    return type == String.class ? "a text" : "one object";
  }

  private static String rootMessage(JacksonException e) {
    return e.getCause() instanceof IllegalArgumentException cause
        ? String.valueOf(cause.getMessage())
        : e.getOriginalMessage();
  }
}
