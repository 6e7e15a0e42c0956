package io.gpusched.core.ledger;

import com.google.common.math.LongMath;
import io.gpusched.resource.Limits;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * What a queue holds for good, and so how much more work that cannot be preempted it may take.
 *
 * <p>A queue's <i>commitment</i> is its guarantee, or more if its work that is not preemptible, or
 * its children's commitments, come to more. All guarantees can be met while the commitments fit in
 * the cluster and in each max. With 10 GPUs and two guarantees of 5, neither queue may hold a
 * sixth.
 */
public final class NonPreemptibleUse extends Scope {
  private final QueueState queue;
  private final @Nullable NonPreemptibleUse parent;
  private final IntToLongFunction capacity;

  /** In a leaf its work and reservations, and above that the commitments of the children. */
  private final Tally held = new Tally();

  /** In the root, how many queues below it have a guarantee of each resource. */
  private final Tally guarantors = new Tally();

  private int reservations;

  NonPreemptibleUse(QueueState queue, ResourceIds ids, IntToLongFunction capacity) {
    super(Limits.unlimited(), ids);
    this.queue = queue;
    this.capacity = capacity;
    parent = queue.parent() == null ? null : queue.parent().nonPreemptible;
    if (parent != null && queue.hasGuarantee()) {
      parent.hold(queue.guarantee(), 1);
      long[] named = Arrays.stream(queue.guarantee()).map(Long::signum).toArray();
      root().guarantors.add(named, 1);
    }
  }

  /** Returns that of the whole cluster. Any such work that leaves it may make room in this one. */
  public NonPreemptibleUse root() {
    return parent == null ? this : parent.root();
  }

  @Override
  public QueueState queue() {
    return queue;
  }

  @Override
  public boolean includes(Demand demand) {
    return !demand.workload().isPreemptible();
  }

  /** Returns its accounts of the resources that queues off its own path are guaranteed. */
  List<Account> owedToOthers() {
    long[] others = root().guarantors.vector().clone();
    List<Account> accounts = new ArrayList<>();
    for (int id = 0; id < others.length; id++) {
      for (NonPreemptibleUse own = this; own.parent != null; own = own.parent) {
        others[id] -= Long.signum(Tally.get(own.queue.guarantee(), id));
      }
      if (others[id] > 0) {
        accounts.add(new Account(this, id));
      }
    }
    return accounts;
  }

  @Override
  public boolean hasReservations() {
    return root().reservations > 0;
  }

  @Override
  long headroom(int id) {
    long withinMax = queue.max(id) - held.get(id);
    if (parent == null) {
      return Math.min(withinMax, capacity.applyAsLong(id) - held.get(id));
    }
    long unusedGuarantee = Math.max(0, Tally.get(queue.guarantee(), id) - held.get(id));
    return Math.min(
        withinMax, LongMath.saturatedAdd(unusedGuarantee, Math.max(0, parent.headroom(id))));
  }

  @Override
  void charge(Holding holding, int sign) {
    root().reservations += holding instanceof ReservationState ? sign : 0;
    count(holding, sign);
  }

  @Override
  void count(Holding holding, int sign) {
    hold(holding.charge(), sign);
  }

  private void hold(long[] amounts, int sign) {
    long[] growth = new long[amounts.length];
    for (int id = 0; id < amounts.length; id++) {
      long guarantee = Tally.get(queue.guarantee(), id);
      growth[id] =
          Math.max(guarantee, held.get(id) + sign * amounts[id])
              - Math.max(guarantee, held.get(id));
    }
    held.add(amounts, sign);
    if (parent != null) {
      parent.hold(growth, 1);
    }
  }
}
