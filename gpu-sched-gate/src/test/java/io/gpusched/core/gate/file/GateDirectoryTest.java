package io.gpusched.core.gate.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.gpusched.gate.GateException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GateDirectoryTest {
  @TempDir Path parent;

  @Test
  void theDefaultDirectoryIsPrivateAndIsRefusedOnceItIsNot() throws Exception {
    Path directory = GateDirectory.privateTo(parent);
    assertThat(Files.getPosixFilePermissions(directory))
        .isEqualTo(PosixFilePermissions.fromString("rwx------"));
    assertThat(GateDirectory.privateTo(parent)).isEqualTo(directory);
    assertThat(parent.toFile().list()).hasSize(1);

    Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));

    assertThatExceptionOfType(GateException.class)
        .isThrownBy(() -> GateDirectory.privateTo(parent))
        .withMessageContaining("mode 700");
  }
}
