package io.gpusched.examples.inference;

import io.gpusched.gate.GateClient;
import io.gpusched.gate.Permit;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/** Two models on one GPU. The methods that take a client show all that using the gate involves. */
final class InferenceServer {
  private static final int LAYERS = 4;
  private static final Duration LAYER = Duration.ofNanos(500_000);
  private static final Duration BATCH = Duration.ofMillis(6);

  private final SimulatedGpu gpu = new SimulatedGpu();
  private final AtomicInteger batches = new AtomicInteger();
  private final AtomicInteger mostBatchesInARequest = new AtomicInteger();

  int answer(int question, GateClient online) throws InterruptedException {
    try (Permit permit = online.acquire()) {
      return answer(question);
    }
  }

  void runBatches(BooleanSupplier hasWork, GateClient batch) throws InterruptedException {
    while (hasWork.getAsBoolean()) {
      try (Permit permit = batch.acquire()) {
        runBatches(() -> hasWork.getAsBoolean() && !permit.shouldYield());
      }
    }
  }

  /** Runs the online model, each of whose layers is a kernel that doubles its input. */
  int answer(int question) {
    int batchesBefore = batches.get();
    AtomicInteger value = new AtomicInteger(question);
    for (int layer = 0; layer < LAYERS; layer++) {
      gpu.run(LAYER, () -> value.addAndGet(value.get()));
    }
    mostBatchesInARequest.accumulateAndGet(batches.get() - batchesBefore, Math::max);
    return value.get();
  }

  void runBatches(BooleanSupplier hasWork) {
    while (hasWork.getAsBoolean()) {
      gpu.run(BATCH, batches::incrementAndGet);
    }
  }

  static int rightAnswer(int question) {
    return question << LAYERS;
  }

  int batches() {
    return batches.get();
  }

  /** Returns the most batches that any one request had to wait behind. */
  int mostBatchesInARequest() {
    return mostBatchesInARequest.get();
  }
}
