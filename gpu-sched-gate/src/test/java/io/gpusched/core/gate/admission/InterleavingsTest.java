package io.gpusched.core.gate.admission;

import static io.gpusched.core.gate.admission.Race.check;
import static io.gpusched.core.gate.admission.Race.explore;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.Permit;
import io.gpusched.gate.PermitSource;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/**
 * Has Lincheck's model checker switch threads inside the local gate. The clock stands still and no
 * poller runs, so a lost wake-up shows as a deadlock. {@code -Dgate.interleavings=N} searches more.
 */
class InterleavingsTest {
  @Test
  void onePermitIsNeverHeldTwiceAndEveryWaiterIsServed() throws Exception {
    explore(
        scene -> {
          GpuGate gate = scene.gate(1);
          GateClient low = client(gate, 0);
          GateClient high = client(gate, 1);
          scene.race(
              () -> scene.useAlone(low), () -> scene.useAlone(low), () -> scene.useAlone(high));
          scene.atTheEnd(
              () -> check(low.tryAcquire().isPresent(), "the permit is free at the end"));
        });
  }

  @Test
  void lowerWorkFindsNoGapBetweenHigherClientsThatOverlap() throws Exception {
    explore(
        scene -> {
          GpuGate gate = scene.gate(0);
          GateClient low = client(gate, 0);
          GateClient readFirst = gate.client("a").priority(1).open();
          Permit readSecond = scene.inView(gate.client("b").priority(1).open().acquire());
          scene.race(
              () -> check(low.tryAcquire().isEmpty(), "low is held back"),
              () -> {
                readFirst.acquire();
                readSecond.close();
              });
        });
  }

  @Test
  void aFreedPermitGoesToTheWaiterAndNotToANewcomer() throws Exception {
    explore(
        scene -> {
          GpuGate gate = scene.gate(1);
          GateClient newcomer = client(gate, 0);
          Permit busy = scene.inView(newcomer.acquire());
          AtomicInteger served = new AtomicInteger();
          Future<Integer> waiter =
              client(gate, 0).submit(permit -> completedFuture(served.incrementAndGet()));
          scene.race(
              busy::close,
              () -> check(newcomer.tryAcquire().isEmpty() || served.get() == 1, "waiter first"));
          scene.atTheEnd(() -> check(waiter.isDone(), "the waiter was served"));
        });
  }

  @Test
  void aCancelThatRacesWithTheGrantAndADoubleCloseLeakNothing() throws Exception {
    explore(
        scene -> {
          GateClient client = client(scene.gate(1), 0);
          Permit busy = scene.inView(client.acquire());
          Future<Integer> work = client.submit(permit -> completedFuture(1));
          scene.race(busy::close, busy::close, () -> work.cancel(false));
          scene.atTheEnd(() -> check(client.tryAcquire().isPresent(), "the permit is free"));
          scene.atTheEnd(() -> check(client.tryAcquire().isEmpty(), "there is only one"));
        });
  }

  @Test
  void aLateCloseDoesNotTouchTheSlotsNextTenant() throws Exception {
    explore(
        scene -> {
          GpuGate gate = scene.gate(0);
          GateClient leaver = client(gate, 1);
          GateClient low = client(gate, 0);
          Permit late = scene.inView(leaver.acquire());
          scene.race(
              late::close,
              () -> {
                leaver.close();
                client(gate, 1).acquire();
              });
          scene.atTheEnd(
              () -> check(low.tryAcquire().isEmpty(), "the next tenant still holds its permit"));
        });
  }

  @Test
  void groupsInOppositeOrdersAreBothServed() throws Exception {
    explore(
        scene -> {
          GpuGate a = scene.gate(1);
          GpuGate b = scene.gate(1);
          PermitSource forward = scene.inView(Group.of(List.of(client(a, 0), client(b, 0))));
          PermitSource backward = scene.inView(Group.of(List.of(client(b, 0), client(a, 0))));
          scene.race(() -> scene.useAlone(forward), () -> scene.useAlone(backward));
        });
  }

  @Test
  void ofTwoLeasesThatCannotBothFitExactlyOneIsGiven() throws Exception {
    explore(
        scene -> {
          GpuGate gate = scene.gate(0);
          GateClient a = client(gate, 0);
          GateClient b = client(gate, 0);
          AtomicInteger given = new AtomicInteger();
          scene.race(
              () -> count(a.tryLeaseMemory(60), given), () -> count(b.tryLeaseMemory(60), given));
          scene.atTheEnd(() -> check(given.get() == 1, "exactly one lease"));
        });
  }

  @Test
  void theCheckerFindsARaceThatIsThere() {
    Race.Script checkThenAct =
        scene -> {
          GateClient client = client(scene.gate(1), 0);
          AtomicInteger given = new AtomicInteger();
          Race.Action probe =
              () -> {
                Optional<Permit> permit = client.tryAcquire();
                count(permit, given);
                permit.ifPresent(Permit::close);
              };
          scene.race(probe, probe);
          scene.atTheEnd(() -> check(given.get() == 2, "they never overlap"));
        };

    assertThatThrownBy(() -> explore(checkThenAct)).hasMessageContaining("they never overlap");
  }

  private static GateClient client(GpuGate gate, int priority) {
    return gate.client("any").priority(priority).holdOff(Duration.ZERO).open();
  }

  private static void count(Optional<?> result, AtomicInteger count) {
    result.ifPresent(given -> count.incrementAndGet());
  }
}
