package io.gpusched.kubernetes.model;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Strings.nullToEmpty;

import com.google.common.base.Splitter;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Quantities;
import io.gpusched.workload.Assignment;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The resources and annotations by which HAMi's device plugin is told to share a GPU. */
public final class Hami {
  /** The annotation, and the label, that name a pod's node. */
  public static final String NODE = "hami.io/vgpu-node";

  static final String GPU = "nvidia.com/gpu";
  static final String ALLOCATED = "hami.io/vgpu-devices-allocated";

  private static final String MEMORY = "nvidia.com/gpumem";
  private static final String MEMORY_PERCENT = "nvidia.com/gpumem-percentage";
  private static final String CORES = "nvidia.com/gpucores";
  private static final List<String> SLICE_NAMES = List.of(MEMORY, MEMORY_PERCENT, CORES);
  private static final String REGISTER = "hami.io/node-nvidia-register";
  private static final List<String> OLDER_FIELDS =
      List.of("id", "count", "devmem", "devcore", "type", "numa", "health", "index", "mode");
  private static final long MIB = 1 << 20;

  private Hami() {}

  /** Returns whether a resource name describes a slice, and is not something that nodes offer. */
  static boolean isParameter(String name) {
    return SLICE_NAMES.contains(name) || name.equals("nvidia.com/priority");
  }

  /**
   * Returns the devices that a node has registered, or none if the plugin does not run there.
   *
   * @param units how many {@code nvidia.com/gpu} the node offers
   */
  static List<Gpu> devices(ObjectMeta node, long units) {
    String register = nullToEmpty(node.getAnnotations().get(REGISTER)).strip();
    if (register.isEmpty()) {
      return List.of();
    }
    List<String> cordoned =
        Splitter.on(',')
            .trimResults()
            .splitToList(node.getAnnotations().getOrDefault("hami.io/device-cordon", ""));
    try {
      List<JsonNode> cards =
          register.endsWith(":")
              ? olderList(register)
              : JsonMapper.shared().readTree(register).asArray().valueStream().toList();
      List<Gpu> gpus = new ArrayList<>();
      cards.stream()
          .sorted(Comparator.comparingInt(device -> device.path("index").asInt(0)))
          .forEach(device -> gpus.add(device(device, gpus.size(), cordoned)));
      return isLeftOver(cards, units, node.getLabels()) ? List.of() : gpus;
    } catch (JacksonException e) {
      throw new IllegalArgumentException(REGISTER + " is not a list of devices", e);
    }
  }

  /**
   * Nothing removes the registration with the plugin. But the plugin offers each card once for each
   * sharer, where NVIDIA's offers it once, or says in a label that it shares it.
   */
  private static boolean isLeftOver(List<JsonNode> cards, long units, Map<String, String> labels) {
    int fewest = cards.stream().mapToInt(card -> card.path("count").asInt(0)).min().orElse(0);
    long offered =
        cards.stream()
            .filter(card -> card.path("health").asBoolean(false))
            .mapToLong(card -> card.path("count").asInt(0))
            .sum();
    return !labels.getOrDefault(GPU + ".sharing-strategy", "none").equals("none")
        || (fewest > 1 && units > 0 && units <= cards.size() && units < offered);
  }

  /** Older releases end each device with a colon, and part its fields with commas. */
  private static List<JsonNode> olderList(String register) {
    List<JsonNode> cards = new ArrayList<>();
    for (String card : Splitter.on(':').omitEmptyStrings().split(register)) {
      List<String> values = Splitter.on(',').splitToList(card);
      checkArgument(
          values.size() == 7 || values.size() == OLDER_FIELDS.size(),
          "%s has the device '%s'",
          REGISTER,
          card);
      ObjectNode fields = JsonMapper.shared().createObjectNode();
      for (int i = 0; i < values.size(); i++) {
        fields.put(OLDER_FIELDS.get(i), values.get(i));
      }
      cards.add(fields);
    }
    return cards;
  }

  /** The plugin leaves out what is zero or false. */
  private static Gpu device(JsonNode device, int index, List<String> cordoned) {
    String id = device.path("id").asString("");
    String mode = device.path("mode").asString("");
    int slots = device.path("count").asInt(0);
    long memory = device.path("devmem").asInt(0) * MIB;
    int cores = device.path("devcore").asInt(0);
    boolean usable =
        device.path("health").asBoolean(false)
            && !cordoned.contains(id)
            && (mode.isEmpty() || mode.equals("hami-core"))
            && slots > 0
            && memory > 0
            && (cores == 0 || cores >= 100);
    Gpu.Builder gpu = Gpu.builder(id, index).healthy(usable);
    if (usable) {
      gpu.slots(slots).memoryBytes(memory).numaNode(Math.max(0, device.path("numa").asInt(0)));
    }
    String model = device.path("type").asString("");
    return (model.isBlank() ? gpu : gpu.model(model)).build();
  }

  /**
   * Returns the slices that a container asks for, or null if it names no part of a GPU.
   *
   * @param faults is told what makes no sense. The pod is read on, since it may be bound already
   */
  static @Nullable GpuClaim slices(
      Map<String, String> amounts, int count, Consumer<String> faults) {
    if (SLICE_NAMES.stream().noneMatch(amounts::containsKey)) {
      return null;
    }
    if (count == 0) {
      faults.accept("a container that names GPU memory or cores must also ask for " + GPU);
      return null;
    }
    long memory = atMost(amounts, MEMORY, Integer.MAX_VALUE / 2, faults);
    GpuClaim.Builder claim = slice((int) atMost(amounts, CORES, 100, faults), memory).count(count);
    int percent = (int) atMost(amounts, MEMORY_PERCENT, 100, faults);
    return (memory == 0 && percent > 0 ? claim.memoryShareMillis(percent * 10) : claim).build();
  }

  /**
   * No memory means all of it. No cores count as a thousandth, which keeps such a slice and one of
   * all the cores off each other's card, as HAMi does.
   */
  private static GpuClaim.Builder slice(int cores, long mebibytes) {
    GpuClaim.Builder claim =
        GpuClaim.builder().vendor("nvidia").shareMillis(Math.max(1, cores * 10));
    return mebibytes > 0 ? claim.memoryBytes(mebibytes * MIB) : claim.memoryShareMillis(1000);
  }

  private static long atMost(
      Map<String, String> amounts, String name, long most, Consumer<String> faults) {
    long amount = Quantities.parse(amounts.getOrDefault(name, "0"));
    if (amount > most) {
      faults.accept(name + " must be at most " + most + ", but is " + amount);
    }
    return Math.min(amount, most);
  }

  /** Returns the pod's device list for the plugin, or "" if the plugin has no part in it. */
  static String deviceList(PodResources pod, Assignment assignment, Node node) {
    if (!Nodes.runsHami(node) || pod.request().resources().get(GPU) == 0) {
      return "";
    }
    StringBuilder list = new StringBuilder();
    for (PodResources.ContainerGpus container : pod.containers()) {
      if (container.nvidiaClaim() >= 0) {
        GpuClaim claim = pod.request().claims().get(container.nvidiaClaim());
        for (String id : assignment.gpuIdsByClaim().get(container.nvidiaClaim())) {
          Gpu gpu = node.gpu(id).orElseThrow();
          // Never 0, which the plugin takes for no limit.
          long mebibytes = Math.max(1, claim.memoryBytesOn(gpu) / MIB);
          int percent = claim.takesAllOf(gpu) ? 100 : claim.shareMillis() / 10;
          list.append(id + ",NVIDIA," + mebibytes + "," + percent + ":");
        }
      }
      list.append(';');
    }
    return list.toString();
  }

  /** Returns the annotations that a binding must carry for the plugin. */
  public static Map<String, String> annotations(Placement placement, Instant now) {
    String seconds = Long.toString(now.getEpochSecond());
    return Map.ofEntries(
        Map.entry(NODE, placement.node()),
        Map.entry("hami.io/vgpu-time", seconds),
        Map.entry("hami.io/bind-time", seconds),
        Map.entry("hami.io/bind-phase", "allocating"),
        Map.entry("hami.io/vgpu-devices-to-allocate", placement.devices()),
        Map.entry(ALLOCATED, placement.devices()));
  }

  /**
   * Returns what a pod's device list says that it holds.
   *
   * @throws IllegalArgumentException if the list cannot be read
   */
  static Holding holding(PodResources pod, Placement placement) {
    List<String> entries = Splitter.on(';').splitToList(placement.devices());
    // Older releases of HAMi leave init containers out of the list.
    boolean listsAll = entries.size() > pod.containers().size();
    Request.Builder request = Request.builder().resources(pod.request().resources());
    List<List<String>> idsByClaim = new ArrayList<>();
    for (int i = 0; i < entries.size(); i++) {
      GpuClaim.Stage stage =
          listsAll && i < pod.containers().size()
              ? pod.containers().get(i).stage()
              : GpuClaim.Stage.MAIN;
      Map<GpuClaim, List<String>> ids = new LinkedHashMap<>();
      for (String device : Splitter.on(':').omitEmptyStrings().split(entries.get(i))) {
        List<String> fields = Splitter.on(',').splitToList(device);
        if (fields.size() < 4) {
          throw new IllegalArgumentException(ALLOCATED + " has the device '" + device + "'");
        }
        int cores = Math.min(100, Integer.parseInt(fields.get(3)));
        GpuClaim claim = slice(cores, Integer.parseInt(fields.get(2))).stage(stage).build();
        ids.computeIfAbsent(claim, unused -> new ArrayList<>()).add(fields.get(0));
      }
      ids.forEach(
          (claim, gpus) -> {
            request.claim(claim.toBuilder().count(gpus.size()).build());
            idsByClaim.add(gpus);
          });
    }
    return new Holding(request.build(), idsByClaim);
  }
}
