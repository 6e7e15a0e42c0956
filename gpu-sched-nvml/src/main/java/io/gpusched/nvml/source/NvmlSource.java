package io.gpusched.nvml.source;

import static java.util.Objects.requireNonNull;

import com.sun.management.OperatingSystemMXBean;
import io.gpusched.device.Device;
import io.gpusched.device.DeviceSnapshot;
import io.gpusched.device.DeviceSource;
import io.gpusched.nvml.binding.Driver;
import io.gpusched.nvml.binding.NvmlFailure;
import io.gpusched.nvml.binding.XidEvents.Xid;
import io.gpusched.nvml.inventory.Inventory;
import io.gpusched.resource.Resources;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The NVIDIA devices of this host. One thread waits for XIDs, and polls while anyone listens. */
public final class NvmlSource implements DeviceSource {
  private static final Logger log = LoggerFactory.getLogger(NvmlSource.class);
  private static final long CLOSE_WAIT_MILLIS = 10_000;

  private final Driver driver;
  private final Duration pollInterval;
  private final XidWatch watch;
  private final DeviceSnapshot host;
  private final Thread watcher = daemon("gpu-sched-nvml", this::watch);

  /** Guards the next three, and keeps the driver open while it is read. */
  private final ReentrantLock lock = new ReentrantLock();

  private final Inventory inventory;
  private final XidFaults faults;
  private final HealthListeners listeners = new HealthListeners();
  private volatile Inventory.Reading latest;
  private volatile long readAt = System.nanoTime();
  private volatile boolean closed;

  private NvmlSource(Driver driver, Settings settings) {
    this.driver = driver;
    pollInterval = settings.pollInterval();
    host = describeHost(driver);
    inventory = new Inventory(driver, settings.view());
    faults = new XidFaults(settings);
    latest = inventory.read();
    judge();
    watch = new XidWatch(driver);
    watch.follow(latest.working());
  }

  /** Opens a source, or throws a {@link io.gpusched.device.DeviceException}. */
  public static DeviceSource open(Settings settings) {
    Driver driver = Driver.open();
    try {
      NvmlSource source = new NvmlSource(driver, settings);
      source.watcher.start();
      return source;
    } catch (RuntimeException | Error e) {
      shutDown(driver);
      throw e;
    }
  }

  static Thread daemon(String name, Runnable task) {
    Thread thread = new Thread(task, name);
    thread.setDaemon(true);
    return thread;
  }

  private static DeviceSnapshot describeHost(Driver driver) {
    Resources.Builder resources =
        Resources.builder().cpu(Integer.toString(Runtime.getRuntime().availableProcessors()));
    if (ManagementFactory.getOperatingSystemMXBean() instanceof OperatingSystemMXBean system) {
      resources.amount(Resources.MEMORY, Math.max(0, system.getTotalMemorySize()));
    }
    DeviceSnapshot.Builder host = DeviceSnapshot.builder().hostResources(resources.build());
    try {
      host.driverVersion(driver.version());
    } catch (NvmlFailure e) {
      log.debug("The driver's version is unknown: {}", e.getMessage());
    }
    return host.build();
  }

  @Override
  public DeviceSnapshot snapshot() {
    return whileOpen(
        () ->
            host.toBuilder()
                .devices(read())
                .warnings(
                    Stream.concat(latest.warnings().stream(), watch.warnings().stream()).toList())
                .build());
  }

  @Override
  public Subscription onHealthChange(Consumer<? super Device> listener) {
    return whileOpen(() -> listeners.add(listener));
  }

  @Override
  public void clearFault(String gpuId) {
    requireNonNull(gpuId, "gpuId");
    whileOpen(
        () -> {
          Device device =
              snapshot()
                  .find(gpuId)
                  .orElseThrow(
                      () -> new IllegalArgumentException("there is no GPU '" + gpuId + "'"));
          faults.forgetDevice(device.id());
          return judge();
        });
  }

  private <T> T whileOpen(Supplier<T> step) {
    lock.lock();
    try {
      if (closed) {
        throw new IllegalStateException("the device source is closed");
      }
      return step.get();
    } finally {
      lock.unlock();
    }
  }

  private List<Device> read() {
    latest = inventory.read();
    readAt = System.nanoTime();
    faults.forgetLapsed();
    return judge();
  }

  /** Adds the XIDs to the latest reading, and announces what has changed. */
  private List<Device> judge() {
    List<Device> devices = latest.visible().stream().map(faults::applyTo).toList();
    listeners.observe(devices);
    return devices;
  }

  private void watch() {
    while (!closed) {
      try {
        watch.follow(latest.working());
        Optional<Xid> xid = watch.next();
        Duration age = Duration.ofNanos(System.nanoTime() - readAt);
        if (xid.isPresent()) {
          whileOpen(() -> faults.record(xid.get(), latest.visible()) ? judge() : List.of());
        }
        if (!listeners.isEmpty() && age.compareTo(pollInterval) >= 0) {
          whileOpen(this::read);
        }
      } catch (RuntimeException e) {
        if (!closed) {
          log.warn("Watching the GPUs failed, and will be tried again", e);
        }
      }
    }
    lock.lock();
    try {
      listeners.close();
      watch.close();
      shutDown(driver);
    } finally {
      lock.unlock();
    }
  }

  private static void shutDown(Driver driver) {
    try {
      driver.close();
    } catch (NvmlFailure e) {
      log.warn("Shutting NVML down failed: {}", e.getMessage());
    }
  }

  /** The watcher shuts NVML down, so a call that hangs in the driver does not hang this one. */
  @Override
  public void close() {
    closed = true;
    try {
      watcher.join(CLOSE_WAIT_MILLIS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
