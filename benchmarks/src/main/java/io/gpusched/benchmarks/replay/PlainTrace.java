package io.gpusched.benchmarks.replay;

import io.gpusched.cluster.Node;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import io.gpusched.testkit.Job;
import io.gpusched.testkit.Trace;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * A trace of whole GPUs in the JDK's own types, so that one reading of the files serves both
 * today's library and the released one.
 *
 * @param teams the queues, or none if each job's queue is made as it is needed
 */
record PlainTrace(List<Host> hosts, List<Team> teams, List<Row> rows) implements Serializable {
  record Host(String name, int gpus, Map<String, String> labels) implements Serializable {
    Node toNode() {
      Node.Builder node = Node.builder(name).gpus(gpus);
      labels.forEach(node::label);
      return node.build();
    }
  }

  record Team(String name, long guaranteedGpus) implements Serializable {
    QueueSpec toQueue() {
      Resources guaranteed = Resources.of("gpu", Long.toString(guaranteedGpus));
      return QueueSpec.builder(name).guaranteed(guaranteed).build();
    }
  }

  record Row(
      String name,
      String queue,
      Duration submit,
      Duration duration,
      int replicas,
      int gpus,
      Map<String, String> nodeLabels)
      implements Serializable {
    Row on(String label, String value) {
      return new Row(name, queue, submit, duration, replicas, gpus, Map.of(label, value));
    }

    Job toJob() {
      Constraints.Builder constraints = Constraints.builder();
      nodeLabels.forEach(constraints::nodeLabel);
      Workload workload =
          Workload.builder(name)
              .queue(queue)
              .replicas(replicas, Request.gpus(gpus))
              .constraints(constraints.build())
              .build();
      return Job.of(workload).submittedAt(submit).lasting(duration);
    }
  }

  /** Keeps each team to the nodes whose label {@code vc} names its queue, with no guarantees. */
  PlainTrace partitioned() {
    return new PlainTrace(
        hosts, List.of(), rows.stream().map(row -> row.on("vc", row.queue)).toList());
  }

  /** Takes away every second node, and leaves the guarantees as they are. */
  PlainTrace halved() {
    List<Host> kept =
        IntStream.range(0, hosts.size()).filter(i -> i % 2 == 0).mapToObj(hosts::get).toList();
    return new PlainTrace(kept, teams, rows);
  }

  Trace toTrace() {
    return Trace.of(
        hosts.stream().map(Host::toNode).toList(),
        teams.isEmpty()
            ? QueueTree.automatic()
            : QueueTree.of(teams.stream().map(Team::toQueue).toList()),
        rows.stream().map(Row::toJob).toList());
  }
}
