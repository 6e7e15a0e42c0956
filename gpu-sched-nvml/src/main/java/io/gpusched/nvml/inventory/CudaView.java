package io.gpusched.nvml.inventory;

import io.gpusched.device.Device;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Which devices CUDA shows to a process, and under which numbers. NVML itself ignores both of the
 * variables that decide this.
 *
 * @param filter the value of {@code CUDA_VISIBLE_DEVICES}, or empty to take every device
 * @param pciOrder whether CUDA is told to number cards as NVML does, and not fastest first
 * @param ofThisProcess whether CUDA in this process has the same filter, so that ordinals apply
 */
public record CudaView(Optional<String> filter, boolean pciOrder, boolean ofThisProcess) {
  private static final String FILTER = "CUDA_VISIBLE_DEVICES";

  /** CUDA reads a number as C does: blanks and a sign may lead, and anything may follow. */
  private static final Pattern NUMBER = Pattern.compile("\\s*\\+?0*([0-9]{1,9})(?![0-9])");

  /** Returns the view that this process has. */
  public static CudaView ofEnvironment() {
    return of(Optional.ofNullable(System.getenv(FILTER)));
  }

  /** Returns the view that this process would have under another filter. */
  public static CudaView of(Optional<String> filter) {
    return new CudaView(
        filter,
        "PCI_BUS_ID".equals(System.getenv("CUDA_DEVICE_ORDER")),
        filter.equals(Optional.ofNullable(System.getenv(FILTER))));
  }

  /** Returns the visible units with their indexes, and with their ordinals where those are sure. */
  List<Unit> select(List<Optional<Card>> cards, List<String> warnings) {
    List<Optional<Unit>> chosen = new ArrayList<>();
    boolean byNumber = filter.isEmpty();
    if (filter.isEmpty()) {
      cards.forEach(card -> chosen.addAll(unitsOf(card)));
    } else if (!filter.get().isEmpty()) {
      byNumber = choose(filter.get(), cards, chosen, warnings);
    }
    boolean alike =
        cards.stream().flatMap(Optional::stream).map(Card::model).distinct().count() <= 1;
    if (byNumber && !pciOrder && !alike && filter.isPresent()) {
      warnings.add(
          FILTER
              + " numbers GPUs of different models, which CUDA sorts fastest first; they are taken"
              + " in PCI order here, so set CUDA_DEVICE_ORDER=PCI_BUS_ID or list UUIDs");
    }
    boolean orderKnown = (pciOrder || alike) && cards.stream().allMatch(CudaView::isPlain);
    // How many MIG instances a process gets depends on the driver.
    boolean severalWithMig =
        chosen.size() > 1
            && chosen.stream().flatMap(Optional::stream).anyMatch(Unit::isMigInstance);
    return number(chosen, ofThisProcess && !severalWithMig && (!byNumber || orderKnown));
  }

  private static boolean isPlain(Optional<Card> card) {
    return card.isPresent() && card.get().units().stream().anyMatch(unit -> !unit.isMigInstance());
  }

  /** Fills {@code chosen}, and returns whether any entry was a number. */
  private static boolean choose(
      String filter,
      List<Optional<Card>> cards,
      List<Optional<Unit>> chosen,
      List<String> warnings) {
    boolean byNumber = false;
    Set<String> seen = new HashSet<>();
    for (String entry : filter.split(",", -1)) {
      Matcher number = NUMBER.matcher(entry);
      boolean isNumber = number.lookingAt();
      Optional<List<Optional<Unit>>> named =
          isNumber ? at(Integer.parseInt(number.group(1)), cards) : withId(entry, cards);
      if (named.isEmpty()) {
        if (!entry.isEmpty() && !entry.equals("-1")) { // The usual ways to end the list.
          warnings.add("%s ends at '%s', which names no single GPU".formatted(FILTER, entry));
        }
        break;
      }
      byNumber |= isNumber;
      if (!named.get().stream()
          .flatMap(Optional::stream)
          .allMatch(u -> seen.add(u.device().id()))) {
        warnings.add("%s repeats a GPU at '%s', so CUDA shows none".formatted(FILTER, entry));
        chosen.clear();
        break;
      }
      chosen.addAll(named.get());
    }
    return byNumber;
  }

  private static Optional<List<Optional<Unit>>> at(int position, List<Optional<Card>> cards) {
    return position < cards.size() ? Optional.of(unitsOf(cards.get(position))) : Optional.empty();
  }

  private static Optional<List<Optional<Unit>>> withId(String start, List<Optional<Card>> cards) {
    if (!start.startsWith("GPU-") && !start.startsWith("MIG-")) {
      return Optional.empty();
    }
    List<List<Optional<Unit>>> matches = new ArrayList<>();
    for (Card card : cards.stream().flatMap(Optional::stream).toList()) {
      if (startsWith(card.id(), start)) {
        matches.add(unitsOf(Optional.of(card)));
      }
      for (Unit unit : card.units()) {
        String path = "MIG-" + card.id() + "/" + unit.gpuInstance() + "/" + unit.computeInstance();
        if (unit.isMigInstance() && (startsWith(unit.device().id(), start) || path.equals(start))) {
          matches.add(List.of(Optional.of(unit)));
        }
      }
    }
    return matches.size() == 1 ? Optional.of(matches.get(0)) : Optional.empty();
  }

  private static boolean startsWith(String id, String start) {
    return id.regionMatches(true, 0, start, 0, start.length());
  }

  /** A card that never gave its id has no unit to show, but still takes up a number. */
  private static List<Optional<Unit>> unitsOf(Optional<Card> card) {
    return card.map(known -> known.units().stream().map(Optional::of).toList())
        .orElse(List.of(Optional.empty()));
  }

  private static List<Unit> number(List<Optional<Unit>> chosen, boolean ordinalsKnown) {
    return IntStream.range(0, chosen.size())
        .mapToObj(index -> chosen.get(index).map(unit -> number(unit, index, ordinalsKnown)))
        .flatMap(Optional::stream)
        .toList();
  }

  private static Unit number(Unit unit, int index, boolean ordinalKnown) {
    Device.Builder device =
        unit.device().toBuilder().gpu(unit.device().gpu().toBuilder().index(index).build());
    return unit.with((ordinalKnown ? device.cudaOrdinal(index) : device).build());
  }
}
