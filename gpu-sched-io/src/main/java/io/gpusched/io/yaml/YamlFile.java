package io.gpusched.io.yaml;

import io.gpusched.io.text.DecimalMarks;
import io.gpusched.io.text.Names;
import io.gpusched.io.text.Place;
import io.gpusched.io.text.TextFile;
import io.gpusched.io.text.Value;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.common.Anchor;
import org.snakeyaml.engine.v2.composer.Composer;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.parser.Parser;
import org.snakeyaml.engine.v2.parser.ParserImpl;
import org.snakeyaml.engine.v2.scanner.StreamReader;

/**
 * One YAML document as a tree that knows its lines. Size and depth are checked before it is built.
 */
final class YamlFile {
  private static final int MAX_MIB = 2;
  private static final int MAX_VALUES = 200_000;
  private static final int MAX_DEPTH = 80;

  private static final LoadSettings SETTINGS =
      LoadSettings.builder()
          .setMaxAliasesForCollections(MAX_VALUES)
          .setAllowNonScalarKeys(true)
          .setBufferSize(1 << 16)
          .build();

  /** A key of a mapping, with what it maps to. */
  record Entry(Value key, Node node) {}

  private record Open(Optional<Anchor> anchor, int valuesBefore) {}

  private final TextFile file;
  private final DecimalMarks marks;
  private Optional<Mark> reached = Optional.empty();

  YamlFile(Path path, DecimalMarks marks, Consumer<String> warnings) {
    file = new TextFile(path, TextFile.read(path, MAX_MIB, warnings).text().replace('\u00a0', ' '));
    this.marks = marks;
  }

  Node root() {
    try {
      checkLimits();
      return new Composer(SETTINGS, parser())
          .getSingleNode()
          .orElseThrow(() -> file.place(1, 1).fault("the file is empty"));
    } catch (MarkedYamlEngineException e) {
      String context =
          e.getContext() == null || e.getContext().isBlank() ? "" : e.getContext() + ", ";
      throw place(e.getProblemMark()).fault("not valid YAML: " + context + e.getProblem());
    } catch (ReaderException e) {
      throw file.placeOf(Math.max(0, file.text().indexOf(e.getCodePoint())))
          .fault("YAML does not allow the character U+%04X".formatted(e.getCodePoint()));
    } catch (NumberFormatException e) {
      throw place(reached).fault("not valid YAML from here on: an escape names no character");
    } catch (YamlEngineException | IllegalArgumentException e) {
      throw place(reached).fault("not valid YAML from here on: " + e.getMessage());
    }
  }

  Place place(Node node) {
    return place(node.getStartMark());
  }

  static boolean isEmpty(Node node) {
    return node instanceof ScalarNode scalar
        && (Names.clean(scalar.getValue()).isEmpty()
            || (scalar.isPlain() && List.of("~", "null").contains(scalar.getValue())));
  }

  Value scalar(Node node, String label) {
    Place place = place(node).labelled(label);
    if (!(node instanceof ScalarNode scalar) || isEmpty(node)) {
      throw place.fault(
          isEmpty(node) ? "the value is missing" : "expected one value, not a list or mapping");
    }
    return new Value(place, Names.clean(scalar.getValue()), "", marks);
  }

  List<Node> list(Node node, String expected) {
    if (!(node instanceof SequenceNode sequence)) {
      throw place(node).fault("expected " + expected);
    }
    return sequence.getValue();
  }

  /**
   * Returns a mapping's entries, and those merged in with {@code <<}, by their keys' usual
   * spelling.
   */
  Map<String, Entry> entries(Node node, String expected, UnaryOperator<String> spelling) {
    if (!(node instanceof MappingNode mapping)) {
      throw place(node).fault("expected " + expected);
    }
    Map<String, Entry> entries = new LinkedHashMap<>();
    Map<String, Entry> merged = new LinkedHashMap<>();
    for (NodeTuple tuple : mapping.getValue()) {
      Value key = scalar(tuple.getKeyNode(), "");
      Node value = tuple.getValueNode();
      if (key.text().equals("<<")) {
        for (Node source : value instanceof SequenceNode many ? many.getValue() : List.of(value)) {
          entries(source, expected, spelling).forEach(merged::putIfAbsent);
        }
      } else if (entries.put(spelling.apply(key.text()), new Entry(key, value)) != null) {
        throw key.fault("is given twice");
      }
    }
    merged.forEach(entries::putIfAbsent);
    return entries;
  }

  /** Counts each alias as a copy of what it names, so that nothing small unfolds into much. */
  private void checkLimits() {
    Map<Anchor, Integer> sizes = new HashMap<>();
    Deque<Open> open = new ArrayDeque<>();
    int values = 0;
    for (Parser events = parser(); events.hasNext(); ) {
      Event event = events.next();
      reached = event.getEndMark();
      if (event instanceof AliasEvent alias) {
        Integer size = sizes.get(alias.getAlias());
        if (size == null) {
          String name = Names.quote(alias.getAlias().getValue());
          throw place(event.getStartMark())
              .fault("the alias " + name + " names nothing that is complete before it");
        }
        values += size;
      } else if (event instanceof ScalarEvent scalar) {
        scalar.getAnchor().ifPresent(anchor -> sizes.put(anchor, 1));
        values++;
      } else if (event instanceof CollectionStartEvent start) {
        start.getAnchor().ifPresent(sizes::remove);
        open.push(new Open(start.getAnchor(), values++));
      } else if (event instanceof CollectionEndEvent) {
        Open closed = open.pop();
        int size = values - closed.valuesBefore();
        closed.anchor().ifPresent(anchor -> sizes.merge(anchor, size, Math::max));
      }
      if (open.size() > MAX_DEPTH) {
        throw place(event.getStartMark())
            .fault("nested deeper than the limit of " + MAX_DEPTH + " levels");
      }
      if (values > MAX_VALUES) {
        throw place(event.getStartMark())
            .fault("past the limit of 200,000 values, counting what aliases repeat");
      }
    }
  }

  private Parser parser() {
    return new ParserImpl(SETTINGS, new StreamReader(SETTINGS, file.text()));
  }

  private Place place(Optional<Mark> mark) {
    return mark.map(at -> file.place(at.getLine() + 1L, at.getColumn() + 1))
        .orElse(file.place(1, 1));
  }
}
