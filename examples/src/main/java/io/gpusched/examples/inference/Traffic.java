package io.gpusched.examples.inference;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/** Sends a server the same online requests each time, while its batch work runs flat out. */
final class Traffic {
  private static final long MEAN_GAP_NANOS = 30_000_000;

  interface Online {
    int answer(int question) throws InterruptedException;
  }

  interface Batch {
    void run(BooleanSupplier hasWork) throws InterruptedException;
  }

  record Result(
      double p50Millis, double p99Millis, double batchesPerSecond, int mostBatchesInARequest) {}

  private Traffic() {}

  static Result send(int requests, InferenceServer server, Online online, Batch batch)
      throws InterruptedException, ExecutionException {
    ExecutorService threads = Executors.newCachedThreadPool();
    AtomicBoolean sending = new AtomicBoolean(true);
    long start = System.nanoTime();
    try {
      Future<?> background =
          threads.submit(
              () -> {
                batch.run(() -> sending.get() || server.batches() == 0);
                return true;
              });
      SplittableRandom random = new SplittableRandom(1);
      List<Future<Double>> replies = new ArrayList<>();
      for (int i = 0; i < requests; i++) {
        TimeUnit.NANOSECONDS.sleep((long) (random.nextExponential() * MEAN_GAP_NANOS));
        int question = i;
        long sentAt = System.nanoTime();
        replies.add(threads.submit(() -> ask(online, question, sentAt)));
      }
      List<Double> millis = new ArrayList<>();
      for (Future<Double> reply : replies) {
        millis.add(reply.get());
      }
      sending.set(false);
      background.get();
      double seconds = (double) (System.nanoTime() - start) / 1e9;
      return new Result(
          percentile(millis, 50),
          percentile(millis, 99),
          server.batches() / seconds,
          server.mostBatchesInARequest());
    } finally {
      sending.set(false);
      threads.shutdownNow();
    }
  }

  /** Returns how many milliseconds the answer took. */
  private static double ask(Online online, int question, long sentAt) throws InterruptedException {
    int answer = online.answer(question);
    if (answer != InferenceServer.rightAnswer(question)) {
      throw new IllegalStateException("question " + question + " was answered with " + answer);
    }
    return (double) (System.nanoTime() - sentAt) / 1e6;
  }

  private static double percentile(List<Double> values, int percent) {
    return values.stream().sorted().toList().get((values.size() * percent - 1) / 100);
  }
}
