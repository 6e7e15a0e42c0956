package io.gpusched.core.fragmentation;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Shape;
import io.gpusched.request.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RecentRequestsTest {
  private final Bench bench = new Bench();
  private final Shape one = bench.shape(Request.gpus(1));
  private final Shape two = bench.shape(Request.gpus(2));
  private final RecentRequests recent = new RecentRequests();

  /** Returns the numbers of the requests, from 1, that bring an update. */
  private List<Integer> updates(int requests, long gpus) {
    List<Integer> updates = new ArrayList<>();
    for (int seen = 1; seen <= requests; seen++) {
      if (recent.add(new Demand.Group(one, 1), gpus)) {
        recent.mix(gpus);
        updates.add(seen);
      }
    }
    return updates;
  }

  @Test
  void updatesComeEachTimeTheCountHasGrownByHalfAndThenEvery64() {
    assertThat(updates(300, 8))
        .containsExactly(1, 2, 3, 4, 6, 9, 13, 19, 28, 42, 63, 94, 141, 205, 269);
  }

  @Test
  void inALargeClusterTheyEndUpASixthOfItsGpusApart() {
    assertThat(updates(500, 600)).endsWith(141, 211, 311, 411);
  }

  @Test
  void aClusterThatMoreThanDoublesOrHalvesIsLearntAtOnce() {
    updates(100, 100);
    assertThat(Stream.of(49, 50, 200, 201).map(gpus -> recent.add(new Demand.Group(one, 1), gpus)))
        .containsExactly(true, false, false, true);
  }

  @Test
  void theMixIsTheLatestRequestsAsManyAsThereAreGpusWithinBounds() {
    IntStream.range(0, 8192).forEach(n -> recent.add(new Demand.Group(one, 1), 0));
    IntStream.range(0, 100).forEach(n -> recent.add(new Demand.Group(two, 3), 0));
    Map.of(8, 156, 1000, 900, 100_000, 8092)
        .forEach(
            (gpus, older) -> {
              Multiset<Shape> mix = HashMultiset.create();
              recent.mix(gpus).forEach(request -> mix.add(request.shape(), request.count()));
              assertThat(mix.count(one)).isEqualTo(older);
              assertThat(mix.count(two)).isEqualTo(300);
            });
  }

  @Test
  void turnoverIsTheEndsForEachArrivalSinceItWasLastAskedUpToOne() {
    updates(10, 8);
    assertThat(recent.turnover(2)).isEqualTo(0.2);
    updates(10, 8);
    assertThat(recent.turnover(7)).isEqualTo(0.5);
    updates(10, 8);
    assertThat(recent.turnover(100)).isEqualTo(1);
  }
}
