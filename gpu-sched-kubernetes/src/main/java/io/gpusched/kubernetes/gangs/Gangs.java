package io.gpusched.kubernetes.gangs;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import com.google.common.primitives.Ints;
import io.gpusched.kubernetes.model.Marks;
import io.gpusched.kubernetes.objects.Json;
import io.gpusched.kubernetes.objects.Lookup;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Finds a pod's gang, from whichever of its markers knows best. */
public final class Gangs {
  private static final String GANG = "gpu-sched.io/gang";
  private static final String SIZE = "gpu-sched.io/gang-size";
  private static final String MIN_SIZE = "gpu-sched.io/gang-min-size";

  private static final String RUNNING_SIZE = "gpu-sched.io/running-size";

  private Gangs() {}

  /**
   * Returns a pod's gang. If a marker cannot be resolved, the gang has only its name.
   *
   * @param obstacles is then told why
   */
  public static Gang of(Marks marks, String namespace, Lookup objects, Consumer<String> obstacles) {
    // KubeRay's pod that cleans up after a cluster is a copy of its head, with all its markers.
    if (!List.of("", "head", "worker").contains(marks.get("ray.io/node-type"))) {
      return Gang.NONE;
    }
    ToolMarkers tools = new ToolMarkers(marks, namespace, objects);
    Optional<Marker> staged = tools.findStaged();
    Optional<Marker> group = ours(marks).or(new GroupMarkers(marks, namespace, objects)::find);
    Marker marker =
        group
            .map(named -> staged.map(tool -> unlessStaged(named, tool)).orElse(named))
            .or(() -> staged.map(tool -> unlessStaged(tool, tool)))
            .or(tools::find)
            .orElse(new Marker("", () -> Gang.NONE));
    try {
      Gang gang = withOurSizes(marker, marks);
      checkArgument(
          gang.size() <= Gang.MAX_SIZE,
          "Its gang has %s pods, and the limit is %s.",
          gang.size(),
          Gang.MAX_SIZE);
      boolean alone = gang.size() == 1 && !gang.elastic() && marks.get(GANG).isEmpty();
      return alone ? Gang.NONE.inQueue(gang.queue()) : gang;
    } catch (IllegalArgumentException | JacksonException e) {
      obstacles.accept(
          e instanceof JacksonException
              ? "Its group " + marker.name() + " has a field of the wrong type."
              : String.valueOf(e.getMessage()));
      return Gang.of(marker.name(), 0);
    }
  }

  /** Returns what a bound pod records of its gang, for {@link #runningSize}. */
  public static Map<String, String> annotationsOf(Gang gang) {
    return Map.of(RUNNING_SIZE, Integer.toString(gang.size()));
  }

  /** Returns the size that a pod's gang had when it started or was last whole, or 0 if unknown. */
  public static int runningSize(Marks marks) {
    return Math.max(0, requireNonNullElse(Ints.tryParse(marks.get(RUNNING_SIZE)), 0));
  }

  /** Returns what the pods share that one attempt of one controller makes, or "" for a bare pod. */
  public static String runOf(Marks marks) {
    return marks.get(JobSets.UID).isEmpty()
        ? marks.owner().uid()
        : marks.get(JobSets.UID) + "/" + marks.get(JobSets.ATTEMPT);
  }

  /** Returns whether the others cannot work without this pod, so that it is never surplus. */
  public static boolean leads(Marks marks) {
    return marks.get("ray.io/node-type").equals("head")
        || !List.of("", "worker").contains(marks.get("training.kubeflow.org/replica-type"))
        || marks
            .get("batch.kubernetes.io/job-completion-index", "training.kubeflow.org/replica-index")
            .equals("0");
  }

  /**
   * Returns how many pods of a Job have ended for good: those that succeeded, and indexes that
   * failed.
   */
  public static int finishedPods(JsonNode job) {
    int pods = job.at("/status/succeeded").asInt(0);
    for (String range :
        Splitter.on(',').omitEmptyStrings().split(Json.text(job.path("status"), "failedIndexes"))) {
      List<String> ends = Splitter.on('-').splitToList(range);
      pods += Integer.parseInt(ends.get(ends.size() - 1)) - Integer.parseInt(ends.get(0)) + 1;
    }
    return pods;
  }

  public static boolean isJob(Marks.Owner owner) {
    return owner.group().equals("batch") && owner.kind().equals("Job");
  }

  /**
   * The template that has our labels is that of every replica and attempt, so those are told apart.
   */
  private static Optional<Marker> ours(Marks marks) {
    String copy = marks.get(ToolMarkers.GROUP_KEY, JobSets.ATTEMPT);
    String name = "gang/" + marks.get(GANG) + (copy.isEmpty() ? "" : "/" + copy);
    return marks.get(GANG).isEmpty()
        ? Optional.empty()
        : Optional.of(
            Marker.sized(
                name,
                () -> {
                  throw new IllegalArgumentException(notTogether());
                }));
  }

  private static String notTogether() {
    return "The labels %s and %s must be set together.".formatted(GANG, SIZE);
  }

  /**
   * A group's size counts the pods of all stages, which never wait at once. Then the tool knows
   * better.
   */
  private static Marker unlessStaged(Marker group, Marker tool) {
    try {
      Gang stage = tool.reading().get();
      boolean hasStages = !stage.later().isEmpty() || !stage.name().equals(tool.name());
      return hasStages
          ? new Marker(stage.name(), () -> stage.inQueue(queueOf(group)), true)
          : group;
    } catch (IllegalArgumentException | JacksonException unresolved) {
      return group;
    }
  }

  private static String queueOf(Marker group) {
    try {
      return group.reading().get().queue();
    } catch (IllegalArgumentException | JacksonException unresolved) {
      return "";
    }
  }

  private static Gang withOurSizes(Marker marker, Marks marks) {
    boolean resized = marks.values().containsKey(SIZE) && !marker.isStage();
    boolean elastic = marks.values().containsKey(MIN_SIZE) && !marker.isStage();
    checkArgument(!marker.name().isEmpty() || !(resized || elastic), "%s", notTogether());
    Gang gang =
        resized
            ? Gang.of(marker.name(), Gang.count("The label " + SIZE, marks.get(SIZE), 1))
            : marker.reading().get();
    if (!elastic) {
      return gang;
    }
    int least = Gang.count("The label " + MIN_SIZE, marks.get(MIN_SIZE), 1);
    checkArgument(!resized || least <= gang.size(), "The label %s is above %s.", MIN_SIZE, SIZE);
    return gang.sized(least, true).needing(gang.role(), Map.of());
  }
}
