package io.gpusched.cli.gate;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.gpusched.core.gate.file.RunRecord;
import io.gpusched.gate.GateException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A shell in a session of its own that sends every signal to the command. It outlives this process
 * however that ends, and then starts a {@link Successor}, or resumes the command if that fails. One
 * that is killed has a guardian of its own. As it sends the stops too, none can arrive after that.
 */
final class Guardian {
  private static final String SCRIPT =
      """
      trap '' HUP INT QUIT TERM PIPE
      group= stopped= armed=
      while read -r verb words; do
        case $verb in
          arm)
            armed=yes group=${words:+-$words}
            [ -z "$words" ] || until kill -s 0 -- "$group" || ! kill -s 0 "$words"; do :; done ;;
          stop)
            stopped="$stopped $words" missed=
            for target in $words; do kill -s STOP -- "$target" || missed=yes; done
            [ -z "$missed" ] ;;
          resume) kill -s CONT -- $words; stopped= ;;
          send) kill -s $words ;;
          done) exit ;;
        esac
        [ $? = 0 ] && printf y || printf n
      done
      [ -n "$armed" ] || exit
      [ -z "$group" ] || kill -s STOP -- "$group"
      trap - HUP INT QUIT TERM PIPE
      "$@" </dev/null >/dev/null
      status=$?
      [ $status = 0 ] || [ $status -gt 128 ] || kill -s CONT -- $group $stopped
      """;

  private final Successor successor;
  private final Runnable onDeath;
  private Process shell;
  private @Nullable String arming;
  private volatile boolean dismissed;

  Guardian(Successor successor, Runnable onDeath) throws IOException {
    this.successor = successor;
    this.onDeath = onDeath;
    shell = startShell();
  }

  /** Makes it look after a command, and returns once any leader has formed its process group. */
  synchronized void arm(OptionalLong leader) throws IOException {
    arming = "arm " + (leader.isPresent() ? leader.getAsLong() : "");
    renew();
  }

  /** Makes sure that the shell lives and is on record, in case either has been done away with. */
  synchronized void renew() throws IOException {
    tell(requireNonNull(arming));
    writeRecord();
  }

  /** Stops processes, or groups if their numbers are negative. Returns whether all were reached. */
  synchronized boolean stop(List<Long> targets) throws IOException {
    return tell("stop " + words(targets));
  }

  synchronized boolean maySignal(long pid) throws IOException {
    return tell("send 0 " + pid);
  }

  synchronized void resume(List<Long> targets) throws IOException {
    tell("resume " + words(targets));
  }

  /** Returns once the signal, named as for {@code kill -s}, has been sent. */
  synchronized void send(String signal, List<Long> targets) throws IOException {
    tell("send " + signal + " -- " + words(targets));
  }

  /** Ends it, for a command that has ended or has a successor. */
  synchronized void dismiss() {
    dismissed = true;
    ask("done");
    record().delete(successor.directory());
  }

  private void writeRecord() {
    try {
      record().write(successor.directory());
    } catch (GateException e) {
      // The pause matters more than the record, which helps only if this shell is killed too.
      LoggerFactory.getLogger(Guardian.class).debug("Cannot record the pause", e);
    }
  }

  private RunRecord record() {
    return new RunRecord(successor.mark(), shell.pid());
  }

  private static String words(List<Long> targets) {
    return targets.stream().map(String::valueOf).collect(joining(" "));
  }

  /** Returns whether the order succeeded. A shell that has been killed is replaced. */
  private boolean tell(String order) throws IOException {
    int answer = dismissed ? 'y' : ask(order);
    if (answer < 0) {
      record().delete(successor.directory());
      shell = startShell();
      answer = arming != null && ask(arming) < 0 ? -1 : ask(order);
    }
    if (answer < 0) {
      throw new IOException("cannot signal the command: /bin/sh or prlimit keeps ending");
    }
    return answer == 'y';
  }

  /** Returns the shell's answer, or -1 if it has ended. */
  private int ask(String order) {
    try {
      shell.getOutputStream().write((order + "\n").getBytes(US_ASCII));
      shell.getOutputStream().flush();
      return shell.getInputStream().read();
    } catch (IOException shellWasKilled) {
      return -1;
    }
  }

  private Process startShell() throws IOException {
    List<String> words = new ArrayList<>(List.of("/bin/sh", "-c", SCRIPT, "gpu-sched-guardian"));
    words.addAll(successor.command());
    try {
      Process started = successor.startHelper(words);
      var unused =
          started
              .onExit()
              .thenRun(
                  () -> {
                    if (!dismissed) {
                      onDeath.run();
                    }
                  });
      return started;
    } catch (IOException e) {
      throw new IOException("run needs setsid, which is in util-linux: " + e.getMessage(), e);
    }
  }
}
