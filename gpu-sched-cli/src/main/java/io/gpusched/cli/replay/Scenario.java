package io.gpusched.cli.replay;

import io.gpusched.placement.FitTest;
import io.gpusched.trace.ClusterTrace;
import java.util.Map;
import java.util.Optional;

/**
 * What is replayed.
 *
 * @param source where the trace came from, in words
 * @param fitTest rules of placement that the trace itself cannot state
 * @param skippedRows how many rows of its file are not replayed, by cause
 */
record Scenario(
    String source,
    ClusterTrace trace,
    Optional<FitTest> fitTest,
    Map<String, Integer> skippedRows) {
  Scenario(String source, ClusterTrace trace, Optional<FitTest> fitTest) {
    this(source, trace, fitTest, Map.of());
  }
}
