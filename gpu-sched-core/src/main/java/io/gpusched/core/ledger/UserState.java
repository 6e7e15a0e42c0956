package io.gpusched.core.ledger;

import java.util.Collection;
import java.util.Set;
import java.util.TreeSet;

/** What one user is charged in a queue and those below it. */
public final class UserState extends Scope {
  private final QueueState queue;
  private final String name;
  private final Set<AllocationState> allocations;

  /** How many {@link Payer}s name it. */
  int uses;

  UserState(QueueState queue, String name, ResourceIds ids) {
    super(queue.spec().maxPerUser(), ids);
    this.queue = queue;
    this.name = name;
    allocations = limited.isEmpty() ? Set.of() : new TreeSet<>(AllocationIndex.CHEAPEST_FIRST);
  }

  /** Returns the user's name, which is empty for work that names no one. */
  public String name() {
    return name;
  }

  /**
   * Returns its work by priority and then newest first, if it has a max that victims could free.
   */
  public Collection<AllocationState> allocations() {
    return allocations;
  }

  @Override
  public QueueState queue() {
    return queue;
  }

  @Override
  public boolean includes(Demand demand) {
    return demand.user().name.equals(name) && queue.includes(demand);
  }

  @Override
  void charge(Holding holding, int sign) {
    super.charge(holding, sign);
    if (!limited.isEmpty() && holding instanceof AllocationState allocation) {
      if (sign > 0) {
        allocations.add(allocation);
      } else {
        allocations.remove(allocation);
      }
    }
  }
}
