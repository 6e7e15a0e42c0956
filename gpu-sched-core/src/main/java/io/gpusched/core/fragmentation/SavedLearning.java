package io.gpusched.core.fragmentation;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.math.IntMath;
import io.gpusched.check.Checks;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeKind;
import io.gpusched.state.Learnt;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Turns what the default policy has learnt into its saved form, and back. */
public final class SavedLearning {
  private SavedLearning() {}

  public static Learnt save(LeastFragmentation learner) {
    Map<Learnt.Kind, Integer> kinds = new LinkedHashMap<>();
    Function<Demand.Group, Integer> position =
        request ->
            kinds.computeIfAbsent(
                new Learnt.Kind(
                    request.shape().request(), request.shape().constraints(), request.count()),
                absent -> kinds.size());
    Lesson lesson = learner.lesson();
    List<Integer> recent = learner.recent.latest().stream().map(position).toList();
    List<Integer> mix = lesson.mix().stream().map(position).toList();
    return new Learnt(
        List.copyOf(kinds.keySet()),
        recent,
        mix,
        lesson.fleet().entrySet().stream()
            .map(kind -> new Learnt.Stock(kind.getKey().sample(), kind.getValue()))
            .sorted(Comparator.comparing(stock -> stock.node().name()))
            .toList(),
        lesson.turnover(),
        learner.recent.pace());
  }

  public static void load(Learnt saved, LeastFragmentation learner, Ledger ledger) {
    checkArgument(saved.turnover() >= 0 && saved.turnover() <= 1, "turnover must be from 0 to 1");
    List<Demand.Group> kinds =
        saved.kinds().stream()
            .map(
                kind ->
                    new Demand.Group(
                        ledger.demands().shapeOf(kind.request(), kind.constraints()),
                        kind.replicas()))
            .toList();
    Function<Integer, Demand.Group> at =
        position -> kinds.get(Checks.range("a position in kinds", position, 0, kinds.size() - 1));
    learner.recent.resume(saved.recent().stream().map(at).toList(), saved.pace());
    // Two kinds may differ only in a resource that no node has any more.
    Map<NodeKind, Integer> fleet = new HashMap<>();
    saved
        .fleet()
        .forEach(
            stock ->
                fleet.merge(
                    ledger.nodes().kindOf(stock.node()), stock.count(), IntMath::saturatedAdd));
    learner.learn(new Lesson(saved.mix().stream().map(at).toList(), fleet, saved.turnover()));
  }
}
