package io.gpusched.kubernetes.objects;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/**
 * Holds objects, and remembers who has read what, so that a change reaches only those whom it
 * concerns. Not thread-safe.
 *
 * @param <R> the readers
 */
public final class ObjectStore<R> {
  /** What was asked for. */
  private record Query(Kind kind, String how, String key) {}

  private static final class Table {
    final Map<String, JsonNode> byName = new TreeMap<>();
    final Map<String, Map<String, JsonNode>> byIndex = new HashMap<>();
    String whyUnknown;

    Table(Kind kind) {
      whyUnknown = "The cluster's " + kind + " have not been read yet.";
    }
  }

  private final Map<Kind, Table> tables = new HashMap<>();
  private final SetMultimap<Query, R> readers = LinkedHashMultimap.create();
  private final SetMultimap<R, Query> queries = HashMultimap.create();
  private final Consumer<Kind> onFirstUse;
  private final Consumer<R> onStale;

  /** Creates one that tells {@code onStale} of each reader that would now read something else. */
  public ObjectStore(Consumer<Kind> onFirstUse, Consumer<R> onStale) {
    this.onFirstUse = onFirstUse;
    this.onStale = onStale;
  }

  /** Adds, replaces or removes an object, and returns what it was before. */
  public JsonNode update(Kind kind, JsonNode object, boolean present) {
    Table table = table(kind);
    String name = Json.namespace(object) + "/" + Json.name(object);
    JsonNode old = present ? table.byName.put(name, object) : table.byName.remove(name);
    if (present && object.equals(old)) {
      return object;
    }
    if (old != null) {
      table.byIndex.computeIfPresent(
          kind.indexOf(old),
          (key, those) -> those.remove(name) != null && those.isEmpty() ? null : those);
      changed(new Query(kind, "select", kind.indexOf(old)));
    }
    if (present) {
      table.byIndex.computeIfAbsent(kind.indexOf(object), key -> new TreeMap<>()).put(name, object);
      changed(new Query(kind, "select", kind.indexOf(object)));
    }
    changed(new Query(kind, "get", name));
    changed(new Query(kind, "all", ""));
    return old == null ? MissingNode.getInstance() : old;
  }

  /** Records why a kind cannot be read or, given "", that all its objects are here. */
  public void setWhyUnknown(Kind kind, String why) {
    if (!table(kind).whyUnknown.equals(why)) {
      table(kind).whyUnknown = why;
      changed(new Query(kind, "why", ""));
    }
  }

  /** Returns a lookup whose answers replace all that a reader has read before. */
  public Lookup readBy(R reader) {
    forget(reader);
    return new Reading(
        query -> {
          readers.put(query, reader);
          queries.put(reader, query);
        });
  }

  /** Returns a lookup for answers that are not kept. */
  public Lookup peek() {
    return new Reading(query -> {});
  }

  public void forget(R reader) {
    queries.removeAll(reader).forEach(query -> readers.remove(query, reader));
  }

  private void changed(Query query) {
    readers.get(query).forEach(onStale);
  }

  private Table table(Kind kind) {
    if (!tables.containsKey(kind)) {
      tables.put(kind, new Table(kind));
      onFirstUse.accept(kind);
    }
    return requireNonNull(tables.get(kind));
  }

  private final class Reading implements Lookup {
    private final Consumer<Query> note;

    Reading(Consumer<Query> note) {
      this.note = note;
    }

    @Override
    public JsonNode get(Kind kind, String namespace, String name) {
      String key = namespace + "/" + name;
      return ask(kind, "get", key).byName.getOrDefault(key, MissingNode.getInstance());
    }

    @Override
    public Collection<JsonNode> select(Kind kind, String key) {
      return ask(kind, "select", key).byIndex.getOrDefault(key, Map.of()).values();
    }

    @Override
    public Collection<JsonNode> all(Kind kind) {
      return ask(kind, "all", "").byName.values();
    }

    @Override
    public String whyUnknown(Kind kind) {
      return ask(kind, "why", "").whyUnknown;
    }

    private Table ask(Kind kind, String how, String key) {
      note.accept(new Query(kind, how, key));
      return table(kind);
    }
  }
}
