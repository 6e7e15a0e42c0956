package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.table.Settings;
import io.gpusched.core.gate.table.Table;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.Permit;
import io.gpusched.gate.PermitSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.kotlinx.lincheck.Actor;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionScenario;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Validate;
import org.jetbrains.lincheck.datastructures.verifier.EpsilonVerifier;

/** One run of threads that race at a local gate. Lincheck makes one for each interleaving. */
public final class Race {
  private static final int INTERLEAVINGS = Integer.getInteger("gate.interleavings", 40);
  private static final long NOW = 1_000_000_000;

  /** Lincheck can only call a constructor that has no parameters. */
  private static Script script;

  private final Dispatcher dispatcher =
      new Dispatcher(() -> NOW, task -> time -> {}, Runnable::run);
  private final AtomicInteger users = new AtomicInteger();
  private final List<Runnable> finalChecks = new ArrayList<>();

  /** Lincheck switches threads only in the classes of objects that it can reach by plain fields. */
  private final List<Object> inView = new ArrayList<>();

  private Action[] actions = {};
  private volatile RuntimeException failure;

  /** Sets the scene, and says what races in it. */
  interface Script {
    void prepare(Race race) throws InterruptedException;
  }

  interface Action {
    void run() throws InterruptedException;
  }

  public Race() throws InterruptedException {
    script.prepare(this);
  }

  static synchronized void explore(Script next) throws Exception {
    script = next;
    List<List<Actor>> threads = new ArrayList<>();
    for (int thread = new Race().actions.length - 1; thread >= 0; thread--) {
      threads.add(List.of(new Actor(Race.class.getMethod("act", int.class), List.of(thread))));
    }
    new ModelCheckingOptions()
        .iterations(0)
        .addCustomScenario(new ExecutionScenario(List.of(), threads, List.of(), null))
        .invocationsPerIteration(INTERLEAVINGS)
        .loopBound(1000)
        .verifier(EpsilonVerifier.class)
        .minimizeFailedScenario(false)
        .check(Race.class);
  }

  /** Asserts without a library, all of whose code the checker would have to follow. */
  static void check(boolean holds, String rule) {
    if (!holds) {
      throw new IllegalStateException("broken: " + rule);
    }
  }

  GpuGate gate(int permitLimit) {
    Table table = Table.onHeap("0", 3, () -> NOW);
    return inView(new Gate(() -> table, new Settings(permitLimit, 100, null), dispatcher));
  }

  <T> T inView(T object) {
    inView.add(object);
    return object;
  }

  void race(Action... actions) {
    this.actions = actions;
  }

  void atTheEnd(Runnable check) {
    finalChecks.add(check);
  }

  void useAlone(PermitSource source) throws InterruptedException {
    try (Permit permit = source.acquire()) {
      check(users.incrementAndGet() == 1, "nobody else is on the GPU");
      users.decrementAndGet();
    }
  }

  public void act(int thread) throws InterruptedException {
    try {
      actions[thread].run();
    } catch (RuntimeException e) {
      failure = e;
    }
  }

  @Validate
  public void validate() {
    if (failure != null) {
      throw failure;
    }
    finalChecks.forEach(Runnable::run);
  }
}
