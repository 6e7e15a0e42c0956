package io.gpusched.core.ledger;

import com.google.common.collect.ImmutableList;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One user under one queue path, and the scopes that their work is charged to in the present tree.
 */
final class Payer {
  final QueueTable.Path path;
  final String name;

  /** How many demands name it. */
  int uses;

  /** The user in the leaf comes first, and the root last. */
  List<Scope> scopes;

  private List<Scope> scopesIfNotPreemptible = List.of();
  private Quota quota;
  private @Nullable Quota quotaIfNotPreemptible;

  Payer(QueueTable.Path path, String name, ResourceIds ids) {
    this.path = path;
    this.name = name;
    scopes = enter(ids);
    quota = new Quota(scopes, List.of());
  }

  /** Moves it to the queues of a new tree. */
  void rebind(ResourceIds ids) {
    scopes = enter(ids);
    quota = new Quota(scopes, List.of());
    scopesIfNotPreemptible = List.of();
    quotaIfNotPreemptible = null;
  }

  void leave() {
    for (Scope scope : scopes) {
      if (scope instanceof UserState user && --user.uses == 0) {
        user.queue().users.remove(name);
      }
    }
  }

  List<Scope> scopes(boolean preemptible) {
    if (!preemptible && scopesIfNotPreemptible.isEmpty()) {
      scopesIfNotPreemptible =
          ImmutableList.<Scope>builder().addAll(scopes).add(path.leaf.nonPreemptible).build();
    }
    return preemptible ? scopes : scopesIfNotPreemptible;
  }

  Quota quota(boolean preemptible) {
    if (preemptible) {
      return quota;
    }
    if (quotaIfNotPreemptible == null) {
      quotaIfNotPreemptible = new Quota(scopes, path.leaf.nonPreemptible.owedToOthers());
    }
    return quotaIfNotPreemptible;
  }

  private List<Scope> enter(ResourceIds ids) {
    List<Scope> all = new ArrayList<>(4);
    for (QueueState queue = path.leaf; queue != null; queue = queue.parent()) {
      if (all.isEmpty() || !queue.spec().maxPerUser().asMap().isEmpty()) {
        QueueState in = queue;
        UserState user = queue.users.computeIfAbsent(name, absent -> new UserState(in, name, ids));
        user.uses++;
        all.add(user);
      }
      all.add(queue);
    }
    return all;
  }
}
