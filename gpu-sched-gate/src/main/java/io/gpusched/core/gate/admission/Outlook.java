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

  /** Removes the dead, who would otherwise count as higher or lower. It takes system calls. */
  public static void sweep(GateClient opened) {
    Table table = ((Client) opened).membership().seat().table();
    table.roster().occupants().forEach(other -> other.isAlive(table.now()));
  }

  /** Work that is to resume waits for this, mostly in a cold JVM, so it does without streams. */
  public static Outlook of(GateClient opened) {
    Client client = (Client) opened;
    Profile own = client.profile();
    Seat seat = client.membership().seat();
    List<Span> spans = new ArrayList<>();
    spans.add(seat.table().rosterSpan());
    List<Occupant> everyone = seat.table().roster().occupants();
    boolean hasLower = false;
    for (Occupant other : everyone) {
      if (other.profile().outranks(own)) {
        spans.add(other.activitySpan());
      }
      hasLower |= own.outranks(other.profile());
    }
    return new Outlook(
        seat.table().file().orElseThrow(),
        spans,
        client.accesses().get(0).isHeldBack(),
        spans.size() > 1,
        hasLower,
        own.computeShare() < 1 && everyone.size() > 1,
        client.membership().limitsPermits());
  }
}
