package io.gpusched.examples.planner;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Uses the preemption planner alone, inside a scheduler that has its own job types. */
public final class PlannerOnly {
  private PlannerOnly() {}

  public static void main(String[] args) {
    Instant now = Instant.now();
    Map<String, Integer> gpusByHost = new TreeMap<>(Map.of("host-a", 4, "host-b", 4));
    List<BatchJob.Running> running =
        List.of(
            new BatchJob.Running(
                new BatchJob("crawl", "search", 1, 2), "host-a", now.minusSeconds(60)),
            new BatchJob.Running(
                new BatchJob("index", "search", 1, 2), "host-a", now.minusSeconds(90)),
            new BatchJob.Running(
                new BatchJob("render", "video", 1, 4), "host-b", now.minusSeconds(7200)));
    List<BatchJob> waiting =
        List.of(
            new BatchJob("release", "ads", 9, 4),
            new BatchJob("hotfix", "ads", 8, 2),
            new BatchJob("report", "ads", 1, 2));

    for (EvictionAdvisor.Advice advice :
        new EvictionAdvisor().advise(gpusByHost, running, waiting, now)) {
      List<String> victims = advice.evict().stream().map(BatchJob::name).toList();
      System.out.println(
          advice.job().name()
              + advice
                  .host()
                  .map(host -> " gets " + host + " after evicting " + victims)
                  .orElse(" waits: " + advice.whyNot()));
    }
  }
}
