package io.gpusched.micrometer;

import static io.gpusched.micrometer.Series.gauge;

import io.gpusched.gate.ClientStatus;
import io.gpusched.gate.GpuGate;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The meters of a {@link GpuGate}, for its clients in all processes. Clients with one name are
 * added up. Reading them asks the gate, at most once a second. Thread-safe.
 */
public final class GateMetrics implements MeterBinder, AutoCloseable {
  private static final Series CLIENTS = gauge("gate.clients", "Clients of a gate");
  private static final Series PERMITS = gauge("gate.permits", "Permits held");
  private static final Series WAITERS = gauge("gate.waiters", "Requests that wait for a permit");
  private static final Series WAIT =
      gauge("gate.longest.wait", "The longest of their waits").in("seconds");
  private static final Series LEASED = gauge("gate.memory.leased", "GPU memory leased").in("bytes");

  private final Readings readings;

  /**
   * Creates the meters, each with the GPU's id and some more tags, given as keys and values in
   * turn.
   */
  public GateMetrics(GpuGate gate, String... tags) {
    readings = new Readings(Tags.of(tags).and("gpu", gate.gpuId()), () -> read(gate));
  }

  private static Map<Series, Double> read(GpuGate gate) {
    List<ClientStatus> clients;
    try {
      clients = gate.status().clients();
    } catch (IllegalStateException closed) {
      clients = List.of();
    }
    Map<Series, Double> values = new HashMap<>(Map.of(CLIENTS, (double) clients.size()));
    for (ClientStatus client : clients) {
      String[] tag = {"client", client.name()};
      values.merge(PERMITS.with(tag), (double) client.permits(), Double::sum);
      values.merge(WAITERS.with(tag), (double) client.waiters(), Double::sum);
      values.merge(WAIT.with(tag), SchedulerSeries.seconds(client.waited()), Math::max);
      values.merge(LEASED.with(tag), (double) client.leasedBytes(), Double::sum);
    }
    return values;
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    readings.bindTo(registry);
  }

  /** Removes its meters from the registries. */
  @Override
  public void close() {
    readings.close();
  }
}
