package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.table.Occupant;
import io.gpusched.core.gate.table.Profile;
import io.gpusched.core.gate.table.Span;
import io.gpusched.core.gate.table.Table;
import io.gpusched.gate.GateClient;
import java.util.ArrayList;
import java.util.List;

/**
 * What could come to hold back the clients of one command. It is taken before asking whether they
 * must yield. If they need not, and no share applies, they need not while the spans are unchanged.
 *
 * @param isHeldBack whether they must yield now for any reason but a share
 */
public record Outlook(
    List<Span> spans,
    boolean isHeldBack,
    boolean hasHigher,
    boolean hasLower,
    boolean shareMayApply,
    boolean limitsPermits) {

  /** Work that is to resume waits for this, mostly in a cold JVM, so it does without streams. */
  public static Outlook of(List<GateClient> clients) {
    List<Span> spans = new ArrayList<>();
    boolean heldBack = false;
    boolean lower = false;
    boolean share = false;
    boolean limited = false;
    for (GateClient opened : clients) {
      Client client = (Client) opened;
      Profile own = client.profile();
      Table table = client.membership().seat().table();
      spans.add(table.rosterSpan());
      List<Occupant> everyone = table.roster().occupants();
      for (Occupant other : everyone) {
        if (other.profile().outranks(own)) {
          spans.add(other.activitySpan());
        }
        lower |= own.outranks(other.profile());
      }
      heldBack |= client.accesses().get(0).isHeldBack();
      share |= own.computeShare() < 1 && everyone.size() > 1;
      limited |= client.membership().limitsPermits();
    }
    return new Outlook(spans, heldBack, spans.size() > clients.size(), lower, share, limited);
  }

  /** Returns false once a client has lost its place, as it does when the file is damaged. */
  public static boolean hasItsPlace(GateClient opened) {
    return ((Client) opened).membership().isHeld();
  }

  /** Removes the dead, who would otherwise count as higher or lower. It takes system calls. */
  public static void sweep(GateClient opened) {
    Table table = ((Client) opened).membership().seat().table();
    table.roster().occupants().forEach(other -> other.isAlive(table.now()));
  }
}
