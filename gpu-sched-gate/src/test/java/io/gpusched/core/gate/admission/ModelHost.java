package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.table.Layout;
import io.gpusched.core.gate.table.Presence;
import io.gpusched.core.gate.table.Settings;
import io.gpusched.core.gate.table.Table;
import io.gpusched.core.gate.table.Words;
import io.gpusched.gate.GpuGate;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.LongPredicate;

/** Processes that share a gate, all on one thread, with a clock that moves only when told. */
final class ModelHost {
  private static final int SLOTS = 4;

  private final Words words = Words.onHeap(Layout.words(SLOTS));
  private final Map<Long, ModelProcess> locks = new HashMap<>();
  private long now = 1_000_000_000;
  private int processes;

  /** What a killed process's every later step throws, so that not even its cleanup runs. */
  static final class Killed extends Error {
    private static final long serialVersionUID = 1L;
  }

  void pass(Duration time) {
    now += time.toNanos();
  }

  ModelProcess start() {
    return new ModelProcess(++processes);
  }

  /** One process. Each of its accesses to the table is a step. */
  final class ModelProcess implements Words, Presence {
    private final long id;
    private int stepsLeft = -1;
    private Runnable interruption = () -> {};
    private boolean dead;

    private ModelProcess(long id) {
      this.id = id;
    }

    GpuGate open(Settings settings) {
      Dispatcher dispatcher = new Dispatcher(() -> now, task -> time -> {}, Runnable::run);
      Table table = new Table("0", this, SLOTS, this, () -> now);
      return new Gate(() -> table, settings, dispatcher);
    }

    /** Runs {@code interruption} once the process has taken {@code steps} more steps. */
    void after(int steps, Runnable interruption) {
      this.stepsLeft = steps;
      this.interruption = interruption;
    }

    boolean wasInterrupted() {
      return stepsLeft < 0;
    }

    void kill() {
      dead = true;
      locks.values().removeIf(this::equals);
    }

    private Words step() {
      if (stepsLeft-- == 0) {
        interruption.run();
      }
      if (dead) {
        throw new Killed();
      }
      return words;
    }

    @Override
    public long get(int index) {
      return step().get(index);
    }

    @Override
    public void set(int index, long value) {
      step().set(index, value);
    }

    @Override
    public boolean compareAndSet(int index, long expected, long value) {
      return step().compareAndSet(index, expected, value);
    }

    @Override
    public long incrementAndGet(int index) {
      return step().incrementAndGet(index);
    }

    @Override
    public boolean spansProcesses() {
      return true;
    }

    @Override
    public long process() {
      return id;
    }

    @Override
    public Runnable announce(long token) {
      locks.put(token, this);
      return () -> locks.remove(token);
    }

    @Override
    public boolean isAlive(long process, long token) {
      return locks.containsKey(token);
    }

    @Override
    public LongPredicate sweep() {
      return Set.copyOf(locks.keySet())::contains;
    }
  }
}
