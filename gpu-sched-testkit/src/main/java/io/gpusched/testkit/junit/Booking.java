package io.gpusched.testkit.junit;

import static java.util.Comparator.comparing;

import io.gpusched.device.Device;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;

/** The GPUs that one test has taken. */
final class Booking implements AutoCloseable {
  private static final int MAX_NAME_LENGTH = 128;

  private final Path directory;
  private final String name;
  private final GpuNeed need;
  private final List<Seat> seats = new ArrayList<>();
  private final List<Seat> taken = new ArrayList<>();

  Booking(Path directory, String testName, GpuNeed need) {
    this.directory = directory;
    this.need = need;
    String plain = testName.replaceAll("[^ -~]", "?");
    name = plain.substring(0, Math.min(plain.length(), MAX_NAME_LENGTH));
  }

  /** Takes GPUs that are free now, or else waits for the least crowded. */
  void take(List<Device> candidates) throws InterruptedException, TimeoutException {
    for (Device device : candidates) {
      seats.add(new Seat(directory, device));
    }
    seats.sort(comparing(seat -> !seat.isKept()));
    if (!takeFree()) {
      await();
    }
    taken.forEach(Seat::keepIfExclusive);
  }

  private boolean takeFree() throws InterruptedException {
    for (Seat seat : seats) {
      if (!seat.take(name, need.priority(), System.nanoTime())) {
        seat.leave();
        continue;
      }
      taken.add(seat);
      if (taken.size() == need.count()) {
        return true;
      }
    }
    taken.forEach(Seat::leave);
    taken.clear();
    return false;
  }

  private void await() throws InterruptedException, TimeoutException {
    long deadline = System.nanoTime() + need.patience().toNanos();
    Map<Seat, Integer> crowds = new HashMap<>();
    seats.forEach(seat -> crowds.put(seat, seat.isKept() ? -1 : seat.crowd()));
    List<Seat> chosen =
        seats.stream()
            .sorted(comparing(seat -> crowds.getOrDefault(seat, 0)))
            .limit(need.count())
            .sorted(comparing(seat -> seat.device().id())) // One order for all, so no deadlock.
            .toList();
    for (Seat seat : chosen) {
      if (!seat.take(name, need.priority(), deadline)) {
        seat.leave();
        throw new TimeoutException(
            "Got no GPU within %d s: %s"
                .formatted(need.patience().toSeconds(), seat.describeHolders()));
      }
      taken.add(seat);
    }
  }

  TestGpu gpus() {
    return new TestGpu(
        taken.stream().map(Seat::device).sorted(comparing(device -> device.gpu().index())).toList(),
        directory);
  }

  @Override
  public void close() {
    seats.forEach(Seat::close);
  }
}
