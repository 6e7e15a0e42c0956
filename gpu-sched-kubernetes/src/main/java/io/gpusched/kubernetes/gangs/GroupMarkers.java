package io.gpusched.kubernetes.gangs;

import static com.google.common.base.Preconditions.checkArgument;

import io.gpusched.kubernetes.model.Marks;
import io.gpusched.kubernetes.objects.Json;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.kubernetes.objects.Lookup;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/** The markers that were made for schedulers, and name a group with its size. */
final class GroupMarkers {
  private static final Kind NATIVE_GROUP = Kind.custom("scheduling.k8s.io", "PodGroup");
  private static final Kind WORKLOAD = Kind.custom("scheduling.k8s.io", "Workload");
  private static final Kind PLUGINS_GROUP = Kind.custom("scheduling.x-k8s.io", "PodGroup");
  private static final Kind VOLCANO_GROUP = Kind.custom("scheduling.volcano.sh", "PodGroup");
  private static final String KUEUE_SIZE = "kueue.x-k8s.io/pod-group-total-count";
  private static final String TASK_GROUPS = "yunikorn.apache.org/task-groups";

  private final Marks marks;
  private final String namespace;
  private final Lookup objects;

  GroupMarkers(Marks marks, String namespace, Lookup objects) {
    this.marks = marks;
    this.namespace = namespace;
    this.objects = objects;
  }

  /** Returns the first that the pod has. */
  Optional<Marker> find() {
    return named(this::schedulingGroup, Marks.SCHEDULING_GROUP)
        .or(() -> named(this::workload, Marks.WORKLOAD_REF + "name"))
        .or(() -> named(name -> podGroup(PLUGINS_GROUP, name), "scheduling.x-k8s.io/pod-group"))
        .or(
            () ->
                named(
                    name -> podGroup(VOLCANO_GROUP, name),
                    "scheduling.k8s.io/group-name",
                    "scheduling.volcano.sh/group-name"))
        .or(() -> named(this::kueue, "kueue.x-k8s.io/pod-group-name"))
        .or(() -> named(this::yunikorn, "yunikorn.apache.org/task-group-name"));
  }

  private Optional<Marker> named(Function<String, Marker> marker, String... keys) {
    return Optional.of(marks.get(keys)).filter(name -> !name.isEmpty()).map(marker);
  }

  private Marker schedulingGroup(String name) {
    return Marker.sized(
        "PodGroup/" + name,
        () ->
            Gang.count(
                objects.require(NATIVE_GROUP, namespace, name).at("/spec/schedulingPolicy/gang"),
                "minCount",
                1));
  }

  private Marker workload(String name) {
    String group = marks.get(Marks.WORKLOAD_REF + "podGroup");
    String replica = marks.get(Marks.WORKLOAD_REF + "podGroupReplicaKey");
    return Marker.sized(
        "Workload/" + name + "/" + group + (replica.isEmpty() ? "" : "/" + replica),
        () ->
            objects
                .require(WORKLOAD, namespace, name)
                .at("/spec/podGroups")
                .valueStream()
                .filter(entry -> Json.text(entry, "name").equals(group))
                .map(entry -> Gang.count(entry.at("/policy/gang"), "minCount", 1))
                .findFirst()
                .orElseThrow(
                    () ->
                        new IllegalArgumentException(
                            "The Workload " + name + " has no pod group '" + group + "'.")));
  }

  private Marker podGroup(Kind kind, String name) {
    String gang = "PodGroup/" + name;
    return new Marker(
        gang,
        () -> {
          JsonNode spec = objects.require(kind, namespace, name).path("spec");
          return Gang.of(gang, Math.max(1, Gang.count(spec, "minMember", 1)))
              .inQueue(Json.text(spec, "queue"));
        });
  }

  private Marker kueue(String name) {
    return new Marker(
        "group/" + name,
        () -> {
          int size = Gang.count("The annotation " + KUEUE_SIZE, marks.get(KUEUE_SIZE), 1);
          Gang gang = Gang.of("group/" + name, size);
          // Kueue marks a StatefulSet's pods so, since each may be created once the last is ready.
          return marks.get("kueue.x-k8s.io/pod-group-fast-admission").equals("true")
              ? gang.staged(
                  "member", Map.of("member", new Gang.Later(size, MissingNode.getInstance())), "")
              : gang;
        });
  }

  private Marker yunikorn(String taskGroup) {
    String application =
        marks.get("yunikorn.apache.org/app-id", "applicationId", "spark-app-selector");
    String name = "application/" + application;
    return new Marker(
        name,
        () -> {
          checkArgument(
              !application.isEmpty(), "It names a task group, but has no label applicationId.");
          Map<String, Gang.Later> groups = taskGroups();
          Gang gang = Gang.of(name, groups.values().stream().mapToInt(Gang.Later::count).sum());
          // Spark's driver creates the executors.
          boolean isDriver = marks.get("spark-role").equals("driver");
          groups.remove(taskGroup);
          return gang.staged(isDriver ? "" : taskGroup, isDriver ? groups : Map.of(), "");
        });
  }

  /** Returns each task group's size and a template of its pods. Only one member need list them. */
  private Map<String, Gang.Later> taskGroups() {
    Map<String, Gang.Later> groups = new TreeMap<>();
    try {
      for (JsonNode group :
          JsonMapper.shared().readTree(marks.values().getOrDefault(TASK_GROUPS, "[]")).asArray()) {
        ObjectNode template = JsonMapper.shared().createObjectNode();
        ObjectNode spec =
            template
                .putObject("spec")
                .setAll(
                    group.asObject().deepCopy().retain("nodeSelector", "tolerations", "affinity"));
        spec.putArray("containers")
            .addObject()
            .putObject("resources")
            .set(
                "requests",
                group.has("minResource") ? group.get("minResource") : spec.objectNode());
        groups.put(
            Json.text(group, "name"), new Gang.Later(Gang.count(group, "minMember", 0), template));
      }
    } catch (JacksonException e) {
      throw new IllegalArgumentException(
          "The annotation " + TASK_GROUPS + " is not a JSON list of task groups.", e);
    }
    return groups;
  }
}
