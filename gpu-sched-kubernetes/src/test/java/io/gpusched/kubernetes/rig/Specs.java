package io.gpusched.kubernetes.rig;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.Arrays;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** Nodes and pods as tests write them: a few defaults, and YAML merged over them. */
public final class Specs {
  private static final KubernetesSerialization YAML = new KubernetesSerialization();

  private Specs() {}

  /** Returns a node with 64 cores and whole NVIDIA GPUs. */
  public static io.fabric8.kubernetes.api.model.Node node(
      String name, int gpus, String... changes) {
    String node =
        """
        metadata: {name: %1$s, labels: {kubernetes.io/hostname: %1$s}}
        status: {allocatable: {cpu: "64", memory: 256Gi, pods: "110", nvidia.com/gpu: "%2$d"}}
        """;
    return merge(node.formatted(name, gpus), changes, io.fabric8.kubernetes.api.model.Node.class);
  }

  /** Returns a node as HAMi's plugin registers it, with cards of 16,000 MiB named GPU-name-0 on. */
  public static io.fabric8.kubernetes.api.model.Node hamiNode(String name, int cards, int slots) {
    String card =
        """
        {"id":"GPU-%s-%d","index":%2$d,"count":%d,"devmem":16000,"devcore":100,"type":"NVIDIA-T4",\
        "mode":"hami-core","health":true}\
        """;
    String register =
        IntStream.range(0, cards)
            .mapToObj(index -> card.formatted(name, index, slots))
            .collect(Collectors.joining(",", "[", "]"));
    return node(
        name,
        cards * slots,
        "metadata: {annotations: {hami.io/node-nvidia-register: '" + register + "'}}");
  }

  /** Returns a pod that names gpu-sched and asks for whole NVIDIA GPUs. */
  public static Pod pod(String name, int gpus, String... changes) {
    String pod = "{metadata: {name: %s}, spec: {schedulerName: gpu-sched, containers: [%s]}}";
    return merge(
        pod.formatted(name, container("app", "nvidia.com/gpu: " + gpus)), changes, Pod.class);
  }

  /** Returns a container with these limits. */
  public static String container(String name, String limits) {
    return "{name: %s, image: none, resources: {limits: {%s}}}".formatted(name, limits);
  }

  /** Returns the change that gives a pod one container with these limits. */
  public static String limits(String limits) {
    return "spec: {containers: [" + container("app", limits) + "]}";
  }

  /** Returns the change that makes a pod ask HAMi for a part of one card. */
  public static String slice(int mebibytes, int cores) {
    return limits(
        "nvidia.com/gpu: 1, nvidia.com/gpumem: %d, nvidia.com/gpucores: %d"
            .formatted(mebibytes, cores));
  }

  /** Returns the change that puts a pod in a gang. */
  public static String gang(String name, int size) {
    return "metadata: {labels: {gpu-sched.io/gang: %s, gpu-sched.io/gang-size: '%d'}}"
        .formatted(name, size);
  }

  /** Returns the change that sets a label. */
  public static String label(String key, String value) {
    return "metadata: {labels: {%s: '%s'}}".formatted(key, value);
  }

  /** Returns the change that sets an annotation. */
  public static String annotation(String key, String value) {
    return "metadata: {annotations: {%s: '%s'}}".formatted(key, value);
  }

  /** Returns the change that gives a pod a controller, whose uid is its name. */
  public static String ownedBy(String apiVersion, String kind, String name) {
    return "metadata: {ownerReferences: [{apiVersion: %s, kind: %s, name: %3$s, uid: %3$s, controller: true}]}"
        .formatted(apiVersion, kind, name);
  }

  /** Returns the change that puts a pod in a queue. */
  public static String queue(String path) {
    return label("gpu-sched.io/queue", path);
  }

  /** Returns the change that makes a pod bound from the start. */
  public static String on(String node) {
    return "spec: {nodeName: " + node + "}";
  }

  /** Returns the change that keeps a pod away from those labelled app=name. */
  public static String avoiding(String name, String topologyKey) {
    return """
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {labelSelector: {matchLabels: {app: %s}}, topologyKey: %s}
    """
        .formatted(name, topologyKey);
  }

  private static <T> T merge(String base, String[] changes, Class<T> type) {
    ObjectNode tree = (ObjectNode) YAMLMapper.shared().readTree(base);
    Arrays.stream(changes).forEach(change -> merge(tree, YAMLMapper.shared().readTree(change)));
    return YAML.unmarshal(tree.toString(), type);
  }

  private static void merge(ObjectNode tree, JsonNode change) {
    change.forEachEntry(
        (name, value) -> {
          if (value.isObject() && tree.get(name) instanceof ObjectNode inner) {
            merge(inner, value);
          } else {
            tree.set(name, value);
          }
        });
  }
}
