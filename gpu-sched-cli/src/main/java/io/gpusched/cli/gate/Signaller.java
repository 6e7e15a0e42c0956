package io.gpusched.cli.gate;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.util.List;

/**
 * A shell in a session of its own that sends every signal to the command's process group. It
 * outlives this process however that ends, and at the end of its input it continues the group. As
 * it sends the stops too, none can arrive after that.
 */
final class Signaller implements AutoCloseable {
  private static final String SCRIPT =
      """
      trap '' HUP INT QUIT TERM PIPE
      group=
      while read -r verb word; do
        case $verb in
          group)
            group=$word
            until kill -s 0 -- "-$group" || ! kill -s 0 "$group"; do :; done ;;
          send) kill -s "$word" -- "-$group" ;;
          suspend) kill -s STOP "$word" ;;
        esac
        echo
      done
      [ -z "$group" ] || kill -s CONT -- "-$group"
      """;

  private Process shell;
  private long group;

  Signaller() throws IOException {
    shell = startShell();
  }

  /** Names the group by its leader, and returns once the leader has formed it. */
  synchronized void aimAt(long leader) throws IOException {
    group = leader;
    tell("group " + leader);
  }

  /** Returns once the signal, named as for {@code kill -s}, has been sent. */
  synchronized void send(String signal) throws IOException {
    tell("send " + signal);
  }

  /** Sends this process a stop. It may return before the stop has taken hold. */
  synchronized void suspendThisProcess() throws IOException {
    tell("suspend " + ProcessHandle.current().pid());
  }

  @Override
  public synchronized void close() throws IOException {
    shell.getOutputStream().close();
  }

  private void tell(String order) throws IOException {
    if (obeys(order)) {
      return;
    }
    shell = startShell();
    if ((group != 0 && !obeys("group " + group)) || !obeys(order)) {
      throw new IOException("cannot signal the command: /bin/sh keeps ending");
    }
  }

  private boolean obeys(String order) {
    try {
      shell.getOutputStream().write((order + "\n").getBytes(US_ASCII));
      shell.getOutputStream().flush();
      return shell.getInputStream().read() >= 0;
    } catch (IOException shellWasKilled) {
      return false;
    }
  }

  private static Process startShell() throws IOException {
    try {
      return Launch.inNewSession(List.of("/bin/sh", "-c", SCRIPT, "gpu-sched-signaller"))
          .redirectError(ProcessBuilder.Redirect.DISCARD)
          .start();
    } catch (IOException e) {
      throw new IOException("run needs setsid, which is in util-linux: " + e.getMessage(), e);
    }
  }
}
