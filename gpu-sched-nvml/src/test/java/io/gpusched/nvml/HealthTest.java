package io.gpusched.nvml;

import static io.gpusched.nvml.StandIn.LOST;
import static io.gpusched.nvml.StandIn.NOT_SUPPORTED;
import static io.gpusched.nvml.StandIn.RESET_REQUIRED;
import static io.gpusched.nvml.StandIn.UNKNOWN;
import static io.gpusched.nvml.StandIn.handle;
import static io.gpusched.nvml.StandIn.id;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.device.Device;
import io.gpusched.device.DeviceSource;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
class HealthTest {
  private final StandIn driver = StandIn.inThisJvm(3);
  private final BlockingQueue<Device> told = new LinkedBlockingQueue<>();
  private DeviceSource source;

  private void open(Nvml.Builder builder) {
    source = builder.pollInterval(Duration.ofMillis(1)).open();
    source.onHealthChange(told::add);
  }

  private void open() {
    open(Nvml.builder());
  }

  @AfterEach
  void close() {
    source.close();
  }

  private String next() throws InterruptedException {
    return describe(told.take());
  }

  private static String describe(Device device) {
    return device.id() + ": " + device.fault().orElse("healthy");
  }

  private List<Boolean> healths() {
    return source.snapshot().devices().stream().map(device -> device.gpu().isHealthy()).toList();
  }

  @ParameterizedTest
  @ValueSource(ints = {LOST, RESET_REQUIRED, UNKNOWN})
  void aCardThatStopsAnsweringIsUnhealthyUntilItAnswersAgain(int status) throws Exception {
    open();

    driver.set(1, "nvmlDeviceGetMemoryInfo_v2", status);
    assertThat(next()).startsWith(id(1)).contains("NVML error " + status);
    source.clearFault(id(1));
    assertThat(healths()).containsExactly(true, false, true);
    assertThat(source.snapshot().devices().get(1).processes()).isEmpty();

    driver.set(1, "nvmlDeviceGetMemoryInfo_v2", null);
    assertThat(next()).isEqualTo(id(1) + ": healthy");
  }

  @Test
  void aCardLostFromTheStartIsReportedAndLaterTakesItsOwnPlace() {
    driver.set(0, "error", LOST);
    open();

    assertThat(source.snapshot().devices()).map(d -> d.gpu().index()).containsExactly(1, 2);
    assertThat(source.snapshot().warnings())
        .singleElement()
        .asString()
        .contains("GPU 0", "GPU is lost");

    driver.set(0, "error", null);
    assertThat(source.snapshot().devices()).map(Device::id).containsExactly(id(0), id(1), id(2));
  }

  @Test
  void cardsAreKnownByUuidWhenTheIndexesShift() {
    source = Nvml.open();

    driver.set("count", 2).set("index.0", handle(1)).set("index.1", handle(2));

    assertThat(source.snapshot().devices()).map(Device::id).containsExactly(id(0), id(1), id(2));
    assertThat(healths()).containsExactly(false, true, true);
  }

  @Test
  void aDriverThatStopsAnsweringMakesEveryCardUnhealthy() {
    open();

    driver.set("0.error", UNKNOWN);
    assertThat(healths()).containsExactly(false, false, false);

    driver.set("0.error", null);
    assertThat(healths()).containsExactly(true, true, true);
  }

  @Test
  void applicationErrorsAndIgnoredXidsLeaveACardHealthy() throws Exception {
    open(Nvml.builder().ignoreXids(94));

    List.of(13, 31, 43, 45, 68, 109, 94).forEach(xid -> driver.xid(0, xid));
    driver.xid(2, 79);

    assertThat(next()).isEqualTo(id(2) + ": XID 79");
    assertThat(healths()).containsExactly(true, true, false);
  }

  @Test
  void anXidIsKeptThoughNobodyListens() throws Exception {
    source = Nvml.open();

    driver.xid(0, 48);

    while (healths().get(0)) {
      Thread.sleep(10);
    }
    assertThat(describe(source.snapshot().devices().get(0))).isEqualTo(id(0) + ": XID 48");
  }

  @Test
  void anXidCanBeSetToLapse() throws Exception {
    open(Nvml.builder().forgetXidsAfter(Duration.ofNanos(1)));

    driver.xid(0, 48);

    assertThat(next()).isEqualTo(id(0) + ": XID 48");
    assertThat(next()).isEqualTo(id(0) + ": healthy");
  }

  @Test
  void anXidFailsTheMigPartitionThatItNamesOrElseTheWholeCard() throws Exception {
    String first = driver.addMigInstance(0, 0, 3, 0);
    String second = driver.addMigInstance(0, 1, 5, 0);
    open();

    driver.xid(0, 5, 95);
    assertThat(next()).isEqualTo(second + ": XID 95");
    assertThat(healths()).containsExactly(true, false, true, true);

    driver.xid(0, 79);
    assertThat(next()).isEqualTo(first + ": XID 79");
  }

  @Test
  void theInstancesOfALostMigCardStayListed() {
    driver.addMigInstance(0, 0, 3, 0);
    driver.addMigInstance(0, 1, 5, 0);
    open();

    driver.set(0, "error", LOST);

    assertThat(healths()).containsExactly(false, false, true, true);
  }

  @ParameterizedTest
  @ValueSource(ints = {NOT_SUPPORTED, UNKNOWN})
  void aCardThatRefusesEventsIsReportedAndTheOthersAreStillWatched(int status) throws Exception {
    driver.set(1, "nvmlDeviceRegisterEvents", status);
    open();

    assertThat(source.snapshot().warnings()).singleElement().asString().contains(id(1), "XID");
    driver.xid(0, 48);
    assertThat(next()).isEqualTo(id(0) + ": XID 48");
  }

  @Test
  void watchingGoesOnAfterAWaitFails() throws Exception {
    open();
    driver.set("0.nvmlEventSetWait_v2", LOST).set(0, "error", LOST);
    assertThat(next()).startsWith(id(0));

    driver.set("0.nvmlEventSetWait_v2", null).xid(1, 48);

    assertThat(next()).isEqualTo(id(1) + ": XID 48");
  }

  @Test
  void aCardThatComesBackIsWatchedForXids() throws Exception {
    driver.set(0, "error", LOST);
    open();
    driver.set(0, "error", null);
    while (Collections.frequency(driver.calls(), "register") < 3) {
      Thread.sleep(10);
    }

    driver.xid(0, 48);

    assertThat(next()).isEqualTo(id(0) + ": XID 48");
  }

  @Test
  void aListenerMayCloseTheSource() throws Exception {
    source = Nvml.open();
    source.onHealthChange(
        device -> {
          source.close();
          told.add(device);
        });

    driver.xid(0, 48);

    assertThat(next()).startsWith(id(0));
    assertThat(driver.calls()).endsWith("free", "shutdown");
  }

  @Test
  void closingOneSourceTwiceDoesNotShutDownAnother() throws IOException {
    open();
    DeviceSource other = Nvml.open();

    other.close();
    other.close();

    assertThat(driver.calls()).containsOnlyOnce("shutdown", "free");
    assertThat(healths()).containsExactly(true, true, true);
  }
}
