package io.gpusched.io.slurm;

import io.gpusched.check.Spelling;
import io.gpusched.io.text.Names;
import io.gpusched.queue.QueueTree;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Finds the queue of each Slurm account. */
final class Accounts {
  private static final String NONE = "default";

  private final QueueTree queues;
  private final List<String> leaves;
  private final Map<String, String> found = new HashMap<>();

  Accounts(QueueTree queues) {
    this.queues = queues;
    leaves = queues.asMap().keySet().stream().filter(queues::accepts).toList();
  }

  /** Returns the leaf with the account's path or name, or throws IllegalArgumentException. */
  String queueOf(String account) {
    return found.computeIfAbsent(account, this::find);
  }

  private String find(String account) {
    // Slurm lets jobs run under its top account, but our root holds only queues.
    String name = Tres.isNone(account) || account.equals(QueueTree.ROOT) ? NONE : account;
    if (queues.accepts(QueueTree.normalize(name))) {
      return name;
    }
    // An account's name is unique in its cluster, so sacct prints no path.
    String ending = "." + name.toLowerCase(Locale.ROOT);
    List<String> matches =
        leaves.stream()
            .filter(leaf -> ("." + leaf.toLowerCase(Locale.ROOT)).endsWith(ending))
            .toList();
    if (matches.size() == 1) {
      return matches.get(0);
    }
    throw new IllegalArgumentException(
        matches.isEmpty()
            ? "the queues have no leaf named %s. The nearest is %s"
                .formatted(
                    Names.quote(name),
                    Names.quote(
                        Spelling.nearest(
                            name,
                            leaves.stream()
                                .map(leaf -> leaf.substring(leaf.lastIndexOf('.') + 1))
                                .toList())))
            : "the account %s could be the queue %s or %s. Rename one"
                .formatted(
                    Names.quote(name), Names.quote(matches.get(0)), Names.quote(matches.get(1))));
  }
}
