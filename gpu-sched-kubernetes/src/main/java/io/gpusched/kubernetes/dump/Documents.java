package io.gpusched.kubernetes.dump;

import static com.google.common.base.Strings.nullToEmpty;

import com.google.common.base.Ascii;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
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
final class Documents {
  static final int MAX_DEPTH = 100;
  static final int MAX_VALUES_IN_AN_OBJECT = 500_000;

  /** Above what Kubernetes stores in one object. The YAML parser slows down badly on long lines. */
  static final int MAX_YAML_LINE = 2 << 20;

  private final JsonParser parser;
  private final Consumer<Map<String, Object>> sink;
  private int values;

  private Documents(JsonParser parser, Consumer<Map<String, Object>> sink) {
    this.parser = parser;
    this.sink = sink;
  }

  /**
   * Gives each object to {@code sink}, without its null values.
   *
   * @throws IllegalArgumentException with line, column and cause, also if the sink throws one
   */
  static void read(String text, Consumer<Map<String, Object>> sink) {
    try (JsonParser parser = parser(text)) {
      Documents documents = new Documents(parser, sink);
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        if (token == JsonToken.START_OBJECT) {
          documents.object(true);
        } else if (token != JsonToken.VALUE_NULL && !parser.getString().isEmpty()) {
          throw fault(
              parser.currentTokenLocation(),
              "expected a Kubernetes object. Give kubectl -o yaml or -o json");
        }
      }
    } catch (JacksonException e) {
      throw fault(e.getLocation(), "not valid YAML or JSON: " + firstLine(e.getOriginalMessage()));
    }
  }

  private static JsonParser parser(String text) {
    if (text.stripLeading().startsWith("{")) {
      return JsonMapper.shared().createParser(text);
    }
    if (text.lines().anyMatch(line -> line.length() > MAX_YAML_LINE)) {
      throw new IllegalArgumentException("a line is longer than the limit of 2 MiB");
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
        sink.accept(object);
      }
    } catch (IllegalArgumentException | ArithmeticException | DateTimeException e) {
      throw fault(start, firstLine(e.getMessage()));
    }
  }

  private void items() {
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      if (parser.currentToken() != JsonToken.START_OBJECT) {
        throw fault(parser.currentTokenLocation(), "expected a Kubernetes object");
      }
      object(false);
    }
  }

  private Optional<Object> value(int depth) {
    if (depth > MAX_DEPTH) {
      throw fault(
          parser.currentTokenLocation(),
          "nested deeper than the limit of " + MAX_DEPTH + " levels");
    }
    if (++values > MAX_VALUES_IN_AN_OBJECT) {
      throw fault(parser.currentTokenLocation(), "past the limit of 500,000 values in one object");
    }
    if (parser instanceof YAMLParser yaml && yaml.isCurrentAlias()) {
      throw fault(parser.currentTokenLocation(), "an alias, which kubectl never writes");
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

  private static String firstLine(@Nullable String message) {
    return Ascii.truncate(nullToEmpty(message).lines().findFirst().orElse(""), 300, "...");
  }

  private static IllegalArgumentException fault(@Nullable TokenStreamLocation place, String cause) {
    return new IllegalArgumentException(
        place == null || place.getLineNr() < 1
            ? cause
            : "line " + place.getLineNr() + ", column " + place.getColumnNr() + ": " + cause);
  }
}
