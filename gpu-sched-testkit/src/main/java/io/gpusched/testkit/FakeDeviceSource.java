package io.gpusched.testkit;

import static java.util.Objects.requireNonNull;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.device.Device;
import io.gpusched.device.DeviceException;
import io.gpusched.device.DeviceSnapshot;
import io.gpusched.device.DeviceSource;
import io.gpusched.device.GpuProcess;
import io.gpusched.resource.Quantities;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A {@link DeviceSource} that a test scripts: GPUs fail and recover, change mode, and gain and lose
 * processes. It has no thread. Listeners have run when the call that changed a device's health
 * returns, unless another call is still telling them of an earlier change, which then tells this
 * one too.
 *
 * <p>A device is named as in {@link DeviceSnapshot#find}, so {@code "0"} is the first. A name that
 * matches none fails with {@link IllegalArgumentException}. Thread-safe.
 */
public final class FakeDeviceSource implements DeviceSource {
  private final Object lock = new Object();
  private final List<Consumer<Device>> listeners = new CopyOnWriteArrayList<>();
  private final Queue<Device> untold = new ArrayDeque<>();
  private DeviceSnapshot state;
  private @Nullable String outage;
  private boolean telling;
  private boolean closed;

  private FakeDeviceSource(DeviceSnapshot state) {
    this.state = requireNonNull(state, "snapshot");
  }

  /**
   * Returns a host of 64 cores and 512 GiB, with {@code count} idle GPUs whose ids are {@code
   * GPU-fake-0}, {@code GPU-fake-1} and so on.
   *
   * @param memory of each GPU, as a quantity such as {@code 80Gi}
   */
  public static FakeDeviceSource of(int count, String model, String memory) {
    Node.Builder host = Node.builder("fake").cpu("64").memory("512Gi").gpus(count, model, memory);
    List<Gpu> named =
        host.build().gpus().stream()
            .map(gpu -> gpu.toBuilder().id("GPU-fake-" + gpu.index()).build())
            .toList();
    return of(host.gpus(named).build());
  }

  /** Returns a host with the resources and GPUs of {@code node}, all idle. */
  public static FakeDeviceSource of(Node node) {
    List<Device> devices =
        IntStream.range(0, node.gpus().size())
            .mapToObj(
                position ->
                    Device.builder(node.gpus().get(position))
                        .cudaOrdinal(position)
                        .usedMemoryBytes(0)
                        .utilizationPercent(0)
                        .processes(List.of())
                        .build())
            .toList();
    return of(DeviceSnapshot.builder().hostResources(node.resources()).devices(devices).build());
  }

  /** Returns a source that starts from {@code snapshot}. */
  public static FakeDeviceSource of(DeviceSnapshot snapshot) {
    return new FakeDeviceSource(snapshot);
  }

  /** Makes a device unhealthy. */
  public void fail(String gpu, String reason) {
    update(gpu, device -> device.toBuilder().fault(reason).build());
  }

  /** Makes a device healthy. */
  public void recover(String gpu) {
    update(gpu, device -> device.toBuilder().healthy().build());
  }

  /** Changes a device's compute mode, as an administrator would. */
  public void setComputeMode(String gpu, ComputeMode mode) {
    update(
        gpu,
        device ->
            device.toBuilder().gpu(device.gpu().toBuilder().computeMode(mode).build()).build());
  }

  /**
   * Starts a process on a device, or changes its memory if it is there.
   *
   * @param memory a quantity such as {@code 8Gi}
   * @throws IllegalStateException if the device's compute mode would refuse the process
   */
  public void startProcess(String gpu, long pid, String memory) {
    GpuProcess process = GpuProcess.of(pid, Quantities.parse(memory));
    update(
        gpu,
        device -> {
          List<GpuProcess> processes = processesBut(device, pid);
          ComputeMode mode = device.gpu().computeMode();
          if (mode == ComputeMode.PROHIBITED
              || (mode == ComputeMode.EXCLUSIVE_PROCESS && !processes.isEmpty())) {
            throw new IllegalStateException(
                "GPU %s is in %s mode and refuses pid %d; it has %s"
                    .formatted(device.id(), mode, pid, processes));
          }
          processes.add(process);
          return withProcesses(device, processes);
        });
  }

  /** Ends a process on a device and frees its memory. It need not be there. */
  public void endProcess(String gpu, long pid) {
    update(gpu, device -> withProcesses(device, processesBut(device, pid)));
  }

  private static List<GpuProcess> processesBut(Device device, long pid) {
    List<GpuProcess> processes = new ArrayList<>(device.processes().orElse(List.of()));
    processes.removeIf(process -> process.pid() == pid);
    return processes;
  }

  private static Device withProcesses(Device device, List<GpuProcess> processes) {
    long change = bytesOf(processes) - bytesOf(device.processes().orElse(List.of()));
    long used = Math.max(0, device.usedMemoryBytes().orElse(0) + change);
    return device.toBuilder().processes(processes).usedMemoryBytes(used).build();
  }

  private static long bytesOf(List<GpuProcess> processes) {
    return processes.stream().mapToLong(process -> process.memoryBytes().orElse(0)).sum();
  }

  /** Replaces a device with what {@code change} makes of it, for what has no method of its own. */
  public void update(String gpu, UnaryOperator<Device> change) {
    while (true) {
      DeviceSnapshot before;
      synchronized (lock) {
        before = state;
      }
      Device old =
          before
              .find(gpu)
              .orElseThrow(() -> new IllegalArgumentException("there is no GPU '" + gpu + "'"));
      List<Device> devices = new ArrayList<>(before.devices());
      devices.set(devices.indexOf(old), change.apply(old));
      if (replace(before, before.toBuilder().devices(devices).build())) {
        return;
      }
    }
  }

  /** Replaces everything, as when MIG instances are made or removed. */
  public void set(DeviceSnapshot snapshot) {
    replace(null, requireNonNull(snapshot, "snapshot"));
  }

  /** Makes {@link #snapshot()} throw a {@link DeviceException}, until {@link #endOutage()}. */
  public void startOutage(String message) {
    synchronized (lock) {
      outage = requireNonNull(message, "message");
    }
  }

  /** Lets {@link #snapshot()} answer again. */
  public void endOutage() {
    synchronized (lock) {
      outage = null;
    }
  }

  private boolean replace(@Nullable DeviceSnapshot expected, DeviceSnapshot next) {
    synchronized (lock) {
      if (expected != null && !expected.equals(state)) {
        return false;
      }
      for (Device now : next.devices()) {
        if (state.devices().stream().anyMatch(old -> healthDiffers(old, now))) {
          untold.add(now);
        }
      }
      state = next;
      if (telling) {
        return true;
      }
      telling = true;
    }
    tell();
    return true;
  }

  private static boolean healthDiffers(Device old, Device now) {
    return old.id().equals(now.id()) && old.gpu().isHealthy() != now.gpu().isHealthy();
  }

  private void tell() {
    Device device = null;
    try {
      while ((device = nextUntold()) != null) {
        for (Consumer<Device> listener : listeners) {
          listener.accept(device);
        }
      }
    } finally {
      if (device != null) { // A listener's failed assertion is on its way to the test.
        synchronized (lock) {
          telling = false;
        }
      }
    }
  }

  private @Nullable Device nextUntold() {
    synchronized (lock) {
      telling = !untold.isEmpty();
      return untold.poll();
    }
  }

  @Override
  public DeviceSnapshot snapshot() {
    synchronized (lock) {
      requireOpen();
      if (outage != null) {
        throw new DeviceException(outage);
      }
      return state;
    }
  }

  @Override
  public Subscription onHealthChange(Consumer<? super Device> listener) {
    requireNonNull(listener, "listener");
    Consumer<Device> guarded =
        device -> {
          try {
            listener.accept(device);
          } catch (RuntimeException e) {
            System.getLogger(FakeDeviceSource.class.getName())
                .log(System.Logger.Level.WARNING, "A health listener failed", e);
          }
        };
    synchronized (lock) {
      requireOpen();
      listeners.add(guarded);
    }
    return () -> listeners.remove(guarded);
  }

  @Override
  public void clearFault(String gpuId) {
    synchronized (lock) {
      requireOpen();
    }
    recover(gpuId);
  }

  private void requireOpen() {
    if (closed) {
      throw new IllegalStateException("the device source is closed");
    }
  }

  @Override
  public void close() {
    synchronized (lock) {
      closed = true;
      listeners.clear();
    }
  }
}
