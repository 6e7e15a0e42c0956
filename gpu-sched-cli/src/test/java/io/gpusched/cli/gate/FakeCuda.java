package io.gpusched.cli.gate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/**
 * A build of the fake driver and of the program that uses it.
 *
 * @param directory has them, and for a build with sanitizers is the class path of such a library
 */
record FakeCuda(Path directory) {
  private static final Path GATE = Path.of("../gpu-sched-gate").toAbsolutePath().normalize();
  private static final Map<Boolean, FakeCuda> BUILDS = new HashMap<>();

  static synchronized FakeCuda built(boolean sanitized) throws Exception {
    require(
        System.getProperty("os.arch").equals("amd64")
            && succeeds("gcc -E -include gnu/libc-version.h - </dev/null", GATE),
        "gcc for Linux on x86-64");
    if (!BUILDS.containsKey(sanitized)) {
      Path directory = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "cuda");
      FakeCuda build = new FakeCuda(directory);
      String options =
          "-g -Werror" + (sanitized ? " -fsanitize=address,undefined -fno-sanitize-recover" : "");
      build.gcc(
          options + " -shared -fPIC -Wl,-soname,libcuda.so.1 -o libcuda.so.1 \"$C\"/fake-cuda/*.c");
      build.gcc(options + " -o program \"$C/program.c\"");
      if (sanitized) {
        build.shell(
            "\"$C/../../main/c/build\" \"$PWD/io/gpusched/core/gate/intercept/libintercept-linux-x86_64.so\" -O1 "
                + options);
      }
      BUILDS.put(sanitized, build);
    }
    return BUILDS.get(sanitized);
  }

  /** Builds the program so that it is linked to the driver. */
  Path linked(String options) throws Exception {
    gcc("-DLINKED -o linked \"$C/program.c\" libcuda.so.1 " + options);
    return directory.resolve("linked");
  }

  /** Builds the program that is linked to a real runtime of CUDA. */
  Path onTheRuntime() throws Exception {
    String find = "runtime=$(\"$C/../../../scripts/install-runtime\" 10.2 --find)";
    require(
        succeeds(find, directory),
        "CUDA's runtime, from gpu-sched-gate/scripts/install-runtime 10.2");
    shell(
        find
            + "; gcc -o on-runtime \"$C/runtime_program.c\" \"$runtime\" -Wl,-rpath,\"${runtime%/*}\"");
    return directory.resolve("on-runtime");
  }

  Path program() {
    return directory.resolve("program");
  }

  private void gcc(String arguments) throws Exception {
    shell("gcc -Wall -D_GNU_SOURCE -pthread " + arguments + " -ldl");
  }

  private void shell(String script) throws Exception {
    assertThat(succeeds(script, directory)).as(script).isTrue();
  }

  private static boolean succeeds(String script, Path directory) throws Exception {
    ProcessBuilder shell = new ProcessBuilder("sh", "-c", script).directory(directory.toFile());
    shell.environment().put("C", GATE.resolve("src/test/c").toString());
    Process process = shell.redirectOutput(ProcessBuilder.Redirect.DISCARD).start();
    System.err.print(new String(process.getErrorStream().readAllBytes(), UTF_8));
    return process.waitFor() == 0;
  }

  /** Skips the test for lack of something, except in CI. */
  static void require(boolean present, String what) {
    assumeTrue(present || System.getenv("CI") != null, "Needs " + what);
    assertThat(present).as("CI needs " + what).isTrue();
  }
}
