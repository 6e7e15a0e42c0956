package io.gpusched.kubernetes.gangs;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.primitives.Ints;
import io.gpusched.kubernetes.model.Marks;
import io.gpusched.kubernetes.objects.Json;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.kubernetes.objects.Lookup;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/**
 * The gangs of a JobSet, which is also what Kubeflow Trainer makes. Jobs that run at the same time
 * are one gang, and a Job that waits for another's end is in the next.
 */
final class JobSets {
  static final String ATTEMPT = "jobset.sigs.k8s.io/restart-attempt";
  static final String UID = "jobset.sigs.k8s.io/jobset-uid";

  private static final Kind JOB_SET = Kind.custom("jobset.x-k8s.io", "JobSet");
  private static final String PREFIX = "jobset.sigs.k8s.io/";

  private static final String EXCLUSIVE = "alpha.jobset.sigs.k8s.io/exclusive-topology";

  private JobSets() {}

  static Optional<Marker> marker(Marks marks, String namespace, Lookup objects) {
    String set = marks.get(PREFIX + "jobset-name");
    String attempt = marks.get(ATTEMPT);
    String name =
        "JobSet/" + set + (attempt.isEmpty() || attempt.equals("0") ? "" : "/restart-" + attempt);
    return set.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Marker(
                name,
                () -> read(name, marks, objects.require(JOB_SET, namespace, set).path("spec"))));
  }

  private static Gang read(String name, Marks marks, JsonNode spec) {
    List<JsonNode> jobs = spec.path("replicatedJobs").valueStream().toList();
    String own = marks.get(PREFIX + "replicatedjob-name");
    Map<String, Integer> phases = phases(jobs);
    int phase = phases.getOrDefault(own, -1);
    checkArgument(phase >= 0 || own.isEmpty(), "Its JobSet has no replicated job '%s'.", own);
    boolean inOrder = Json.text(spec.path("startupPolicy"), "startupPolicyOrder").equals("InOrder");
    String exclusive = marks.get(EXCLUSIVE);
    // A Job that has a domain to itself is a gang by itself, so the others do not count it.
    Set<String> apart =
        jobs.stream()
            .filter(job -> job.at("/template/metadata/annotations").has(EXCLUSIVE))
            .map(job -> Json.text(job, "name"))
            .collect(Collectors.toSet());
    Predicate<String> isInPhase = role -> phase < 0 || phases.getOrDefault(role, 0) == phase;
    long size = 0;
    Map<String, Integer> makers = new HashMap<>();
    Map<String, Gang.Later> later = new TreeMap<>();
    for (JsonNode job : jobs) {
      String role = Json.text(job, "name");
      JsonNode template = job.at("/template/spec");
      int pods =
          Math.min(
              Gang.count(template, "parallelism", 1),
              Math.max(0, template.path("completions").asInt(Integer.MAX_VALUE)));
      if (!exclusive.isEmpty() && role.equals(own)) {
        return exclusive(
            name + "/" + role + "-" + marks.get(PREFIX + "job-index"),
            Math.max(1, pods),
            marks,
            exclusive);
      }
      if (isInPhase.test(role) && !apart.contains(role)) {
        int count = Ints.saturatedCast((long) pods * Gang.count(job, "replicas", 1));
        if ((inOrder && size > 0)
            || job.path("dependsOn")
                .valueStream()
                .anyMatch(other -> phase >= 0 && isInPhase.test(Json.text(other, "name")))) {
          later.put(role, new Gang.Later(count, template.path("template")));
        }
        size += count;
        makers.put(
            marks.get(PREFIX + "jobset-name") + "-" + role + "-", Gang.count(job, "replicas", 1));
      }
    }
    String stage = phases.containsValue(1) ? name + "/phase-" + (phase + 1) : name;
    return Gang.of(
            apart.isEmpty() ? stage : stage + "/not-exclusive",
            Math.max(1, Ints.saturatedCast(size)))
        .staged(later.containsKey(own) ? own : "", later, "")
        .madeBy(makers);
  }

  /** Each Job gets a domain of its own, and its other pods are created once the first is bound. */
  private static Gang exclusive(String name, int pods, Marks marks, String label) {
    boolean leads = marks.get("batch.kubernetes.io/job-completion-index").equals("0");
    return Gang.of(name, pods)
        .staged(
            leads ? "" : "follower",
            Map.of("follower", new Gang.Later(pods - 1, MissingNode.getInstance())),
            label);
  }

  /**
   * Returns how many ends each Job waits for, one after another. It can depend only on earlier
   * ones.
   */
  private static Map<String, Integer> phases(List<JsonNode> jobs) {
    Map<String, Integer> phases = new HashMap<>();
    for (JsonNode job : jobs) {
      phases.put(
          Json.text(job, "name"),
          job.path("dependsOn")
              .valueStream()
              .mapToInt(
                  other ->
                      phases.getOrDefault(Json.text(other, "name"), 0)
                          + (Json.text(other, "status").equals("Complete") ? 1 : 0))
              .max()
              .orElse(0));
    }
    return phases;
  }
}
