package io.gpusched.testkit.junit;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.gpusched.cluster.Gpu;
import io.gpusched.device.Device;
import io.gpusched.device.DeviceSource;
import io.gpusched.device.DeviceSource.Subscription;
import io.gpusched.device.GpuProcess;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * The tests that every {@link DeviceSource} passes. Extend it, and say how to open a source and how
 * to act on the devices behind it. Later releases may add tests of rules that are already stated.
 */
@Timeout(120)
@SuppressWarnings("exports")
public abstract class DeviceSourceContract {
  private static final long GIB = 1L << 30;

  private final BlockingQueue<Device> told = new LinkedBlockingQueue<>();

  @SuppressWarnings("NullAway.Init") // Set before each test.
  private DeviceSource source;

  private String first = "";
  private String second = "";

  /** Creates the suite. */
  protected DeviceSourceContract() {}

  /**
   * Returns a new source of at least two healthy, idle devices in the default compute mode, each
   * with at least 4 GiB. It is called before each test, and the suite closes it.
   */
  protected abstract DeviceSource open() throws Exception;

  /** Makes a device of the open source fail. */
  protected abstract void breakDevice(String gpuId) throws Exception;

  /** Ends that failure. The suite then calls {@link DeviceSource#clearFault}. */
  protected abstract void repairDevice(String gpuId) throws Exception;

  /** Makes a process appear on a device of the open source, with this much memory. */
  protected abstract void startProcess(String gpuId, long pid, long memoryBytes) throws Exception;

  @BeforeEach
  final void openSource() throws Exception {
    source = open();
    List<Device> devices = source.snapshot().devices();
    assertTrue(devices.size() >= 2, "open() must give at least two devices");
    first = devices.get(0).id();
    second = devices.get(1).id();
  }

  @AfterEach
  final void closeSource() {
    if (source != null) {
      source.close();
    }
  }

  @Test
  final void idleDevicesAreHealthyAndHaveNoOutsideUse() {
    for (Gpu gpu : source.node("host").gpus()) {
      assertTrue(gpu.isHealthy(), gpu::toString);
      assertFalse(gpu.isUsedOutside(), gpu::toString);
    }
  }

  @Test
  final void threadsThatReadAtOnceSeeTheSameDevices() {
    List<Gpu> expected = source.node("host").gpus();

    IntStream.range(0, 8)
        .mapToObj(
            reader ->
                CompletableFuture.supplyAsync(
                    () -> source.node("host").gpus(), task -> new Thread(task).start()))
        .toList()
        .forEach(reading -> assertEquals(expected, reading.join()));
  }

  @Test
  final void aProcessIsListedOnItsDeviceAlone() throws Exception {
    startProcess(second, 4242, GIB);

    assertEquals(Optional.of(List.of(GpuProcess.of(4242, GIB))), device(second).processes());
    assertEquals(Optional.of(List.of()), device(first).processes());
  }

  @Test
  final void theHostsOwnProcessesAreNotOutsideUse() throws Exception {
    startProcess(first, 4242, GIB);
    startProcess(first, 4343, 2 * GIB);

    Gpu allOutside = source.node("host").gpu(first).orElseThrow();
    Gpu oneOwn = source.node("host", pid -> pid == 4343).gpu(first).orElseThrow();
    assertEquals(3 * GIB, allOutside.outsideMemoryBytes());
    assertEquals(2, allOutside.outsideProcesses());
    assertEquals(GIB, oneOwn.outsideMemoryBytes());
    assertEquals(1, oneOwn.outsideProcesses());
  }

  @Test
  final void aFailedDeviceKeepsItsPlaceAndHidesNoOther() throws Exception {
    Gpu before = device(first).gpu();
    Gpu other = device(second).gpu();
    source.onHealthChange(told::add);

    breakDevice(first);

    assertTold(told, first, false);
    assertEquals(before.toBuilder().healthy(false).build(), device(first).gpu());
    assertEquals(other, device(second).gpu());
  }

  @Test
  final void eachChangeOfHealthIsToldOnceAndInOrder() throws Exception {
    source.onHealthChange(told::add);

    breakDevice(first);
    assertTold(told, first, false);
    repairDevice(first);
    source.clearFault(first);
    assertTold(told, first, true);
    assertTrue(device(first).gpu().isHealthy());
    breakDevice(second);
    assertTold(told, second, false);
  }

  @Test
  final void aListenerMayCallTheSourceFromAnyThread() throws Exception {
    source.onHealthChange(
        changed ->
            told.add(
                CompletableFuture.supplyAsync(() -> device(changed.id()))
                    .orTimeout(30, SECONDS)
                    .join()));

    breakDevice(first);

    assertTold(told, first, false);
  }

  @Test
  final void aListenerThatThrowsHarmsNoOther() throws Exception {
    source.onHealthChange(
        changed -> {
          throw new IllegalStateException("thrown by the contract on purpose");
        });
    source.onHealthChange(told::add);

    breakDevice(first);
    assertTold(told, first, false);
    breakDevice(second);
    assertTold(told, second, false);
  }

  @Test
  final void aClosedSubscriptionIsToldNothing() throws Exception {
    BlockingQueue<Device> late = new LinkedBlockingQueue<>();
    Subscription subscription = source.onHealthChange(late::add);
    source.onHealthChange(told::add);
    subscription.close();
    subscription.close();

    breakDevice(first);

    assertTold(told, first, false);
    assertEquals(List.of(), List.copyOf(late));
  }

  @Test
  final void clearingTheFaultOfAnUnknownDeviceIsRefusedByName() {
    Exception refusal =
        assertThrows(IllegalArgumentException.class, () -> source.clearFault("no-such-gpu"));

    assertTrue(String.valueOf(refusal.getMessage()).contains("no-such-gpu"), refusal::toString);
  }

  @Test
  final void aClosedSourceRefusesAllButAnotherClose() {
    source.close();
    source.close();

    assertThrows(IllegalStateException.class, source::snapshot);
    assertThrows(IllegalStateException.class, () -> source.onHealthChange(told::add));
    assertThrows(IllegalStateException.class, () -> source.clearFault(first));
  }

  private Device device(String id) {
    return source.snapshot().find(id).orElseThrow();
  }

  private static void assertTold(BlockingQueue<Device> told, String id, boolean healthy)
      throws InterruptedException {
    Device device = told.poll(60, SECONDS);
    assertNotNull(device, "no listener was told of " + id);
    assertEquals(id, device.id());
    assertEquals(healthy, device.gpu().isHealthy(), device::toString);
  }
}
