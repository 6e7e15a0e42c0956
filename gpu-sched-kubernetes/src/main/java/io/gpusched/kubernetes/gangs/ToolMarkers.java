package io.gpusched.kubernetes.gangs;

import com.google.common.math.IntMath;
import io.gpusched.kubernetes.model.Marks;
import io.gpusched.kubernetes.objects.Json;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.kubernetes.objects.Lookup;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/**
 * The gangs that follow from what training and serving tools make, with no marker for a scheduler.
 */
final class ToolMarkers {
  static final String GROUP_KEY = "leaderworkerset.sigs.k8s.io/group-key";

  private static final String LWS = "leaderworkerset.sigs.k8s.io/";
  private static final Kind LEADER_WORKER_SET =
      Kind.custom("leaderworkerset.x-k8s.io", "LeaderWorkerSet");
  private static final Kind RAY_CLUSTER = Kind.custom("ray.io", "RayCluster");
  private static final String KUBEFLOW = "kubeflow.org";
  private static final String RAY_HEAD = "the head";
  private static final String FIRST_REPLICA = "the master or worker 0";

  private final Marks marks;
  private final String namespace;
  private final Lookup objects;

  ToolMarkers(Marks marks, String namespace, Lookup objects) {
    this.marks = marks;
    this.namespace = namespace;
    this.objects = objects;
  }

  /** Returns the marker of a tool that may create its pods in stages. */
  Optional<Marker> findStaged() {
    if (!marks.get(GROUP_KEY).isEmpty()) {
      String name = "LeaderWorkerSet/" + marks.get(GROUP_KEY);
      return Optional.of(new Marker(name, () -> leaderWorkerSet(name)));
    }
    return JobSets.marker(marks, namespace, objects);
  }

  /** Returns that of any other tool. */
  Optional<Marker> find() {
    Marks.Owner owner = marks.owner();
    String ray = marks.get("ray.io/cluster");
    String training = marks.get("training.kubeflow.org/job-name");
    if (!ray.isEmpty()) {
      return Optional.of(new Marker("RayCluster/" + ray, () -> rayCluster(ray)));
    }
    // An MPIJob's launcher is created, or can run, only after the workers.
    if (!training.isEmpty()
        && !marks.get("training.kubeflow.org/job-role").equals("launcher")
        && !marks.get("training.kubeflow.org/replica-type").equals("launcher")) {
      Kind kind =
          Kind.custom(KUBEFLOW, owner.group().equals(KUBEFLOW) ? owner.kind() : "PyTorchJob");
      return Optional.of(
          new Marker(kind.name() + "/" + training, () -> trainingJob(kind, training)));
    }
    return Gangs.isJob(owner)
        ? Optional.of(
            Marker.sized(
                "Job/" + owner.name(),
                () -> jobSize(objects.require(Kind.JOB, namespace, owner.name()).path("spec"))))
        : Optional.empty();
  }

  /** A Job with more work than pods, or with a work queue, is made of tasks that need not meet. */
  private static int jobSize(JsonNode job) {
    int completions = job.path("completions").asInt(Integer.MAX_VALUE);
    return completions <= job.path("parallelism").asInt(1)
        ? Math.max(1, Gang.count(job, "completions", 1))
        : 1;
  }

  private Gang leaderWorkerSet(String name) {
    int size = Gang.count("The annotation " + LWS + "size", marks.get(LWS + "size"), 1);
    String exclusive = marks.get(LWS + "exclusive-topology");
    JsonNode spec = objects.get(LEADER_WORKER_SET, namespace, marks.get(LWS + "name")).path("spec");
    boolean staged = !exclusive.isEmpty() || Json.text(spec, "startupPolicy").equals("LeaderReady");
    return Gang.of(name, size)
        .staged(
            marks.get(LWS + "worker-index").equals("0") ? "" : "worker",
            staged
                ? Map.of(
                    "worker",
                    new Gang.Later(size - 1, spec.at("/leaderWorkerTemplate/workerTemplate")))
                : Map.of(),
            exclusive);
  }

  /** With the autoscaler, the workers beyond each group's minimum are surplus. */
  private Gang rayCluster(String name) {
    JsonNode spec = objects.require(RAY_CLUSTER, namespace, name).path("spec");
    boolean scales = spec.path("enableInTreeAutoscaling").asBoolean(false);
    Map<String, Integer> minimums = new HashMap<>(Map.of(RAY_HEAD, 1));
    for (JsonNode group : spec.path("workerGroupSpecs")) {
      int least = Gang.count(group, "minReplicas", 0);
      int wanted =
          Math.min(
              Math.max(least, Gang.count(group, "replicas", 0)),
              group.path("maxReplicas").asInt(Integer.MAX_VALUE));
      if (scales && least == 0 && Json.text(group, "groupName").equals(marks.get("ray.io/group"))) {
        return Gang.NONE;
      }
      minimums.merge(
          Json.text(group, "groupName"),
          group.path("suspend").asBoolean(false)
              ? 0
              : IntMath.saturatedMultiply(
                  scales ? least : wanted, Gang.count(group, "numOfHosts", 1)),
          IntMath::saturatedAdd);
    }
    Gang gang =
        Gang.of("RayCluster/" + name, minimums.values().stream().reduce(0, IntMath::saturatedAdd));
    return scales
        ? gang.needing(Gangs.leads(marks) ? RAY_HEAD : marks.get("ray.io/group"), minimums)
        : gang;
  }

  private Gang trainingJob(Kind kind, String name) {
    JsonNode spec = objects.require(kind, namespace, name).path("spec");
    JsonNode elastic = spec.path("elasticPolicy");
    int all =
        spec.propertyStream()
            .filter(field -> field.getKey().endsWith("ReplicaSpecs"))
            .flatMap(field -> field.getValue().propertyStream())
            .filter(role -> !role.getKey().equals("Launcher"))
            .mapToInt(
                role -> {
                  int replicas = Gang.count(role.getValue(), "replicas", 1);
                  return role.getKey().equals("Worker")
                      ? Math.min(replicas, Gang.count(elastic, "minReplicas", replicas))
                      : replicas;
                })
            .sum();
    int size =
        Math.min(all, Gang.count(spec.at("/runPolicy/schedulingPolicy"), "minAvailable", all));
    Gang gang = Gang.of(kind.name() + "/" + name, Math.max(1, size));
    return elastic.isObject()
        ? gang.needing(Gangs.leads(marks) ? FIRST_REPLICA : "", Map.of(FIRST_REPLICA, 1))
        : gang;
  }
}
