package io.gpusched.nvml;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Builds the stand-in for the driver's library, and scripts the hardware that it reports. */
final class StandIn {
  static final long MIB = 1 << 20;
  static final int NOT_SUPPORTED = 3;
  static final int NO_PERMISSION = 4;
  static final int LOST = 15;
  static final int RESET_REQUIRED = 16;
  static final int UNKNOWN = 999;
  static final String LIBRARY = "libnvidia-ml.so.1";

  private static boolean builtForThisJvm;

  final Path folder;
  private final Map<String, String> state = new TreeMap<>();

  private StandIn(Path folder) {
    this.folder = folder;
  }

  /** Returns the stand-in that this JVM loads, reset to some idle H100s. */
  static synchronized StandIn inThisJvm(int cards) {
    String path = System.getenv().getOrDefault("LD_LIBRARY_PATH", "");
    require(path.endsWith("test-classes"), "Maven's LD_LIBRARY_PATH, to find the stand-in");
    StandIn standIn = new StandIn(Path.of(path));
    if (!builtForThisJvm) {
      standIn.compile();
      builtForThisJvm = true;
    }
    return standIn.reset(cards);
  }

  /** Returns a stand-in for another JVM, of a driver that lacks some functions. */
  static StandIn in(Path folder, int cards, String... lacking) {
    StandIn standIn = new StandIn(folder);
    standIn.compile(lacking);
    return standIn.reset(cards);
  }

  static void requireLinux() {
    require(
        System.getProperty("os.name").equals("Linux")
            && System.getProperty("os.arch").equals("amd64"),
        "Linux on x86-64");
  }

  /** Skips the test for lack of something, except in CI. */
  private static void require(boolean present, String what) {
    assumeTrue(present || System.getenv("CI") != null, "Needs " + what);
    assertThat(present).as("CI needs " + what).isTrue();
  }

  private void compile(String... lacking) {
    requireLinux();
    require(
        Arrays.stream(System.getenv("PATH").split(":"))
            .anyMatch(directory -> Files.isExecutable(Path.of(directory, "gcc"))),
        "gcc, to build the stand-in for the driver");
    String hidden = Arrays.stream(lacking).map(name -> name + ";").collect(joining());
    Path exports = write("exports", "{ global: nvml*; local: " + hidden + "*; };");
    Programs.run(
        new ProcessBuilder(
            "gcc",
            "-shared",
            "-fPIC",
            "-Wall",
            "-Wextra",
            "-D_GNU_SOURCE",
            "-fsanitize=undefined",
            "-fno-sanitize-recover",
            "-Wl,-soname," + LIBRARY + ",--version-script=" + exports,
            "-o",
            folder.resolve(LIBRARY).toString(),
            "src/test/c/nvml_stand_in.c",
            "-ldl"));
  }

  private StandIn reset(int cards) {
    write("calls", "");
    write("xids", "");
    state.put("driver", "535.183.01");
    state.put("count", Integer.toString(cards));
    for (int card = 0; card < cards; card++) {
      int handle = handle(card);
      state.put("index." + card, Integer.toString(handle));
      state.put(handle + ".uuid", id(card));
      state.put(handle + ".name", "NVIDIA H100 80GB HBM3");
      state.put(handle + ".pci", pci(card));
      state.put(handle + ".mode", "0");
      state.put(handle + ".mig", "0");
      state.put(handle + ".utilization", "0");
      state.put(handle + ".memory", memory(81_559, 480, 1));
    }
    return save();
  }

  static int handle(int card) {
    return 100 * (card + 1);
  }

  static String id(int card) {
    return "GPU-a%d5e7c01-0b1d-4c2e-9f3a-5d6e7f8091a2".formatted(card);
  }

  static String pci(int card) {
    return "00000000:%02X:00.0".formatted(0x1A + card);
  }

  static String memory(long totalMib, long reservedMib, long usedMib) {
    return totalMib * MIB + " " + reservedMib * MIB + " " + usedMib * MIB;
  }

  /** Sets a key, or removes it if the value is null. */
  StandIn set(String key, Object value) {
    state.compute(key, (same, old) -> value == null ? null : value.toString());
    return save();
  }

  StandIn set(int card, String key, Object value) {
    return set(handle(card) + "." + key, value);
  }

  /** Puts a card in MIG mode and gives it an instance of 10 GiB, whose id is returned. */
  String addMigInstance(int card, int place, int gpuInstance, int computeInstance) {
    int handle = handle(card) + 1 + place;
    String id = "MIG-" + handle + "-2f6c-5d1e";
    state.put(handle + ".uuid", id);
    state.put(handle + ".name", "NVIDIA H100 80GB HBM3 MIG 1g.10gb");
    state.put(handle + ".memory", memory(10_240, 0, 13));
    state.put(handle + ".gi", Integer.toString(gpuInstance));
    state.put(handle + ".ci", Integer.toString(computeInstance));
    set(card, "mig." + place, handle).set(card, "mig", 1);
    return id;
  }

  void xid(int card, int xid) {
    xid(card, -1, xid);
  }

  void xid(int card, int gpuInstance, int xid) {
    try {
      String line = handle(card) + " " + gpuInstance + " " + xid + "\n";
      Files.writeString(folder.resolve("stand-in.xids"), line, CREATE, APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  List<String> calls() throws IOException {
    return Files.readAllLines(folder.resolve("stand-in.calls"));
  }

  private StandIn save() {
    write("state", state.entrySet().stream().map(entry -> entry + "\n").collect(joining()));
    return this;
  }

  private Path write(String suffix, String text) {
    try {
      Path draft = Files.writeString(folder.resolve("stand-in.draft"), text);
      return Files.move(draft, folder.resolve("stand-in." + suffix), ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
