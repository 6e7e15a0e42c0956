package io.gpusched.cli.gate;

import com.google.common.collect.ImmutableList;
import com.google.common.io.ByteStreams;
import io.gpusched.core.gate.GpuGates;
import io.gpusched.core.gate.intercept.InterceptDirectory;
import io.gpusched.core.gate.process.Mark;
import io.gpusched.gate.GpuGate;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A process that keeps a command under its gates once {@code run} has gone: because it was killed,
 * or because the command has exited and left children behind. It writes a line when it is at the
 * gates, and its input ends when its predecessor does.
 *
 * @param intercepted null if the command is not
 * @param gpuIds the ids of the gates
 */
record Successor(
    Path directory,
    Mark mark,
    ClientTerms terms,
    @Nullable InterceptDirectory intercepted,
    List<String> gpuIds) {
  /** Runs one, given the arguments of its {@link #command}. */
  public static void main(String[] args) throws IOException {
    Iterator<String> words = List.of(args).iterator();
    Path directory = Path.of(words.next());
    Mark mark = new Mark(Long.parseLong(words.next()));
    ClientTerms terms = ClientTerms.parse(words);
    String path = words.next();
    InterceptDirectory intercepted = path.isEmpty() ? null : new InterceptDirectory(Path.of(path));
    Successor self =
        new Successor(directory, mark, terms, intercepted, ImmutableList.copyOf(words));
    List<GpuGate> gates =
        self.gpuIds.stream().map(id -> GpuGates.shared(self.directory, id)).toList();
    Supervisor supervisor = new Supervisor(self.terms, gates, List.of(), System.out::println);
    Job job = new Job(self, supervisor::wake);
    job.adopt();
    Job.inBackground(
        () -> {
          ByteStreams.exhaust(System.in);
          // The predecessor's last pause may have come after this process's resumption.
          supervisor.wake();
        });
    supervisor.run(job, self.enforcement(supervisor));
    gates.forEach(GpuGate::close);
  }

  Enforcement enforcement(Supervisor supervisor) throws IOException {
    return intercepted != null && Files.exists(intercepted.path())
        ? new Intercepting(intercepted, supervisor::wake)
        : new Pausing();
  }

  List<String> command() {
    List<String> words =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                "-Xlog:disable",
                "-cp",
                System.getProperty("java.class.path"),
                Successor.class.getName(),
                directory.toString(),
                Long.toString(mark.value())));
    words.addAll(terms.words());
    words.add(intercepted == null ? "" : intercepted.path().toString());
    words.addAll(gpuIds);
    return words;
  }

  /** Starts one, or a guardian, on streams of its own, so that it keeps no caller's pipe open. */
  Process startHelper(List<String> words) throws IOException {
    ProcessBuilder builder = Launch.inNewSession(mark.ofGuardians(), words);
    return builder.redirectError(ProcessBuilder.Redirect.DISCARD).start();
  }
}
