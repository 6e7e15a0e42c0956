package io.gpusched.nvml.inventory;

import io.gpusched.cluster.Node;
import io.gpusched.device.DeviceException;
import io.gpusched.nvml.binding.Driver;
import io.gpusched.nvml.binding.Handle;
import io.gpusched.nvml.binding.NvmlFailure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads the cards, and remembers them. A card keeps the position at which it was first seen, even
 * if it stops answering or NVML's indexes shift. Not thread-safe.
 */
public final class Inventory {
  private static final long WIRING_NANOS = Duration.ofMinutes(1).toNanos();

  /**
   * What one pass found.
   *
   * @param visible the units that CUDA would show, with their indexes and ordinals
   * @param working the cards that answered with no sign of a fault, by id
   */
  public record Reading(List<Unit> visible, Map<String, Handle> working, List<String> warnings) {}

  private final Driver driver;
  private final CudaView view;

  /** By position. Null is a card that failed before it ever gave its id. */
  private final List<@Nullable Card> cards = new ArrayList<>();

  private boolean firstPass = true;
  private int count;
  private long wiringReadAt = System.nanoTime();

  /** Creates one that has read nothing yet. */
  public Inventory(Driver driver, CudaView view) {
    this.driver = driver;
    this.view = view;
  }

  /** Reads every card. */
  public Reading read() {
    count();
    boolean rewire = System.nanoTime() - wiringReadAt > WIRING_NANOS;
    if (rewire) {
      wiringReadAt = System.nanoTime();
    }
    Map<String, Handle> working = new LinkedHashMap<>();
    Map<Integer, String> silences = new HashMap<>();
    Map<Integer, Card> answers = new HashMap<>();
    List<String> warnings = new ArrayList<>();
    int expected = 0; // The position that the next card has, unless the indexes have shifted.
    for (int index = 0; index < count; index++) {
      try {
        Handle handle = driver.card(index);
        String id = handle.uuid();
        int position = positionOf(id, expected++);
        Card card = readCard(id, handle, cards.get(position), rewire);
        answers.put(position, card);
        cards.set(position, card);
        if (card.fault().isEmpty()) {
          working.put(id, handle);
        }
      } catch (NvmlFailure e) {
        if (e.isDenied()) {
          continue; // CUDA skips such a card too, and gives it no number.
        }
        if (firstPass) {
          cards.add(null);
        }
        if (expected >= cards.size() || cards.get(expected) == null) {
          warnings.add(
              "GPU %d cannot be read and is left out: %s".formatted(index, e.getMessage()));
        }
        silences.put(expected++, e.getMessage());
      }
    }
    firstPass = false;
    for (int position = 0; position < cards.size(); position++) {
      Card card = cards.get(position);
      if (card != null && !answers.containsKey(position)) {
        String reason = silences.getOrDefault(position, "the driver no longer offers it");
        cards.set(position, card.failed(reason));
      } else if (card != null && card.units().isEmpty()) {
        warnings.add(card.id() + " is in MIG mode and has no instance that this process can see");
      }
    }
    return new Reading(view.select(linked(), warnings), working, warnings);
  }

  private void count() {
    try {
      count = Math.min(driver.cardCount(), Node.MAX_GPUS);
    } catch (NvmlFailure e) {
      // Later, the cards that were there are asked anyway, and fail one by one.
      if (firstPass) {
        throw new DeviceException("the NVIDIA driver cannot count its GPUs: " + e.getMessage(), e);
      }
    }
  }

  private int positionOf(String id, int expected) {
    for (int position = 0; position < cards.size(); position++) {
      Card card = cards.get(position);
      if (card != null && card.id().equals(id)) {
        return position;
      }
    }
    if (expected < cards.size() && cards.get(expected) == null) {
      return expected;
    }
    cards.add(null);
    return cards.size() - 1;
  }

  private static Card readCard(String id, Handle handle, @Nullable Card before, boolean rewire) {
    Probe probe = new Probe();
    Wiring wiring =
        before == null || rewire || before.fault().isPresent()
            ? Wiring.read(handle, probe)
            : before.wiring();
    Card card = Card.read(id, handle, wiring, probe);
    return before == null ? card : card.fault().map(before::failed).orElse(card);
  }

  private List<Optional<Card>> linked() {
    List<Wiring> wirings =
        cards.stream().map(card -> card == null ? Wiring.UNKNOWN : card.wiring()).toList();
    List<Optional<Card>> linked = new ArrayList<>();
    for (int position = 0; position < cards.size(); position++) {
      Optional<String> group = Wiring.linkGroup(wirings, position);
      linked.add(
          Optional.ofNullable(cards.get(position))
              .map(card -> group.map(card::inLinkGroup).orElse(card)));
    }
    return linked;
  }
}
