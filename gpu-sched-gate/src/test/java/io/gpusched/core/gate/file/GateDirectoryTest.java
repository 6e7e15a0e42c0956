package io.gpusched.core.gate.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GateDirectoryTest {
  @TempDir Path parent;

  @Test
  void aDirectoryForAllUsersHasItsModeWhateverTheUmask() throws Exception {
    Path directory = parent.resolve("gates");

    GateDirectory.create(directory, 01777);
    GateDirectory.create(directory, 0700);

    assertThat((Integer) Files.getAttribute(directory, "unix:mode") & 07777).isEqualTo(01777);
    assertThat(parent.toFile().list()).containsExactly("gates");
  }

  @Test
  void nothingIsWrittenThroughADirectoryThatWasSwappedForALink() throws Exception {
    Path elsewhere = Files.createDirectory(parent.resolve("elsewhere"));
    Files.createFile(elsewhere.resolve("kept"));
    Path path = parent.resolve("gates");
    GateDirectory directory = GateDirectory.open(path);
    Files.delete(path);
    Files.createSymbolicLink(path, elsewhere);

    assertThatThrownBy(() -> directory.createFile("new")).hasMessageContaining("is a link");
    directory.discard("kept");

    assertThat(elsewhere.toFile().list()).containsExactly("kept");
  }
}
