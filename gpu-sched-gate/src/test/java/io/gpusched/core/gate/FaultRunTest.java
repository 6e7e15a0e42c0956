package io.gpusched.core.gate;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import io.gpusched.core.gate.Journal.Entry;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Kills, stops and restarts clients at random moments, and then checks their own accounts of what
 * they were granted. {@code -Dgate.kills=1000} makes it long.
 */
class FaultRunTest {
  private static final int KILLS = Integer.getInteger("gate.kills", 16);
  private static final int PROCESSES = 4;

  @TempDir Path gates;
  @TempDir Path journals;

  private final SplittableRandom random = new SplittableRandom(1);
  private final List<Entry> entries = new ArrayList<>();
  private int started;
  private int stops;

  private record Victim(ChildJvm process, Path file, Journal journal) {}

  @Test
  void theRulesHoldAndNothingLeaksWhileClientsAreKilledAndStopped() throws Exception {
    List<Victim> victims = new ArrayList<>();
    try {
      for (int kill = 0; kill < KILLS; kill++) {
        while (victims.size() < PROCESSES) {
          victims.add(start());
        }
        disturbAndKillOne(victims);
      }
      for (Victim survivor : victims) {
        awaitProgress(survivor);
      }
    } finally {
      for (Victim survivor : victims) {
        kill(survivor);
      }
    }

    List<Entry> permits = entries.stream().filter(entry -> entry.bytes() == 0).toList();
    assertThat(permits.stream().map(Entry::priority).distinct()).hasSize(RestlessClient.PRIORITIES);
    assertNoGrantUnderHigherWork(permits);
    assertThat(peak(permits, permit -> 1)).isBetween(1L, (long) RestlessClient.PERMITS);
    assertThat(peak(entries, Entry::bytes)).isBetween(1L, RestlessClient.DEVICE_BYTES);
    assertAllIsFree();
    System.out.printf(
        "Fault run: %d kills, %d stops, %d permits, %d leases%n",
        KILLS, stops, permits.size(), entries.size() - permits.size());
  }

  private void disturbAndKillOne(List<Victim> victims) throws Exception {
    Victim victim = victims.get(random.nextInt(victims.size()));
    // Most die at work, which also shows that the gate is not stuck. The rest may die joining.
    if (random.nextInt(5) > 0) {
      awaitProgress(victim);
    }
    ChildJvm stopped = victims.get(random.nextInt(victims.size())).process();
    boolean stop = random.nextBoolean();
    if (stop) {
      stopped.signal("STOP");
      stops++;
    }
    TimeUnit.MICROSECONDS.sleep(random.nextInt(30_000));
    assertThat(victim.process().isAlive()).as("no client fails by itself").isTrue();
    victims.remove(victim);
    kill(victim);
    if (stop && stopped.isAlive()) {
      stopped.signal("CONT");
    }
  }

  private Victim start() throws IOException {
    String seed = Integer.toString(started++);
    Path file = journals.resolve(seed);
    Journal journal = new Journal(file);
    return new Victim(
        new ChildJvm(RestlessClient.class, gates.toString(), file.toString(), seed), file, journal);
  }

  private void kill(Victim victim) throws IOException {
    long killedAt = System.nanoTime();
    victim.process().close();
    entries.addAll(victim.journal().read(killedAt));
    Files.delete(victim.file());
  }

  private static void awaitProgress(Victim victim) throws InterruptedException {
    long before = victim.journal().size();
    long start = System.nanoTime();
    while (victim.journal().size() == before) {
      assertThat(victim.process().isAlive()).as("no client fails by itself").isTrue();
      assertThat(TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start))
          .as("seconds without a grant")
          .isLessThan(120);
      Thread.sleep(5);
    }
  }

  /** A grant is wrong if higher work was active from before it was asked for until it was made. */
  private static void assertNoGrantUnderHigherWork(List<Entry> permits) {
    RangeSet<Long> higherIsActive = TreeRangeSet.create();
    for (int priority = RestlessClient.PRIORITIES - 1; priority >= 0; priority--) {
      int level = priority;
      List<Entry> grants = permits.stream().filter(entry -> entry.priority() == level).toList();
      assertThat(grants)
          .noneMatch(grant -> higherIsActive.encloses(Range.closed(grant.askedAt(), grant.from())));
      grants.forEach(
          grant -> higherIsActive.add(Range.closedOpen(grant.from(), grant.activeUntil())));
    }
  }

  private static long peak(List<Entry> entries, ToLongFunction<Entry> amount) {
    TreeMap<Long, Long> changes = new TreeMap<>();
    for (Entry entry : entries) {
      changes.merge(entry.from(), amount.applyAsLong(entry), Long::sum);
      changes.merge(entry.until(), -amount.applyAsLong(entry), Long::sum);
    }
    long level = 0;
    long peak = 0;
    for (long change : changes.values()) {
      level += change;
      peak = Math.max(peak, level);
    }
    return peak;
  }

  private void assertAllIsFree() {
    try (GpuGate gate = RestlessClient.gate(gates)) {
      GateClient last = gate.client("last").priority(-1).open();
      for (int permit = 0; permit < RestlessClient.PERMITS; permit++) {
        assertThat(last.tryAcquire()).isPresent();
      }
      assertThat(last.tryLeaseMemory(RestlessClient.DEVICE_BYTES)).isPresent();
      assertThat(gate.status().clients()).hasSize(1);
    }
    assertThat(gates.toFile().list()).containsExactly("0.gate");
  }
}
