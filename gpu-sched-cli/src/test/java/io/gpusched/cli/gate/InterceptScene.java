package io.gpusched.cli.gate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.gate.ClientStatus;
import io.gpusched.gate.Permit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Runs programs under {@code --intercept} on the fake driver, whose log shows what reached it. */
abstract class InterceptScene extends RunScene {
  /** One piece of work on the simulated GPU, in the nanoseconds of {@link System#nanoTime}. */
  record Work(long pid, long submitted, long start, long end) {}

  FakeCuda cuda;

  @BeforeEach
  final void buildTheDriver() throws Exception {
    cuda = FakeCuda.built(isSanitized());
    Files.createFile(directory.resolve("log"));
  }

  boolean isSanitized() {
    return true;
  }

  /** Starts the program, and has it open the driver. */
  final Program program(String name, String... options) throws IOException {
    return run(name, List.of(options), cuda.program().toString()).started();
  }

  final Program run(String name, List<String> options, String... command) throws IOException {
    return run(List.of(), name, options, command);
  }

  final Program run(List<String> prefix, String name, List<String> options, String... command)
      throws IOException {
    List<String> all = new ArrayList<>(List.of("--intercept", "--name", name));
    all.addAll(options);
    List<String> words = wrapper(List.of(cuda.directory()), all);
    words.addAll(0, prefix);
    words.addAll(List.of(command));
    ProcessBuilder builder =
        builder(words)
            .redirectError(ProcessBuilder.Redirect.appendTo(directory.resolve("errors").toFile()));
    builder.environment().put("LD_LIBRARY_PATH", cuda.directory().toString());
    builder.environment().put("FAKE_CUDA_DIR", directory.toString());
    // The library is preloaded into shells too, ahead of the sanitizers' own.
    builder.environment().put("ASAN_OPTIONS", "verify_asan_link_order=0:detect_leaks=0");
    return new Program(start(builder));
  }

  @AfterEach
  final void noSanitizerHasSpoken() throws IOException {
    assertThat(errors()).doesNotContain("Sanitizer", "runtime error", "Exception");
  }

  final String errors() throws IOException {
    Path errors = directory.resolve("errors");
    return Files.exists(errors) ? Files.readString(errors) : "";
  }

  final List<Work> log() throws IOException {
    return Files.readAllLines(directory.resolve("log")).stream()
        .map(line -> Stream.of(line.split(" ")).mapToLong(Long::parseLong).toArray())
        .map(field -> new Work(field[0], field[1], field[2], field[3]))
        .toList();
  }

  /** Returns whether the client called batch is there, and passes a test. */
  final boolean batchIs(Predicate<ClientStatus> test) {
    return gate.status().clients().stream()
        .anyMatch(client -> client.name().equals("batch") && test.test(client));
  }

  /** Checks that an order's work reaches the GPU only after higher work, and that all is right. */
  final void assertHeldBack(Program low, String order) throws Exception {
    int before;
    try (Permit busy = online.acquire()) {
      before = log().size();
      // The library looks at the gate at least this often.
      Thread.sleep(20);
      low.send(order);
      awaitClient(client -> client.waiters() == 1);
      Thread.sleep(50);
      assertThat(log()).hasSize(before);
    }
    assertThat(low.answer()).isZero();
    assertThat(log()).hasSizeGreaterThan(before);
    assertThat(low.ask("check")).isZero();
  }

  final void assertAForkedChildIsHeldAndWatched(Program low) throws Exception {
    assertThat(low.ask("fork")).isNotEqualTo(low.pid);
    assertHeldBack(low, "launch 5 100");
    awaitClient(client -> client.permits() == 0);
    assertThat(low.ask("exit")).isEqualTo(low.pid);
    assertThat(errors()).isEmpty();
  }

  /** The program of program.c, under a {@code run}. Most of its answers are 0 for success. */
  static final class Program {
    final Process run;
    long pid;

    Program(Process run) {
      this.run = run;
    }

    Program started() throws IOException {
      pid = ask("start");
      return this;
    }

    void send(String order) throws IOException {
      run.getOutputStream().write((order + "\n").getBytes(UTF_8));
      run.getOutputStream().flush();
    }

    String line() throws IOException {
      return run.inputReader(UTF_8).readLine();
    }

    long answer() throws IOException {
      return Long.parseLong(line());
    }

    long ask(String order) throws IOException {
      send(order);
      return answer();
    }

    int end() throws Exception {
      run.getOutputStream().close();
      return run.waitFor();
    }
  }
}
