package io.gpusched.core.scheduler;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.gpusched.check.Checks;
import io.gpusched.cluster.Node;
import io.gpusched.core.fragmentation.SavedLearning;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.SavedHoldings;
import io.gpusched.core.ledger.Step;
import io.gpusched.core.pending.Waiter;
import io.gpusched.placement.Reason;
import io.gpusched.request.GpuClaim;
import io.gpusched.state.Age;
import io.gpusched.state.Reserved;
import io.gpusched.state.Running;
import io.gpusched.state.State;
import io.gpusched.state.Times;
import io.gpusched.state.Turns;
import io.gpusched.workload.Workload;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Fills a new scheduler from a saved state, which may have been edited and so is checked.
 *
 * <p>What blocks whom is not saved. Every waiter is tried in the next round, which decides just
 * what passing over the blocked ones would have.
 */
final class StateLoader {
  private final SchedulerState state;
  private final State saved;
  private final Ledger ledger;
  private final SavedHoldings holdings;
  private final SavedWaits waits;

  /** Whose each serial is. Two waiters with one would be taken for the same. */
  private final Map<Long, String> bySerial = new HashMap<>();

  private StateLoader(SchedulerState state, State saved) {
    this.state = state;
    this.saved = saved;
    ledger = state.ledger;
    holdings = new SavedHoldings(ledger);
    waits = new SavedWaits(state);
  }

  /** Throws an {@link IllegalArgumentException} that names any contradiction. */
  static void load(State saved, SchedulerState into) {
    StateLoader loader = new StateLoader(into, saved);
    loader.loadCluster();
    loader.loadWork();
    loader.checkOddities();
    into.dispatchEvents(saved.time());
    loader.loadMemory();
  }

  private void loadCluster() {
    ledger.nodes().setTopology(saved.topology());
    ledger.setQueues(saved.queues());
    for (Node node : saved.nodes()) {
      if (ledger.nodes().get(node.name()) != null) {
        throw Checks.listedTwice("node", node.name());
      }
      ledger.putNode(node);
    }
    ledger.windows().set(saved.windows());
  }

  private void loadWork() {
    each(saved.running(), work -> "allocation " + work.allocation().id(), this::load);
    each(saved.waiting(), work -> "workload " + work.workload().id(), this::load);
    each(
        saved.repairs(),
        repair -> "the repair of " + repair.allocation(),
        repair -> state.repairs.load(repair, holdings.find(repair.allocation()), waits));
    each(saved.reservations(), room -> "the reservation for " + room.workload(), this::load);
    saved
        .waiting()
        .forEach(work -> waits.linkReservation(waiter(work.workload().id()), work.progress()));
  }

  private static <T> void each(List<T> items, Function<T, String> name, Consumer<T> load) {
    for (T item : items) {
      try {
        load.accept(item);
      } catch (IllegalArgumentException e) {
        throw new IllegalArgumentException(name.apply(item) + ": " + e.getMessage(), e);
      }
    }
  }

  private void load(Running work) {
    Workload workload = work.allocation().workload();
    state.checkIdIsItsOwn(workload);
    checkSerial(workload.id(), work.age());
    work.guessedDevices().forEach((replica, claims) -> checkGuess(workload, replica, claims));
    holdings.load(work);
  }

  private static void checkGuess(Workload workload, int replica, List<List<String>> devices) {
    Checks.range("a replica with guessed devices", replica, 0, workload.replicas().size() - 1);
    checkArgument(
        Lists.transform(devices, List::size)
            .equals(Lists.transform(workload.replicas().get(replica).claims(), GpuClaim::count)),
        "the guessed devices of replica %s are not what it claims",
        replica);
  }

  private void load(State.Waiting work) {
    Workload workload = work.workload();
    checkArgument(state.pending.get(workload.id()) == null, "it waits twice");
    checkArgument(
        !state.isLive(workload) || work.progress().notBefore() != null, "it both runs and waits");
    checkSerial(workload.id(), work.age());
    state.planner.placer().topology().check(workload);
    Demand demand = SavedHoldings.resume(ledger.demands().open(workload), work.age(), false);
    state.pending.add(waits.load(demand, work.progress()));
  }

  private void load(Reserved room) {
    Reserved.Away away = room.away();
    Demand owner;
    if (away != null) {
      checkArgument(!state.isLive(away.workload()), "its owner is both away and live");
      owner =
          SavedHoldings.resume(
              ledger.demands().open(away.workload()), away.age(), away.insistsOnPreference());
    } else if (room.allocation() != null) {
      owner = holdings.find(room.allocation()).demand();
    } else {
      checkArgument(!waiter(room.workload()).isHeld, "its owner is held");
      owner = waiter(room.workload()).demand;
    }
    checkArgument(
        !room.byWaiting() || state.waiter(room.workload()) != null, "its owner does not wait");
    holdings.load(room, owner);
    if (away != null) {
      state.movedWork.closeOrKeep(owner);
    }
    if (room.byWaiting() && state.settings.reserveAfter() == null) {
      ledger.actions().cancel(requireNonNull(ledger.reservationOf(room.workload())), Reason.LAPSED);
    }
  }

  private void checkSerial(String id, Age age) {
    checkArgument(
        age.serial() < saved.past().arrivals(),
        "its serial %s is not below the number of arrivals, %s",
        age.serial(),
        saved.past().arrivals());
    String other = bySerial.put(age.serial(), id);
    checkArgument(
        other == null || other.equals(id), "it has the serial %s, as %s does", age.serial(), other);
  }

  private Waiter waiter(String id) {
    Waiter waiter = state.waiter(id);
    if (waiter == null) {
      throw new IllegalArgumentException("workload " + id + " is not among those that wait");
    }
    return waiter;
  }

  private void checkOddities() {
    State.Oddities found = StateSaver.oddities(ledger, state.pending.all());
    State.Oddities known = saved.oddities();
    checkListed(
        found.missingNodes(),
        known.missingNodes(),
        "work is on node %s, which is not among the nodes");
    checkListed(
        found.overcommittedNodes(),
        known.overcommittedNodes(),
        "the work on node %s takes room or devices that it does not have");
    checkListed(
        found.missingQueues(),
        known.missingQueues(),
        "work is in queue %s, which is not a leaf of the queue tree");
  }

  private static void checkListed(Set<String> found, Set<String> known, String fault) {
    found.forEach(name -> checkArgument(known.contains(name), fault, name));
  }

  /** This comes last, since the events of booking the work have had their effects on some of it. */
  private void loadMemory() {
    Turns turns = saved.turns();
    each(
        saved.past().victims(),
        victim -> "victim " + victim.workload(),
        victim -> checkSerial(victim.workload(), victim.age()));
    state.history.load(saved.past());
    state.fairShare.load(saved.past());
    state.meter.load(saved.past().gpuTime());
    state.pending.heads().load(turns.heads(), this::waiter);
    state.pauses.load(turns.reservingPauses());
    state.forShares.load(turns.nextReview(), state.pending.all());
    state.movesForRepairs.load(turns.movesForRepairs(), this::waiter);
    state.movesForWaiters.load(turns.movesForWaiters(), this::waiter);
    state.growthPauses.load(turns.resizes(), holdings);
    SavedLearning.load(saved.learnt(), state.planner.placer().strategies().learner(), ledger);
    state.stats.load(saved.counters());
    ledger.resumeCounts(saved.counters());
    saved.undelivered().forEach(state.outbox::add);
    List<Step> lapsed = ledger.commit();
    state.outbox.add(lapsed, saved.time());
    state.deadlines.doubtAll();
    state.changedSinceRound = turns.changed() || !lapsed.isEmpty();
    state.lastRound = Times.loaded(turns.lastRound());
    state.wakeUp = turns.wakeUp();
  }
}
