package io.gpusched.cli.gate;

import com.google.common.io.ByteStreams;
import io.gpusched.core.gate.GpuGates;
import io.gpusched.core.gate.process.Mark;
import io.gpusched.gate.GpuGate;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A process that keeps a command under its gates once {@code run} has gone: because it was killed,
 * or because the command has exited and left children behind. It writes a line when it is at the
 * gates, and its input ends when its predecessor does.
 *
 * @param gpuIds the ids of the gates
 */
record Successor(Path directory, Mark mark, ClientTerms terms, List<String> gpuIds) {
  private static final int FIRST_GPU = 6;

  /** Runs one, given the arguments of its {@link #command}. */
  public static void main(String[] args) throws IOException {
    Successor self =
        new Successor(
            Path.of(args[0]),
            new Mark(Long.parseLong(args[1])),
            new ClientTerms(
                args[2],
                Integer.parseInt(args[3]),
                Double.parseDouble(args[4]),
                Boolean.parseBoolean(args[5])),
            List.of(args).subList(FIRST_GPU, args.length));
    List<GpuGate> gates =
        self.gpuIds.stream().map(id -> GpuGates.shared(self.directory, id)).toList();
    Supervisor supervisor =
        new Supervisor(self.terms, gates, List.of(), System.err, System.out::println);
    Job job = new Job(self, supervisor::wake);
    job.adopt();
    Job.inBackground(
        () -> {
          ByteStreams.exhaust(System.in);
          // The predecessor's last pause may have come after this process's resumption.
          supervisor.wake();
        });
    supervisor.run(job);
    gates.forEach(GpuGate::close);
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
                Long.toString(mark.value()),
                terms.name(),
                Integer.toString(terms.priority()),
                Double.toString(terms.share()),
                Boolean.toString(terms.sole())));
    words.addAll(gpuIds);
    return words;
  }

  /** Starts one, or a guardian, on streams of its own, so that it keeps no caller's pipe open. */
  Process startHelper(List<String> words) throws IOException {
    ProcessBuilder builder = Launch.inNewSession(mark.ofGuardians(), words);
    return builder.redirectError(ProcessBuilder.Redirect.DISCARD).start();
  }
}
