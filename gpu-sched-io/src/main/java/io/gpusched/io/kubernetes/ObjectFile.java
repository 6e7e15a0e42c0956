package io.gpusched.io.kubernetes;

import io.gpusched.cluster.Node;
import io.gpusched.io.BadInputException;
import io.gpusched.io.check.ClusterSize;
import io.gpusched.io.text.TextFile;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.LoadSettings;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.dataformat.yaml.YAMLFactory;
import tools.jackson.dataformat.yaml.YAMLMapper;
import tools.jackson.dataformat.yaml.YAMLParser;

/**
 * Reads Kubernetes objects one at a time from YAML or JSON: lists, lone objects, or a run of them.
 */
public final class ObjectFile {
  private static final int MAX_MESSAGE = 300;
  private static final int MAX_DEPTH = 100;
  private static final int MAX_VALUES_IN_AN_OBJECT = 500_000;

  /** Above what Kubernetes stores in one object. The YAML parser slows down badly on long lines. */
  private static final int MAX_YAML_LINE = 2 << 20;

  private final TextFile file;
  private final JsonParser parser;
  private final Function<Map<String, Object>, Optional<Node>> sink;
  private final ClusterSize size = new ClusterSize();
  private int otherObjects;
  private int values;

  private ObjectFile(
      TextFile file, JsonParser parser, Function<Map<String, Object>, Optional<Node>> sink) {
    this.file = file;
    this.parser = parser;
    this.sink = sink;
  }

  /**
   * Gives each object to {@code sink}, without its null values.
   *
   * @param sink returns the node that an object stands for, if any, which counts towards the limits
   * @throws BadInputException with line, column and cause, also if the sink refuses an argument
   */
  public static void read(
      Path path, Consumer<String> warnings, Function<Map<String, Object>, Optional<Node>> sink) {
    TextFile file = TextFile.read(path, TextFile.MAX_MIB, warnings);
    try (JsonParser parser = parser(file)) {
      new ObjectFile(file, parser, sink).documents();
    } catch (JacksonException e) {
      throw fault(
          file, e.getLocation(), "not valid YAML or JSON: " + firstLine(e.getOriginalMessage()));
    }
  }

  private void documents() {
    for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
      if (token == JsonToken.START_OBJECT) {
        object(true);
      } else if (token != JsonToken.VALUE_NULL && !parser.getString().isEmpty()) {
        throw fault("expected a Kubernetes object. Give kubectl -o yaml or -o json");
      }
    }
  }

  private static JsonParser parser(TextFile file) {
    String text = file.text();
    if (text.stripLeading().startsWith("{")) {
      return JsonMapper.shared().createParser(text);
    }
    if (text.lines().anyMatch(line -> line.length() > MAX_YAML_LINE)) {
      throw fault(file, null, "a line is longer than the limit of 2 MiB");
    }
    LoadSettings settings =
        LoadSettings.builder().setCodePointLimit(Integer.MAX_VALUE).setBufferSize(1 << 16).build();
    return new YAMLMapper(YAMLFactory.builder().loadSettings(settings).build()).createParser(text);
  }

  private void object(boolean mayBeList) {
    TokenStreamLocation start = parser.currentTokenLocation();
    Map<String, Object> object = new HashMap<>();
    boolean isList = false;
    values = 0;
    while (parser.nextToken() == JsonToken.PROPERTY_NAME) {
      String name = parser.currentName();
      if (parser.nextToken() == JsonToken.START_ARRAY && mayBeList && name.equals("items")) {
        isList = true;
        items();
      } else {
        value(1).ifPresent(value -> object.put(name, value));
      }
    }
    try {
      if (!isList) {
        sink.apply(object).ifPresentOrElse(size::count, this::countOther);
      }
    } catch (IllegalArgumentException | ArithmeticException | DateTimeException e) {
      throw fault(file, start, firstLine(e.getMessage()));
    }
  }

  private void items() {
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      if (parser.currentToken() != JsonToken.START_OBJECT) {
        throw fault("expected a Kubernetes object");
      }
      object(false);
    }
  }

  private Optional<Object> value(int depth) {
    if (depth > MAX_DEPTH) {
      throw fault("nested deeper than the limit of " + MAX_DEPTH + " levels");
    }
    if (++values > MAX_VALUES_IN_AN_OBJECT) {
      throw fault("past the limit of 500,000 values in one object");
    }
    if (parser instanceof YAMLParser yaml && yaml.isCurrentAlias()) {
      throw fault("an alias, which kubectl never writes");
    }
    return switch (parser.currentToken()) {
      case VALUE_NULL -> Optional.empty();
      case VALUE_TRUE, VALUE_FALSE -> Optional.of(parser.getBooleanValue());
      case VALUE_NUMBER_INT -> Optional.of(parser.getNumberValue());
      case START_ARRAY -> {
        List<Object> list = new ArrayList<>();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          value(depth + 1).ifPresent(list::add);
        }
        yield Optional.of(list);
      }
      case START_OBJECT -> {
        Map<String, Object> map = new LinkedHashMap<>();
        while (parser.nextToken() == JsonToken.PROPERTY_NAME) {
          String name = parser.currentName();
          parser.nextToken();
          value(depth + 1).ifPresent(value -> map.put(name, value));
        }
        yield Optional.of(map);
      }
      default -> Optional.of(parser.getString());
    };
  }

  private void countOther() {
    if (++otherObjects > ClusterSize.MAX_WORKLOADS) {
      throw new IllegalArgumentException("past the limit of 2,000,000 objects other than nodes");
    }
  }

  private static String firstLine(@Nullable String message) {
    String line = String.valueOf(message).lines().findFirst().orElse("");
    return line.length() > MAX_MESSAGE ? line.substring(0, MAX_MESSAGE) + "..." : line;
  }

  private BadInputException fault(String cause) {
    return fault(file, parser.currentTokenLocation(), cause);
  }

  private static BadInputException fault(
      TextFile file, @Nullable TokenStreamLocation at, String cause) {
    return at == null || at.getLineNr() < 1
        ? new BadInputException(file.path() + ": " + cause)
        : file.place(at.getLineNr(), at.getColumnNr()).fault(cause);
  }
}
