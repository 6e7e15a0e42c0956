package io.gpusched.kubernetes.rig;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A stand-in for the Allocate call of HAMi's device plugin, written from that plugin's protocol.
 */
public final class DevicePlugin {
  /** The node annotation that names the pod to serve. */
  public static final String LOCK = "hami.io/mutex.lock";

  private final Cluster cluster;

  /** What one container gets of one card. */
  public record Slice(String card, int mebibytes, int cores) {}

  /** Creates one for all the nodes of a cluster. */
  public DevicePlugin(Cluster cluster) {
    this.cluster = cluster;
  }

  /** Returns what each container of a pod was given, init containers first. */
  public static List<List<Slice>> slices(Pod pod) {
    String list =
        pod.getMetadata().getAnnotations().getOrDefault("hami.io/vgpu-devices-allocated", "");
    List<String> entries = Splitter.on(';').splitToList(list);
    return entries.subList(0, entries.size() - 1).stream()
        .map(
            entry ->
                Splitter.on(':')
                    .omitEmptyStrings()
                    .splitToStream(entry)
                    .map(DevicePlugin::slice)
                    .toList())
        .toList();
  }

  private static Slice slice(String device) {
    List<String> fields = Splitter.on(',').splitToList(device);
    assertThat(fields).hasSize(4).element(1).isEqualTo("NVIDIA");
    return new Slice(
        fields.get(0), Integer.parseInt(fields.get(2)), Integer.parseInt(fields.get(3)));
  }

  /** Returns a node's lock, or null. */
  public String lock(String node) {
    return cluster.admin().nodes().withName(node).get().getMetadata().getAnnotations().get(LOCK);
  }

  /** Sets a node's lock or, given null, removes it. */
  public void setLock(String node, String lock) {
    cluster.changeNode(
        node,
        "metadata: {annotations: {%s: %s}}"
            .formatted(LOCK, lock == null ? null : "'" + lock + "'"));
  }

  /** Waits until a pod is bound, checks that the plugin would serve it, and does so. */
  public List<List<Slice>> serve(String name) {
    String node = cluster.awaitNode(name);
    Pod pod = cluster.pod(name);
    List<String> lock = Splitter.on(',').splitToList(lock(node));
    assertThat(lock.subList(1, 3)).containsExactly(pod.getMetadata().getNamespace(), name);
    assertThat(Instant.parse(lock.get(0))).isBefore(Instant.now());
    Map<String, String> notes = pod.getMetadata().getAnnotations();
    assertThat(notes)
        .containsEntry("hami.io/vgpu-node", node)
        .containsEntry("hami.io/bind-phase", "allocating")
        .containsEntry(
            "hami.io/vgpu-devices-to-allocate", notes.get("hami.io/vgpu-devices-allocated"))
        .containsKeys("hami.io/bind-time", "hami.io/vgpu-time");
    assertThat(slices(pod).stream().map(List::size))
        .containsExactlyElementsOf(
            Stream.concat(
                    pod.getSpec().getInitContainers().stream(),
                    pod.getSpec().getContainers().stream())
                .map(container -> container.getResources().getLimits().get("nvidia.com/gpu"))
                .map(count -> count == null ? 0 : Integer.parseInt(count.getAmount()))
                .toList());
    cluster.changePod(
        name,
        "metadata: {annotations: {hami.io/bind-phase: success, hami.io/vgpu-devices-to-allocate: ';'}}");
    setLock(node, null);
    return slices(pod);
  }
}
