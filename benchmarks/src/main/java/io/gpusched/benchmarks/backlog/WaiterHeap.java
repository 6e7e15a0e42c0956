package io.gpusched.benchmarks.backlog;

import io.gpusched.benchmarks.release.Probe;
import io.gpusched.workload.Workload;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.util.List;

/** Measures what the scheduler keeps for each waiter, when no two ask for the same. */
record WaiterHeap() implements Probe {
  @Override
  public void measure(Output output) {
    bytesForEach(Size.SMALL); // Loads the classes, whose static data is not the waiters'.
    for (Size size : Size.values()) {
      output.add("Bytes" + size.nodes, size.label(), bytesForEach(size));
    }
  }

  private static double bytesForEach(Size size) {
    BusyCluster cluster = new BusyCluster(Event.RELEASE, size.nodes, 10);
    List<Workload> waiters = cluster.makeWaiters(size.waiters);
    try {
      long before = heapInUse();
      cluster.enqueue(waiters);
      return (double) (heapInUse() - before) / size.waiters;
    } finally {
      Reference.reachabilityFence(cluster);
      Reference.reachabilityFence(waiters);
    }
  }

  /** Reads each pool as the collection left it, which leaves out buffers handed out since. */
  private static long heapInUse() {
    System.gc();
    return ManagementFactory.getMemoryPoolMXBeans().stream()
        .filter(pool -> pool.getCollectionUsage() != null)
        .mapToLong(pool -> pool.getCollectionUsage().getUsed())
        .sum();
  }
}
