package io.gpusched.core.scheduler;

import io.gpusched.cluster.Gpu;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.queue.QueueTree;
import java.util.Collection;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Warns of a quota for a GPU model that no node has, which is usually a slip and binds nothing. */
final class UnknownModels {
  private static final Logger LOG = LoggerFactory.getLogger(QueueTree.class);

  private UnknownModels() {}

  /** Returns false if it cannot tell yet, since no node has a GPU. */
  static boolean warn(Ledger ledger) {
    Collection<Gpu> devices = ledger.nodes().inventory().samples();
    if (!devices.isEmpty()) {
      ledger.queues().tree().warningsFor(devices).forEach(LOG::warn);
    }
    return !devices.isEmpty();
  }
}
