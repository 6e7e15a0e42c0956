package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.table.Occupant;
import io.gpusched.core.gate.table.Profile;
import io.gpusched.core.gate.table.Seat;
import io.gpusched.core.gate.table.Span;
import io.gpusched.core.gate.table.Table;
import io.gpusched.gate.GateClient;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * What could come to hold back a client of a shared gate. It is taken before asking whether the
 * client must yield. If it need not, and no share applies, it need not while the spans are
 * unchanged.
 */
public record Outlook(
    Path file,
    List<Span> spans,
    boolean isHeldBack,
    boolean hasHigher,
    boolean hasLower,
    boolean shareMayApply,
    boolean limitsPermits) {

  /** Returns false once a client has lost its place, as it does when the file is damaged. */
  public static boolean hasItsPlace(GateClient opened) {
    return ((Client) opened).membership().isHeld();
  }

  public static Outlook of(GateClient opened) {
    Client client = (Client) opened;
    Profile own = client.profile();
    Seat seat = client.membership().seat();
    Table table = seat.table();
    List<Span> spans = new ArrayList<>(List.of(table.rosterSpan()));
    List<Occupant> others =
        table.roster().occupants().stream()
            .filter(other -> other.token() != seat.token() && other.isAlive(table.now()))
            .toList();
    List<Occupant> higher = others.stream().filter(other -> other.profile().outranks(own)).toList();
    higher.forEach(other -> spans.add(other.activitySpan()));
    return new Outlook(
        client.gate().file().orElseThrow(),
        spans,
        client.accesses().get(0).isHeldBack(),
        !higher.isEmpty(),
        others.stream().anyMatch(other -> own.outranks(other.profile())),
        own.computeShare() < 1 && !others.isEmpty(),
        client.membership().limitsPermits());
  }
}
