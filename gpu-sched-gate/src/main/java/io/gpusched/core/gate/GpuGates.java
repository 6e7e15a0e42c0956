package io.gpusched.core.gate;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.core.gate.admission.AnyOf;
import io.gpusched.core.gate.admission.Bytes;
import io.gpusched.core.gate.admission.Dispatcher;
import io.gpusched.core.gate.admission.Gate;
import io.gpusched.core.gate.admission.Group;
import io.gpusched.core.gate.file.GateDirectory;
import io.gpusched.core.gate.file.GateFiles;
import io.gpusched.core.gate.file.GpuName;
import io.gpusched.core.gate.file.HostClock;
import io.gpusched.core.gate.table.Layout;
import io.gpusched.core.gate.table.Settings;
import io.gpusched.core.gate.table.Table;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GateException;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.GpuWait;
import io.gpusched.gate.PermitSource;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;

/** Opens priority gates. Thread-safe. */
public final class GpuGates {
  private GpuGates() {}

  /** Returns a new gate for the threads of this JVM. It uses no file. */
  public static GpuGate local() {
    return builder().local();
  }

  /**
   * Opens a GPU's gate for every process on this host. See {@link Builder#shared(Path, String)}.
   */
  public static GpuGate shared(Path directory, String gpuId) {
    return builder().shared(directory, gpuId);
  }

  /** Opens a GPU's gate for every process on this host. See {@link Builder#shared(Path, Gpu)}. */
  public static GpuGate shared(Path directory, Gpu gpu) {
    return builder().shared(directory, gpu);
  }

  /** Starts describing a gate that has a permit limit, a memory size or a compute mode. */
  public static Builder builder() {
    return new Builder();
  }

  /** Like {@link #together(List)}. */
  public static PermitSource together(GateClient... clients) {
    return together(List.of(clients));
  }

  /**
   * Returns a source of permits that each cover all the clients' GPUs. A request holds nothing
   * while it waits, counts as waiting at every gate, and cannot deadlock with another whatever
   * order each names its GPUs in. It gets a turn only when every client's longest wait has passed.
   *
   * @throws IllegalArgumentException unless the clients have one priority and a GPU each
   */
  public static PermitSource together(List<? extends GateClient> clients) {
    return Group.of(clients);
  }

  /**
   * Starts describing a wait for any of several GPUs, to have them to oneself.
   *
   * @param candidates the client to open at each GPU's gate, should that GPU be chosen
   * @throws IllegalArgumentException unless they have one priority and a GPU each
   */
  public static GpuWait anyOf(List<? extends GateClient.Builder> candidates) {
    return new AnyOf(candidates);
  }

  /**
   * Returns the directory that the command line uses by default: {@code $GPU_SCHED_GATE_DIR} if
   * that is set, and otherwise the one at which all users of the host meet, which on Linux is
   * {@code /dev/shm/gpu-sched-gates}.
   */
  public static Path defaultDirectory() {
    String chosen = System.getenv("GPU_SCHED_GATE_DIR");

    return chosen == null || chosen.isEmpty()
        ? GateDirectory.FOR_ALL_USERS
        : Path.of(chosen).toAbsolutePath();
  }

  /**
   * Returns an id for each gate in {@code directory}, in order, and none if it does not exist.
   *
   * @throws GateException if it cannot be read
   */
  public static List<String> list(Path directory) {
    return GateDirectory.gpuIds(directory);
  }

  /**
   * Describes a gate. A shared gate keeps its settings: what is left unstated is as it was last
   * stated by anyone. What is stated must agree with the clients that are there, so a setting can
   * change only while the gate is empty.
   *
   * <p>Not thread-safe. A bad value fails at once with {@link IllegalArgumentException}.
   */
  public static final class Builder {
    private Settings settings = Settings.UNSTATED;

    private Builder() {}

    /** Limits how many permits, 1 to 1,024, may be held at once. A new gate has no limit. */
    public Builder permitLimit(int permits) {
      if (permits < 1 || permits > Layout.CELLS) {
        throw new IllegalArgumentException(
            "permitLimit must be 1 to " + Layout.CELLS + ", but is " + permits);
      }
      return state(new Settings(permits, 0, null));
    }

    /** States that any number of permits may be held, which lifts a limit that a gate has kept. */
    public Builder noPermitLimit() {
      return state(new Settings(Settings.NO_LIMIT, 0, null));
    }

    /** Sets the size of the device, which caps the sum of all memory leases. */
    public Builder memoryBytes(long bytes) {
      if (Bytes.check("memory", bytes) == 0) {
        throw new IllegalArgumentException("memory must be positive, but is 0");
      }
      return state(new Settings(0, bytes, null));
    }

    /** Like {@link #memoryBytes(long)}, for a quantity such as {@code "80Gi"}. */
    public Builder memory(String quantity) {
      return memoryBytes(Bytes.parse("memory", quantity));
    }

    /** Sets the device's compute mode, which decides how many processes may have clients. */
    public Builder computeMode(ComputeMode mode) {
      return state(new Settings(0, 0, Objects.requireNonNull(mode, "mode")));
    }

    /** Returns a new gate for the threads of this JVM. It uses no file. */
    public GpuGate local() {
      Table table = Table.onHeap("local", Layout.SLOTS, HostClock.INSTANCE);
      return new Gate(() -> table, settings, Dispatcher.SHARED);
    }

    /**
     * Opens a GPU's gate for every process on this host that names the same directory and GPU.
     *
     * @param directory on a local POSIX file system, and not a symbolic link; if it does not exist,
     *     it is created, private to the user unless it is the default one
     * @param gpuId a UUID, an index, or up to 128 letters, digits and {@code _ . : -}, in any case;
     *     a GPU's index and its UUID lead to one gate if some client has opened it with a {@link
     *     Gpu}, and otherwise a client by the second name is refused
     * @throws IllegalArgumentException if the id is none of these
     * @throws GateException if the directory cannot be used, the gate's file is short, corrupt or
     *     of a newer version, or its clients have other settings
     */
    public GpuGate shared(Path directory, String gpuId) {
      return open(directory, gpuId, OptionalInt.empty(), settings);
    }

    /**
     * Like {@link #shared(Path, String)}, with the id of {@code gpu}, and with its memory size and
     * compute mode unless they are set here.
     */
    public GpuGate shared(Path directory, Gpu gpu) {
      long bytes = Bytes.check("the GPU's memory", gpu.memoryBytes().orElse(0));
      return open(
          directory,
          gpu.id(),
          OptionalInt.of(gpu.index()),
          settings.orElse(new Settings(0, bytes, gpu.computeMode())));
    }

    private Builder state(Settings stated) {
      settings = stated.orElse(settings);
      return this;
    }

    private static GpuGate open(
        Path directory, String gpuId, OptionalInt index, Settings settings) {
      return new Gate(
          new GateFiles(directory, GpuName.parse(gpuId), index), settings, Dispatcher.SHARED);
    }
  }
}
