package io.gpusched.scheduler;

import java.util.List;
import java.util.Optional;

/** Some waiting workloads at one instant. Immutable. Only the library implements this interface. */
public interface PendingPage {
  /** Returns them in the order of service. */
  List<PendingWorkload> items();

  /** Returns how many match the query, on all pages. */
  int total();

  /** Returns the query for the next page, or empty if this is the last. */
  Optional<PendingQuery> next();
}
