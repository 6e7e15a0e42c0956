package io.gpusched.io.csv;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import io.gpusched.io.InputFiles;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Arrays;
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
    bytes[bytes.length - 2] = (byte) 0xe9;
    assertRefused(() -> NodeFile.read(save(bytes), warnings::add))
        .hasMessageContaining("marked as UTF-8, but not valid");
  }

  @Test
  void eachLimitIsNamedWhenItIsPassed() throws IOException {
    assertRefused(() -> nodes("name\n" + "a".repeat(70_000)))
        .hasMessageContaining("65,536 characters");
    assertRefused(() -> nodes("name\n\"" + "a\n".repeat(70_000)))
        .hasMessageContaining("line 2, column 1: the row is longer");
    assertRefused(() -> nodes("name" + "\nx".repeat(200_000)))
        .hasMessageContaining("200,000 lines");
    Path huge = save(CLEAN);
    try (RandomAccessFile sparse = new RandomAccessFile(huge.toFile(), "rw")) {
      sparse.setLength((256 << 20) + 1L);
    }
    assertRefused(() -> NodeFile.read(huge, warnings::add)).hasMessageContaining("256 MiB");
  }

  @ParameterizedTest
  @ValueSource(strings = {"größe", "×2", "São Paulo", "“a–b”", "é"})
  void aShortFileIsNeverTakenForAnotherCodePage(String name) {
    for (String charset : List.of("UTF-8", "UTF-16LE", "UTF-16BE", "windows-1252")) {
      Path file = save(("name\n" + name).getBytes(Charset.forName(charset)));

      assertThat(NodeFile.read(file, warnings::add)).map(Node::name).containsExactly(name);
    }
    assertThat(warnings).singleElement().asString().contains("line 2", "read as Windows-1252");
  }

  @Test
  void halfACharacterOfUtf16IsRefusedWithItsPlace() {
    byte[] whole = "\ufeffname\nabc".getBytes(UTF_16LE);

    assertRefused(() -> NodeFile.read(save(Arrays.copyOf(whole, whole.length - 1)), warnings::add))
        .hasMessageContaining("line 2, column 3: not valid text in UTF-16LE");
  }

  @ParameterizedTest
  @ValueSource(strings = {"#b,2", "# b,2", "  #b,2", "##b,lots,more", "// b,2", "#,"})
  void aRowThatIsCommentedOutIsLeftOut(String row) {
    String text = "Title\r\nname,gpus\r\na,1\r\n" + row + "\r\nc,3";

    assertThat(nodes(text)).map(Node::name).containsExactly("a", "c");
    assertThat(jobs(text)).map(job -> job.workload().id()).containsExactly("a", "c");
    assertThat(warnings).hasSize(2).allMatch(warning -> warning.matches(".*line 4.*a comment.*"));
  }

  @Test
  void aNameThatStartsWithAHashIsReadIfItIsInQuotes() {
    assertThat(nodes("Title\r\nname,gpus\r\na,1\r\n\"#2\",1"))
        .map(Node::name)
        .containsExactly("a", "#2");
    assertThat(warnings).singleElement().asString().contains("line 4", "is in quotes");
  }

  @Test
  void aSpreadsheetsErrorIsNoComment() {
    assertRefused(() -> nodes("cpu,name\n1,a\n#REF!,b")).hasMessageContaining("'#REF!' is not");
  }

  @Test
  void underAHeaderThatStartsWithAHashRowsAreNumberedAndNotCommentedOut() {
    assertThat(nodes("#,name\n#1,a\n#2,b")).map(Node::name).containsExactly("a", "b");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Sum",
        "TOTAL:",
        "Totals :",
        "Grand Total",
        "sub-total",
        "Total (2 nodes)",
        "**Total**",
        "Summe",
        "Gesamt",
        "Totale",
        "Итого",
        "合计",
        "Σ"
      })
  void aLastRowThatIsNamedAsATotalIsRefused(String name) {
    String text = "name,gpus\na,1\nb,2\n" + name + ",3\n,\n# checked\n";

    assertRefused(() -> nodes(text)).hasMessageContainingAll("line 4", "looks like a sum");
    assertRefused(() -> jobs(text)).hasMessageContainingAll("line 4", "looks like a sum");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a,1 / Subtotal,1 / b,2", "a,1 / Total GPUs,1", "a,1 / Rack A total,1"})
  void anyOtherRowThatMayBeATotalGetsAWarning(String rows) {
    nodes(lines("name,gpus / " + rows));

    assertThat(warnings).singleElement().asString().contains("line 3", "If it is a sum");
  }

  @ParameterizedTest
  @ValueSource(strings = {"sum", "a / sum-2", "a / checksum", "a / total_loss", "a / summit"})
  void aNameThatOnlyResemblesATotalIsRead(String rows) {
    assertThat(nodes(lines("name / " + rows))).hasSize(lines(rows).split("\n", -1).length);
    assertThat(warnings).isEmpty();
  }
}
