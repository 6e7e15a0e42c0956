package io.gpusched.io.csv;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.io.InputFiles;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NodeFileTest extends InputFiles {
  @Test
  void everyColumnIsReadAndEveryEmptyCellHasItsDefault() {
    Gpu t4 =
        Gpu.builder("0", 0)
            .model("T4")
            .memory("16Gi")
            .slots(4)
            .computeMode(ComputeMode.EXCLUSIVE_PROCESS)
            .build();

    assertThat(
            nodes(
                """
                name,cpu,memory,gpus,gpu_model,gpu_memory,gpu_slots,gpu_mode,labels
                full,500m,512Gi,2,T4,16Gi,4,exclusive-process,rack=a|zone=1
                plain,,,3,,,,,
                empty,,,,,,,,
                """))
        .containsExactly(
            Node.builder("full")
                .cpu("0.5")
                .memory("512Gi")
                .gpus(2, t4)
                .label("rack", "a")
                .label("zone", "1")
                .build(),
            Node.builder("plain").gpus(3).build(),
            Node.builder("empty").build());
  }

  @Test
  void openbColumnsCarryTheirUnits() {
    assertThat(nodes("sn,cpu_milli,memory_mib,gpu,model\nn,12500,2048,2,G2"))
        .containsExactly(
            Node.builder("n")
                .cpu("12.5")
                .memory("2Gi")
                .gpus(2, Gpu.builder("0", 0).model("G2").build())
                .build());
    assertThat(warnings).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "80Gi,85899345920",
    "80GiB,85899345920",
    "80 GB,85899345920",
    "80gb,85899345920",
    "80G,80000000000",
    "0.5 TiB,549755813888",
    "2k,2000",
    "2K,2000",
    "1e3,1000",
    "8E+1 GB,85899345920",
    "7 bytes,7",
    "'1,234,567',1234567",
    "'1.234,5 k',1234500"
  })
  void memoryIsReadAsPeopleWriteIt(String text, long bytes) {
    assertThat(nodes("name\tmemory\nn\t" + text).get(0).resources().memoryBytes()).isEqualTo(bytes);
  }

  @ParameterizedTest
  @CsvSource({
    "cpu,-1,is negative",
    "cpu,1e999999999,too large",
    "memory,512m,is ambiguous",
    "memory,Gi,not a quantity",
    "memory,9999 EB,too large",
    "gpus,1.5,not a whole number",
    "gpus,1e999,not a whole number from 0 to 1024",
    "gpus,NaN,not a number",
    "gpu_memory,2Pi,GPU memory",
    "gpu_slots,0,not a whole number from 1",
    "gpu_mode,shared,exclusive-process",
    "labels,rack,not a list of labels",
    "labels,rack=a|rack=b,two values"
  })
  void aBadCellIsBlamed(String column, String text, String cause) {
    String file = column.equals("gpus") ? "name,gpus\nn,%2$s" : "name,%s,gpus\nn,%s,1";

    assertRefused(() -> nodes(file.formatted(column, text)))
        .hasMessageContainingAll("line 2, column 2 (" + column + ")", cause);
  }

  @Test
  void aTotalThatCannotBeCountedIsRefusedAtTheRowThatPassesIt() {
    assertRefused(() -> nodes("name,memory\na,4Ei\nb,4Ei"))
        .hasMessageContainingAll("line 3", "64 bits");
  }
}
