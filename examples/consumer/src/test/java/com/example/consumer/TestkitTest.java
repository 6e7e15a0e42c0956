package com.example.consumer;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.gpusched.core.Schedulers;
import io.gpusched.request.Request;
import io.gpusched.testkit.Clusters;
import io.gpusched.testkit.Gpus;
import io.gpusched.testkit.InvariantChecker;
import io.gpusched.testkit.Job;
import io.gpusched.testkit.Simulation;
import io.gpusched.testkit.SimulationResult;
import io.gpusched.testkit.Trace;
import io.gpusched.workload.Workload;
import java.util.List;
import org.junit.jupiter.api.Test;

class TestkitTest {
  @Test
  void theTestkitWorksWithoutJqwik() {
    Trace trace =
        Trace.of(
            Clusters.of(1, 2, Gpus.t4()),
            List.of(
                Job.of(Workload.of("a", Request.gpus(2))),
                Job.of(Workload.of("b", Request.gpus(1)))));

    SimulationResult result =
        Simulation.of(clock -> InvariantChecker.wrap(Schedulers.builder().clock(clock).build()))
            .runFill(trace);

    assertEquals(1, result.total().allocated());
  }
}
