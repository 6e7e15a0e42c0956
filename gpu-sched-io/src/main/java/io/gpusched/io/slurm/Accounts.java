package io.gpusched.io.slurm;

import io.gpusched.check.Spelling;
import io.gpusched.io.text.Names;
import io.gpusched.io.text.Place;
import io.gpusched.queue.QueueTree;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;

/** Finds the queue of each Slurm account. */
final class Accounts {
  private static final String NONE = "default";

  private static final int MOST_NAMED = 100;

  private final QueueTree queues;
  private final List<String> leaves;
  private final Map<String, String> found = new HashMap<>();

  /** The accounts that have no leaf, each with its first row. */
  private final Map<String, Place> missing = new LinkedHashMap<>();

  Accounts(QueueTree queues) {
    this.queues = queues;
    leaves = queues.asMap().keySet().stream().filter(queues::accepts).toList();
  }

  /** Returns the leaf with the path or name of a row's account. */
  String queueOf(SacctRow row) {
    return found.computeIfAbsent(
        row.text(SacctField.ACCOUNT), account -> find(account, row.place(SacctField.ACCOUNT)));
  }

  /** Names all accounts without a leaf at once, so that one edit of the queue file will do. */
  void requireAllFound() {
    if (!missing.isEmpty()) {
      Map.Entry<String, Place> first = missing.entrySet().iterator().next();
      List<String> names =
          leaves.stream().map(leaf -> leaf.substring(leaf.lastIndexOf('.') + 1)).toList();
      StringJoiner others = new StringJoiner(", ", ". Also missing: ", "").setEmptyValue("");
      missing.keySet().stream().skip(1).limit(MOST_NAMED).map(Names::quote).forEach(others::add);
      throw first
          .getValue()
          .fault(
              "the queues have no leaf named %s. The nearest is %s%s"
                  .formatted(
                      Names.quote(first.getKey()),
                      Names.quote(Spelling.nearest(first.getKey(), names)),
                      others));
    }
  }

  private String find(String account, Place place) {
    // Slurm lets jobs run under its top account, but our root holds only queues.
    String name = Tres.isNone(account) || account.equals(QueueTree.ROOT) ? NONE : account;
    if (place.check(() -> queues.accepts(QueueTree.normalize(name)))) {
      return name;
    }
    // An account's name is unique in its cluster, so sacct prints no path.
    String ending = "." + name.toLowerCase(Locale.ROOT);
    List<String> matches =
        leaves.stream()
            .filter(leaf -> ("." + leaf.toLowerCase(Locale.ROOT)).endsWith(ending))
            .toList();
    if (matches.size() > 1) {
      throw place.fault(
          "the account %s could be the queue %s or %s. Rename one"
              .formatted(
                  Names.quote(name), Names.quote(matches.get(0)), Names.quote(matches.get(1))));
    }
    if (matches.isEmpty()) {
      missing.putIfAbsent(name, place);
      return name;
    }
    return matches.get(0);
  }
}
