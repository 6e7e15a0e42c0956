package io.gpusched.examples.quickstart;

import io.gpusched.cluster.Node;
import io.gpusched.core.Schedulers;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.DecisionListener;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;
import java.util.ArrayList;
import java.util.List;

/** The scheduler as a state machine: a full node, an urgent job, and the preemption between. */
public final class Quickstart {
  private Quickstart() {}

  public static void main(String[] args) {
    Scheduler scheduler = Schedulers.builder().build();
    scheduler.putNode(Node.builder("n1").cpu("64").memory("512Gi").gpus(8, "H100", "80Gi").build());

    // A real host starts and stops processes here, and releases each once it has ended.
    List<AllocationId> stopping = new ArrayList<>();
    DecisionListener host =
        new DecisionListener() {
          @Override
          public void onAllocated(Decision.Allocated start) {
            System.out.println(
                "start " + start.workload().id() + " on " + start.allocation().assignments());
          }

          @Override
          public void onPreempted(Decision.Preempted stop) {
            System.out.println("stop " + stop.workload().id() + " for " + stop.preemptor().id());
            stopping.add(stop.allocation().id());
          }
        };

    scheduler.submit(Workload.builder("sweep").replicas(3, Request.gpus(2)).build());
    scheduler.submit(Workload.of("notebook", Request.of(GpuClaim.share(0.25))));
    scheduler.schedule().forEach(decision -> decision.accept(host));

    scheduler.submit(Workload.builder("train").priority(10).replica(Request.gpus(4)).build());
    scheduler.schedule().forEach(decision -> decision.accept(host));
    System.out.println("why train waits: " + scheduler.explain("train").message());

    stopping.forEach(scheduler::release);
    scheduler.schedule().forEach(decision -> decision.accept(host));
  }
}
