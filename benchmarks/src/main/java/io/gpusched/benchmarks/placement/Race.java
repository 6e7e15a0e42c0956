package io.gpusched.benchmarks.placement;

import io.gpusched.benchmarks.Figures;
import io.gpusched.benchmarks.peers.Round;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Times several schedulers. Each is warmed up, and then they take turns, so that a slow spell of
 * the machine falls on all alike. A result is the median of a scheduler's rounds.
 */
final class Race {
  /** Placements a second, and how many pods a round placed. */
  record Result(double rate, int placed) {}

  private record Runner(String key, Supplier<Round> rounds, List<Result> results) {}

  private final List<Runner> runners = new ArrayList<>();

  /** Enters a scheduler, and runs it unmeasured for some rounds. */
  void enter(String key, int warmUpRounds, Supplier<Round> rounds) {
    for (int round = 0; round < warmUpRounds; round++) {
      time(rounds);
    }
    runners.add(new Runner(key, rounds, new ArrayList<>()));
  }

  /** Gives each scheduler some turns. A turn is as many rounds as start within its length. */
  Map<String, Result> run(int turns, Duration turnLength) {
    for (int turn = 0; turn < turns; turn++) {
      for (Runner runner : runners) {
        System.gc(); // No one pays for another's garbage.
        long end = System.nanoTime() + turnLength.toNanos();
        do {
          runner.results.add(time(runner.rounds));
        } while (System.nanoTime() - end < 0);
      }
    }
    Map<String, Result> medians = new LinkedHashMap<>();
    for (Runner runner : runners) {
      double[] rates = runner.results.stream().mapToDouble(Result::rate).toArray();
      medians.put(runner.key, new Result(Figures.median(rates), runner.results.get(0).placed));
    }
    return medians;
  }

  private static Result time(Supplier<Round> rounds) {
    try (Round round = rounds.get()) {
      long start = System.nanoTime();
      int placed = round.place();
      return new Result(placed * 1e9 / (double) (System.nanoTime() - start), placed);
    }
  }
}
