package io.gpusched.cli.replay;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cli.Main;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.stream.Stream;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** One run of {@code gpu-sched replay}. */
record Replay(int status, String out, String err) {
  /** Runs it with arguments that are paths, or strings of options between spaces. */
  static Replay run(Object... arguments) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    Stream<String> words =
        Stream.of(arguments)
            .flatMap(
                argument ->
                    argument instanceof String options
                        ? Stream.of(options.split(" ", -1))
                        : Stream.of(argument.toString()));
    int status =
        Main.commandLine()
            .setOut(new PrintWriter(out))
            .setErr(new PrintWriter(err))
            .execute(Stream.concat(Stream.of("replay"), words).toArray(String[]::new));
    return new Replay(status, out.toString(), err.toString());
  }

  Replay succeeded() {
    assertThat(status).as(err).isZero();
    return this;
  }

  /** Returns standard output, which must be exactly one JSON value. */
  JsonNode json() {
    return JsonMapper.builder()
        .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
        .build()
        .readTree(succeeded().out);
  }

  /** Returns the one line with which the input or usage was refused. */
  String refusal() {
    assertThat(status).as(err).isEqualTo(2);
    assertThat(out).isEmpty();
    assertThat(err).startsWith("gpu-sched: ").hasLineCount(1);
    return err;
  }
}
