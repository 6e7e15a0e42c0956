package io.gpusched.core.gate;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.gpusched.gate.GateClient;
import io.gpusched.gate.GateException;
import io.gpusched.gate.GpuGate;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.zip.GZIPInputStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GateFileTest extends SharedGateScene {
  private static final String UUID = "0a1b2c3d-0000-1111-2222-333344445555";

  @Test
  void theFormatIsAsDocumented() throws Exception {
    GateClient client =
        gate(GpuGates.builder().permitLimit(3).memoryBytes(99)).client("name").priority(-7).open();
    client.acquire();
    assertThat(client.tryLeaseMemory(5)).isPresent();

    ByteBuffer file = ByteBuffer.wrap(Files.readAllBytes(table())).order(ByteOrder.LITTLE_ENDIAN);

    int slot = 12_288;
    long token = file.getLong(slot) >>> 24;
    assertThat(file.capacity()).isEqualTo(143_360);
    assertThat(new String(file.array(), 0, 17, US_ASCII)).isEqualTo("GPUSGATE\1\0\0\0\0\0\0\0" + 0);
    assertThat(file.getLong(slot)).isEqualTo(token << 24 | 3 << 22 | 1);
    assertThat(List.of(file.getLong(320), file.getLong(328))).containsExactly(3L, 99L);
    assertThat(file.getLong(4096)).isEqualTo(token << 24);
    assertThat(List.of(6, 18, 19, 23, 24).stream().map(word -> file.getLong(slot + word * 8)))
        .containsExactly(5L, -7L, 10_000_000L, 3L, 99L);
    assertThat(new String(file.array(), slot + 32 * 8, 5, US_ASCII)).isEqualTo("name\0");
  }

  /** Release 0.1.0 wrote it, in a process that died with a permit and a lease. Never rewrite it. */
  @Test
  void aStoredFileOfVersion1KeepsItsSettingsAndLosesItsDeadClients() throws Exception {
    try (InputStream stored =
        new GZIPInputStream(getClass().getResourceAsStream("/format-1/0.gate.gz"))) {
      Files.copy(stored, table());
    }

    GpuGate gate = gate();

    assertThat(gate.status().permitLimit()).hasValue(2);
    assertThat(gate.status().memoryBytes()).hasValue(16L << 30);
    assertThat(gate.status().clients()).isEmpty();
    GateClient client = gate.client("new").open();
    assertThat(client.tryLeaseMemory(16L << 30)).isPresent();
    assertThat(client.tryAcquire()).isPresent();
    assertThat(client.tryAcquire()).isPresent();
    assertThat(client.tryAcquire()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 7, 16, 255, 143_359})
  void aShortFileIsRefused(int length) throws Exception {
    assertRefusedAndLeftAlone(bytes -> Arrays.copyOf(bytes, length), "too short");
  }

  @ParameterizedTest
  @CsvSource({"0, magic number", "8, newer format version 3", "16, checksum", "200, checksum"})
  void aChangedHeaderIsRefused(int offset, String cause) throws Exception {
    assertRefusedAndLeftAlone(
        bytes -> {
          bytes[offset] ^= 2;
          return bytes;
        },
        cause);
  }

  @Test
  void aLongerFileOfThisVersionIsShared() throws Exception {
    rewrite(bytes -> Arrays.copyOf(bytes, bytes.length + 4096));

    assertThat(gate().client("any").open().tryAcquire()).isPresent();
  }

  /** As after a reboot, when the clock has restarted and every lock is gone, only worse. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void noiseAfterTheHeaderIsTakenForDeadClients(int seed) throws Exception {
    rewrite(
        bytes -> {
          byte[] noise = new byte[bytes.length];
          new Random(seed).nextBytes(noise);
          System.arraycopy(bytes, 0, noise, 0, 256);
          return noise;
        });

    GpuGate gate = gate(GpuGates.builder().permitLimit(1).memoryBytes(10));
    GateClient client = gate.client("lowest").priority(Integer.MIN_VALUE).open();

    assertThat(client.tryAcquire()).isPresent();
    assertThat(client.tryLeaseMemory(10)).isPresent();
    assertThat(gate.status().clients()).hasSize(1);
  }

  @Test
  void aFullTableRefusesUntilAClientLeaves() {
    GpuGate gate = gate();
    GateClient first = gate.client("first").open();
    for (int more = 1; more < 256; more++) {
      gate.client("more").open();
    }

    assertRefused(() -> gate.client("extra").open(), "is full: it has 256 clients");
    assertThat(directory.toFile().list()).hasSize(1 + 256);
    first.close();
    assertThat(gate.client("extra").open().tryAcquire()).isPresent();
  }

  @Test
  void aReadOnlyDirectoryIsRefusedWithOrWithoutATable() throws Exception {
    Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("r-x------"));
    List<String> withoutRootsPowers =
        Files.isWritable(directory)
            ? List.of("setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override")
            : List.of();
    try (ChildJvm user = new ChildJvm(withoutRootsPowers, Puppet.class, directory.toString())) {
      assertThat(user.ask("open any 0")).contains(table().toString(), "permission denied");

      Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx------"));
      gate();
      Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("r-x------"));

      assertThat(user.ask("open any 0")).contains("lock file", "permission denied");
    } finally {
      Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx------"));
    }
  }

  @Test
  void noSymbolicLinkIsFollowed() throws Exception {
    Path target = Files.createDirectory(directory.resolve("target"));
    Path link = Files.createSymbolicLink(directory.resolve("link"), target);
    Files.createSymbolicLink(table(), target.resolve("file"));

    assertRefused(() -> GpuGates.shared(link, "0"), "symbolic link");
    assertRefused(() -> GpuGates.shared(link.resolve("."), "0"), "symbolic link");
    assertRefused(this::gate, "symbolic link");
    assertThat(target).isEmptyDirectory();
  }

  @ParameterizedTest
  @CsvSource({"rwx------, rw-------", "rwxrwxr-x, rw-rw----", "rwxrwxrwx, rw-rw-rw-"})
  void filesAreForThoseWhoMayWriteToTheDirectory(String ofDirectory, String ofFiles)
      throws Exception {
    Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString(ofDirectory));

    gate().client("any").open();

    try (DirectoryStream<Path> files = Files.newDirectoryStream(directory)) {
      assertThat(files)
          .extracting(file -> PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
          .containsExactly(ofFiles, ofFiles);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "GPU-" + UUID + ", " + UUID,
    "GPU-" + UUID + ", ' gpu-0A1B2C3D-0000-1111-2222-333344445555 '",
    "MIG-GPU-" + UUID + "/1/0, mig-gpu-" + UUID + "/1/0",
    "7, 007",
    "Card.A, card.a"
  })
  void spellingsOfOneIdShareOneGate(String canonical, String other) {
    GpuGates.shared(directory, canonical).close();

    assertThat(GpuGates.shared(directory, other).gpuId()).isEqualTo(canonical);
    assertThat(GpuGates.list(directory))
        .singleElement()
        .asString()
        .isEqualToIgnoringCase(canonical);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "..", "../up", "/abs", "a/b", "a\\b", "a\0b", "a@b", ".hidden", "-1"})
  void anIdCannotNameAPath(String id) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> GpuGates.shared(directory.resolve("gates"), id))
        .withMessageContaining("GPU id");
    assertThat(directory).isEmptyDirectory();
  }

  private Path table() {
    return directory.resolve("0.gate");
  }

  private byte[] rewrite(UnaryOperator<byte[]> change) throws IOException {
    GpuGates.shared(directory, "0").close();
    byte[] changed = change.apply(Files.readAllBytes(table()));
    Files.write(table(), changed);
    return changed;
  }

  private void assertRefusedAndLeftAlone(UnaryOperator<byte[]> change, String cause)
      throws IOException {
    byte[] changed = rewrite(change);
    assertRefused(this::gate, cause);
    assertThat(table()).hasBinaryContent(changed);
  }

  private static void assertRefused(ThrowingCallable call, String cause) {
    assertThatExceptionOfType(GateException.class).isThrownBy(call).withMessageContaining(cause);
  }

  @Test
  void manyWhoCreateTheFileAtOnceAllGetIt() {
    for (int round = 0; round < 50; round++) {
      String id = "round" + round;
      List<CompletableFuture<Void>> openers = new ArrayList<>();
      for (int i = 0; i < 6; i++) {
        openers.add(
            CompletableFuture.runAsync(
                () -> GpuGates.shared(directory, id).close(), task -> new Thread(task).start()));
      }
      assertThat(openers)
          .allSatisfy(opener -> assertThat(opener).succeedsWithin(Duration.ofSeconds(30)));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"release", "try", "leave"})
  void aCallOnAFileThatWasJustCutShortDoesNotCrashTheProcess(String call) throws Exception {
    ChildJvm holder = process("limit 2", "open holder 0", "acquire");

    Files.write(directory.resolve("0.gate"), new byte[0]);

    assertThat(holder.ask(call)).matches("ok|.*(InternalError|GateException).*");
  }
}
