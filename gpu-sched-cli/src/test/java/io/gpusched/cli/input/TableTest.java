package io.gpusched.cli.input;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TableTest extends InputFiles {
  private static final String CLEAN = "name,cpu,gpus,gpu_model,gpu_memory\nnœud,1.5,2,T4,80Gi\n";
  private static final List<Node> EXPECTED =
      List.of(Node.builder("nœud").cpu("1500m").gpus(2, "T4", "80Gi").build());

  @ParameterizedTest
  @CsvSource({
    "UTF-8,true",
    "UTF-16LE,true",
    "UTF-16BE,true",
    "UTF-16LE,false",
    "UTF-16BE,false",
    "windows-1252,false"
  })
  void everyUsualEncodingGivesTheSameNodes(Charset charset, boolean marked) {
    Path file = save(((marked ? "\ufeff" : "") + CLEAN).getBytes(charset));

    assertThat(NodeFile.read(file, warnings::add)).isEqualTo(EXPECTED);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "name,cpu,gpus,gpu_model,gpu_memory\r\nnœud,1.5,2,T4,80GiB\r\n\r\n",
        "name,cpu,gpus,gpu_model,gpu_memory\rnœud,1.5,2,T4,80 GB",
        "name;cpu;gpus;gpu_model;gpu_memory\nnœud;1,5;2;T4;80Gi\n;;;;\n",
        "sep=;\nname;cpu;gpus;gpu_model;gpu_memory;\nnœud;1,5;2,0;T4;80Gi;\n",
        "name\tcpu\tgpus\tgpu_slots\tgpu_model\tgpu_memory\nnœud\t1,5\t2\t\tT4\t80Gi\n",
        "GPU Memory, GPU-Model ,GPUs,CPU,Name\n80Gi, \"T4\" ,2,\"1,5\",\u00a0nœud\n",
        "Our \"new cluster\nName,Lab 4\n\nname,cpu,gpus,gpuModel,gpuMemory\n\n# racked\nnœud,1.5,2,T4,80Gi\n```",
        "name,cpu (cores),gpus,gpu_model,GPU memory (MiB)\nnœud,15e-1,２,T4,81 920\n",
      })
  void everyUsualLayoutGivesTheSameNodes(String text) {
    assertThat(nodes(text)).isEqualTo(EXPECTED);
    assertThat(warnings).isEmpty();
  }

  @Test
  void anUnknownColumnIsNamedWithTheNearestKnownOne() {
    nodes("name,mem,lables\na,1Gi,T4");

    assertThat(warnings)
        .satisfiesExactly(
            first -> assertThat(first).contains("line 1, column 2", "'mem'", "'memory'"),
            second -> assertThat(second).contains("column 3", "'lables'", "'labels'"));
  }

  @Test
  void whatIsIgnoredOrDoubtfulGetsOneWarningForTheWholeFile() {
    nodes("name,memory,,cpu\na,512,x,1\nb,512,x,1\nc\nd");

    assertThat(warnings)
        .satisfiesExactly(
            first -> assertThat(first).contains("line 2, column 3", "no header"),
            second -> assertThat(second).contains("'512' has no unit"),
            third -> assertThat(third).contains("line 4", "ends early"));
  }

  @Test
  void otherNumbersShowThatACommaBeforeThreeDigitsMarksDecimals() {
    assertThat(nodes("name;cpu\na;1,125\nb;0,5").get(0).resources().cpuMillis()).isEqualTo(1125);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          ``                                    | line 1, column 1: the file is empty
          name,cpu                              | line 1, column 1: there are no rows
          a,1 / b,2                             | line 1, column 1: found no header
          host,cpu / a,1                        | line 1, column 1: the header has no 'name' column
          name,cpu,CPU / a,1,2                  | line 1, column 3: 'CPU' and column 2 both give the cpu
          name,cpu / a,1,5                      | line 2, column 3: '5' lies past the header's 2 columns
          name,cpu / ,1                         | line 2, column 1 (name): the name is missing
          name,cpu / a,1 /  / a,2               | line 4, column 1 (name): 'a' is already the name on line 2
          Title / name,cpu / "a / b",1 / c,lots | line 5, column 2 (cpu): 'lots' is not a quantity
          name,cpu / a,1 / "b,2 / c,3           | line 3, column 1: in this row a quote is never closed
          name,cpu / a,1 / b,2 / Total,3        | line 4, column 1 (name): 'Total' looks like a sum
          name,gpus / a,1000 / b,1000 / Total,2000 | line 4, column 1 (name): 'Total' looks like a sum
          name,cpu / a,"1,250"                  | line 2, column 2 (cpu): '1,250' is ambiguous
          name;cpu / a;1.250                    | line 2, column 2 (cpu): '1.250' is ambiguous
          name;cpu / a;1,250 / b;0,5 / c;0.5    | line 2, column 2 (cpu): '1,250' is ambiguous
          """)
  void aFaultIsNamedWithItsLineAndColumn(String text, String message) {
    assertRefused(() -> nodes(lines(text))).hasMessageContaining(message);
  }

  @Test
  void whatIsNotTextIsRefused() {
    assertRefused(() -> nodes("PK\3\4")).hasMessageContaining("workbook");
    assertRefused(() -> nodes("name\na\0")).hasMessageContaining("line 2, column 2: a NUL");
    assertRefused(() -> NodeFile.read(folder, warnings::add)).hasMessageContaining("a folder");
    assertRefused(() -> NodeFile.read(folder.resolve("absent"), warnings::add))
        .hasMessageContaining("no such file");
  }

  @Test
  void aFileThatClaimsUtf8IsNeverReadAsSomethingElse() {
    byte[] bytes = "\ufeffname\nabc".getBytes(UTF_8);
    bytes[bytes.length - 1] = (byte) 0xe9;

    assertRefused(() -> NodeFile.read(save(bytes), warnings::add))
        .hasMessageContaining("line 2, column 3: not valid text in UTF-8");
  }

  @Test
  void eachLimitIsNamedWhenItIsPassed() throws IOException {
    assertRefused(() -> nodes("name\n" + "a".repeat(70_000)))
        .hasMessageContaining("65,536 characters");
    assertRefused(() -> nodes("name\n\"" + "a\n".repeat(70_000)))
        .hasMessageContaining("line 2, column 1: the row is longer");
    assertRefused(() -> nodes("name" + "\nx".repeat(NodeFile.MAX_LINES)))
        .hasMessageContaining("200,000 lines");
    Path huge = save(CLEAN);
    try (RandomAccessFile sparse = new RandomAccessFile(huge.toFile(), "rw")) {
      sparse.setLength((Table.MAX_MIB << 20) + 1L);
    }
    assertRefused(() -> NodeFile.read(huge, warnings::add)).hasMessageContaining("256 MiB");
  }
}
