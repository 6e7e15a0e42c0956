package io.gpusched.collection;

import io.gpusched.check.Checks;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.RandomAccess;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An immutable list whose values have distinct keys. An edited copy shares nearly all its memory
 * with the original, so both making it and finding what differs are quick.
 *
 * <p>The values are spread over many small maps by key, and an edit copies only one of those.
 */
public final class KeyedList<V> extends AbstractList<V> implements RandomAccess {
  private static final int BUCKETS = 1024;

  /** A value, and a number that gives its place in the list and that no edit changes. */
  public record Item<V>(long position, V value) {}

  /** What one key stood for in two lists. It is null in a list that lacks it. */
  public record Change<V>(@Nullable Item<V> before, @Nullable Item<V> after) {}

  private final Function<V, Object> keyOf;
  private final List<Map<Object, Item<V>>> buckets;
  private final int size;
  private final long nextPosition;

  /** The values in order, once they have been asked for. */
  private volatile @Nullable List<V> values;

  private KeyedList(
      Function<V, Object> keyOf, List<Map<Object, Item<V>>> buckets, int size, long nextPosition) {
    this.keyOf = keyOf;
    this.buckets = buckets;
    this.size = size;
    this.nextPosition = nextPosition;
  }

  /**
   * Returns a list of these values.
   *
   * @param kind what to call a value whose key is listed twice
   */
  public static <V> KeyedList<V> of(String kind, List<V> values, Function<V, Object> keyOf) {
    List<Map<Object, Item<V>>> buckets = new ArrayList<>(Collections.nCopies(BUCKETS, Map.of()));
    long position = 0;
    for (V value : values) {
      Object key = keyOf.apply(value);
      int bucket = bucketOf(key);
      if (buckets.get(bucket).isEmpty()) {
        buckets.set(bucket, new HashMap<>());
      }
      if (buckets.get(bucket).put(key, new Item<>(position++, value)) != null) {
        throw Checks.listedTwice(kind, key);
      }
    }
    KeyedList<V> list = new KeyedList<>(keyOf, buckets, values.size(), position);
    list.values = List.copyOf(values);
    return list;
  }

  /** Returns the value that has this key, if any. */
  public Optional<V> find(Object key) {
    return Optional.ofNullable(buckets.get(bucketOf(key)).get(key)).map(Item::value);
  }

  /** Returns a copy with a value in place of the one that has its key, or else at the end. */
  public KeyedList<V> with(V value) {
    return edited(
        keyOf.apply(value), old -> new Item<>(old == null ? nextPosition : old.position(), value));
  }

  /** Returns a copy without the value that has this key. */
  public KeyedList<V> without(Object key) {
    return edited(key, old -> null);
  }

  /** Returns what differs from another list: removals first, and then the rest in order. */
  @SuppressWarnings("ReferenceEquality") // A map that two lists share holds no difference.
  public List<Change<V>> changesSince(KeyedList<V> earlier) {
    List<Change<V>> changes = new ArrayList<>();
    for (int bucket = 0; this != earlier && bucket < BUCKETS; bucket++) {
      Map<Object, Item<V>> before = earlier.buckets.get(bucket);
      Map<Object, Item<V>> after = buckets.get(bucket);
      if (before != after) {
        before.forEach(
            (key, item) -> {
              if (!item.equals(after.get(key))) {
                changes.add(new Change<>(item, after.get(key)));
              }
            });
        after.forEach(
            (key, item) -> {
              if (!before.containsKey(key)) {
                changes.add(new Change<>(null, item));
              }
            });
      }
    }
    // A reader that follows the list's own order is several times quicker on a large one.
    changes.sort(
        Comparator.comparingLong(change -> change.after == null ? -1 : change.after.position));
    return changes;
  }

  @Override
  public V get(int index) {
    List<V> inOrder = values;
    if (inOrder == null) {
      inOrder =
          buckets.stream()
              .flatMap(bucket -> bucket.values().stream())
              .sorted(Comparator.comparingLong(Item::position))
              .map(Item::value)
              .toList();
      values = inOrder;
    }
    return inOrder.get(index);
  }

  @Override
  public int size() {
    return size;
  }

  private KeyedList<V> edited(Object key, Function<@Nullable Item<V>, @Nullable Item<V>> edit) {
    Map<Object, Item<V>> old = buckets.get(bucketOf(key));
    Map<Object, Item<V>> bucket = new HashMap<>(old);
    bucket.compute(key, (same, item) -> edit.apply(item));
    List<Map<Object, Item<V>>> copy = new ArrayList<>(buckets);
    copy.set(bucketOf(key), bucket);
    return new KeyedList<>(keyOf, copy, size - old.size() + bucket.size(), nextPosition + 1);
  }

  /** Uses the high bits of a product, since each map uses the low bits of the hash itself. */
  private static int bucketOf(Object key) {
    return (key.hashCode() * 0x9E3779B9) >>> (Integer.numberOfLeadingZeros(BUCKETS) + 1);
  }
}
