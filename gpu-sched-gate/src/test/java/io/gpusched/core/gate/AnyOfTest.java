package io.gpusched.core.gate;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.GpuWait;
import io.gpusched.gate.Permit;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Waits for any of three GPUs. */
@Timeout(60)
class AnyOfTest {
  @TempDir Path directory;
  private List<GpuGate> gates;

  @BeforeEach
  void openGates() {
    gates = Stream.of("a", "b", "c").map(id -> GpuGates.shared(directory, id)).toList();
  }

  @AfterEach
  void closeGates() {
    gates.forEach(GpuGate::close);
  }

  @Test
  void itTakesOnlyGpusThatHaveNoClientAndThatTheChooserAllows() throws Exception {
    gates.get(0).client("idle server").open();

    assertThat(any(0).chooser(free -> List.of("a", "c")).open())
        .extracting(GateClient::gpuId)
        .containsExactly("c");
    assertThat(any(0).count(2).open(Duration.ZERO)).isEmpty();
    assertThat(any(0).open()).extracting(GateClient::gpuId).containsExactly("b");
    assertThat(gates).allMatch(gate -> gate.status().clients().size() == 1);
  }

  @Test
  void waitsGoByPriorityAndThenAgeAndALargeOneIsNotPassed() throws Exception {
    List<GateClient> first = any(0).count(2).open();
    FutureTask<List<GateClient>> large = waiting(any(0).count(3), 1);
    FutureTask<List<GateClient>> small = waiting(any(0), 2);
    List<GateClient> urgent = any(1).open();

    first.forEach(GateClient::close);
    urgent.forEach(GateClient::close);

    assertThat(large.get()).hasSize(3);
    assertThat(small).isNotDone();
    large.get().get(1).close();
    assertThat(small.get()).extracting(GateClient::gpuId).containsExactly("b");
  }

  @Test
  void aWaitForAGpuThatAServerKeepsLetsOthersPass() throws Exception {
    GateClient server = gates.get(0).client("server").open();
    FutureTask<List<GateClient>> all = waiting(any(0).count(3), 1);

    any(0).open().forEach(GateClient::close);
    server.close();

    assertThat(all.get()).hasSize(3);
  }

  @Test
  void aGpuThatIsUnusableForAMomentDoesNotLetOthersPass() throws Exception {
    AtomicBoolean settled = new AtomicBoolean();
    FutureTask<List<GateClient>> all =
        waiting(any(0).count(3).chooser(free -> settled.get() ? free : List.of()), 1);

    assertThat(any(0).open(Duration.ofMillis(200))).isEmpty();

    settled.set(true);
    assertThat(all.get()).hasSize(3);
  }

  @Test
  void onlyHigherWorkGetsAPermitBesideOneThatHasTheGpuToItself() throws Exception {
    Permit own = any(0).open().get(0).acquire();

    assertThat(gates.get(0).client("equal").open().tryAcquire()).isEmpty();
    assertThat(own.shouldYield()).isFalse();
    assertThat(gates.get(0).client("higher").priority(1).open().tryAcquire()).isPresent();
    assertThat(own.shouldYield()).isTrue();
  }

  @Test
  void noGpuIsEverGivenTwice() throws Exception {
    Set<String> inUse = ConcurrentHashMap.newKeySet();
    List<FutureTask<Void>> users = new ArrayList<>();
    for (int user = 0; user < 4; user++) {
      GpuWait wait = any(user % 2).count(1 + user / 2);
      users.add(
          new FutureTask<>(
              () -> {
                for (int i = 0; i < 10; i++) {
                  List<GateClient> clients = wait.open();
                  assertThat(clients).allMatch(client -> inUse.add(client.gpuId()));
                  Thread.sleep(2);
                  clients.forEach(client -> inUse.remove(client.gpuId()));
                  clients.forEach(GateClient::close);
                }
                return null;
              }));
      new Thread(users.get(user)).start();
    }
    for (FutureTask<Void> user : users) {
      user.get();
    }
  }

  private GpuWait any(int priority) {
    return GpuGates.anyOf(
        gates.stream().map(gate -> gate.client("job").priority(priority)).toList());
  }

  private static FutureTask<List<GateClient>> waiting(GpuWait wait, int place) throws Exception {
    CompletableFuture<Integer> told = new CompletableFuture<>();
    FutureTask<List<GateClient>> clients =
        new FutureTask<>(() -> wait.onPlaceInLine(told::complete).open());
    new Thread(clients).start();
    assertThat(told.get()).isEqualTo(place);
    return clients;
  }
}
