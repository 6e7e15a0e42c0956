package io.gpusched.core.planning;

import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.placement.BuiltInPolicy;
import io.gpusched.core.placement.GangPlacer;
import io.gpusched.workload.Workload;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A ledger's nodes and queues with nothing running, to tell what can never fit. Built when first
 * asked.
 */
public final class EmptyCluster {
  private final Ledger real;
  private final Settings settings;
  private @Nullable GangPlacer placer;

  public EmptyCluster(Planner planner) {
    real = planner.ledger();
    settings =
        planner
            .settings()
            .withNodePolicy(BuiltInPolicy.FIRST_FIT)
            .withDevicePolicy(BuiltInPolicy.FIRST_FIT);
  }

  /** Follows a change that the real ledger has accepted. */
  public void follow(Consumer<Ledger> change) {
    if (placer != null) {
      change.accept(placer.ledger());
    }
  }

  /** Returns whether the workload was shown not to fit even with nothing else running. */
  public boolean neverFits(Workload workload, boolean withinQuota) {
    if (placer == null) {
      Ledger empty = new Ledger();
      empty.setQueues(real.queues().tree());
      real.nodes().all().forEach(node -> empty.putNode(node.node()));
      placer = settings.placerFor(empty);
    }
    long cutShortBefore = placer.searchesCutShort();
    return placer.place(
                placer.ledger().demand(workload), placer.strategies().roomiest(), withinQuota)
            == null
        && placer.searchesCutShort() == cutShortBefore;
  }
}
