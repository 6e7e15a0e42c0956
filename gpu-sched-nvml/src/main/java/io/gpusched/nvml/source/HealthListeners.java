package io.gpusched.nvml.source;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.gpusched.device.Device;
import io.gpusched.device.DeviceSource.Subscription;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells listeners of changes in health, in order, on a thread that reads no device. */
final class HealthListeners {
  private static final Logger log = LoggerFactory.getLogger(HealthListeners.class);

  private final List<Registration> registrations = new CopyOnWriteArrayList<>();
  private final Map<String, Boolean> wasHealthy = new HashMap<>();
  private final ExecutorService teller =
      new ThreadPoolExecutor(
          0,
          1,
          10,
          SECONDS,
          new LinkedBlockingQueue<>(),
          task -> NvmlSource.daemon("gpu-sched-nvml-listeners", task));

  Subscription add(Consumer<? super Device> listener) {
    Registration registration = new Registration(requireNonNull(listener, "listener"));
    registrations.add(registration);
    return registration;
  }

  boolean isEmpty() {
    return registrations.isEmpty();
  }

  /** Announces what differs from the last call. Calls must not overlap. */
  void observe(List<Device> devices) {
    for (Device device : devices) {
      Boolean before = wasHealthy.put(device.id(), device.gpu().isHealthy());
      if (before != null && before != device.gpu().isHealthy()) {
        device
            .fault()
            .ifPresentOrElse(
                fault -> log.warn("{} is unhealthy: {}", device.id(), fault),
                () -> log.info("{} is healthy again", device.id()));
        registrations.forEach(registration -> teller.execute(() -> registration.tell(device)));
      }
    }
  }

  void close() {
    registrations.clear();
    teller.shutdown();
  }

  private final class Registration implements Subscription {
    private final Consumer<? super Device> listener;

    Registration(Consumer<? super Device> listener) {
      this.listener = listener;
    }

    void tell(Device device) {
      try {
        if (registrations.contains(this)) {
          listener.accept(device);
        }
      } catch (RuntimeException e) {
        log.warn("A health listener failed on {}", device.id(), e);
      }
    }

    @Override
    public void close() {
      registrations.remove(this);
    }
  }
}
