package io.gpusched.project;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;

class PackageRulesTest {
  private static final JavaClasses ALL =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.gpusched");
  private static final List<String> API_AND_CORE = Repository.exports("api", "gate", "core");
  private static final List<String> LAYERS =
      Stream.of(
              "tree",
              "ledger",
              "ranking",
              "fragmentation",
              "placement",
              "preemption",
              "reservation",
              "planning",
              "pending",
              "scheduler")
          .map(name -> "io.gpusched.core." + name)
          .toList();

  private static String[] array(List<String> packages) {
    return packages.toArray(new String[0]);
  }

  @Test
  void packagesDependOneWay() {
    slices().matching("io.gpusched.(**)").should().beFreeOfCycles().check(ALL);
  }

  @Test
  void eachLayerOfCoreUsesOnlyThoseBeforeIt() {
    for (int layer = 1; layer < LAYERS.size(); layer++) {
      noClasses()
          .that()
          .resideInAnyPackage(array(LAYERS.subList(0, layer)))
          .should()
          .dependOnClassesThat()
          .resideInAPackage(LAYERS.get(layer))
          .check(ALL);
    }
  }

  @Test
  void everythingElseUsesTheSchedulerThroughItsPublicApi() {
    List<String> inside = new ArrayList<>(LAYERS);
    inside.add("io.gpusched.core");
    inside.add("io.gpusched.core.baseline");
    noClasses()
        .that()
        .resideOutsideOfPackages(array(inside))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(array(LAYERS))
        .check(ALL);
  }

  @Test
  void theCommandAndTheSimulatorDoWithoutTheTestkit() {
    noClasses()
        .that()
        .resideInAnyPackage("io.gpusched.cli..", "io.gpusched.simulator..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.gpusched.testkit..")
        .check(ALL);
  }

  @Test
  void onlyTheFormatsModuleParsesTablesOrYaml() {
    noClasses()
        .that()
        .resideOutsideOfPackage("io.gpusched.io..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "org.apache.commons.csv..", "org.snakeyaml..", "tools.jackson.dataformat..")
        .check(ALL);
  }

  @Test
  void theSchedulerHasNoThreadsInputOutputWallClockOrRandomness() {
    noClasses()
        .that()
        .resideInAnyPackage(array(LAYERS))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "java.io..",
            "java.nio..",
            "java.net..",
            "java.util.concurrent",
            "java.util.concurrent.locks",
            "java.util.random..")
        .orShould()
        .dependOnClassesThat()
        .belongToAnyOf(Thread.class, Random.class, Clock.class)
        .orShould()
        .callMethod(Instant.class, "now")
        .orShould()
        .callMethod(Math.class, "random")
        .orShould()
        .callMethod(System.class, "nanoTime")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .check(ALL);
  }

  /** The stand-alone planner, which no scheduler uses, hands its ledger from thread to thread. */
  @Test
  void onlyTheStandAlonePlannerHasAnAtomic() {
    noClasses()
        .that()
        .resideInAnyPackage(array(LAYERS))
        .and()
        .doNotHaveSimpleName("SnapshotPlanner")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("java.util.concurrent.atomic")
        .check(ALL);
  }

  @Test
  void exportedSignaturesOfApiAndCoreNameOnlyExportedAndPlatformTypes() {
    assertThat(
            ALL.stream()
                .filter(
                    type ->
                        API_AND_CORE.contains(type.getPackageName())
                            && type.getModifiers().contains(JavaModifier.PUBLIC))
                .flatMap(type -> type.getMembers().stream())
                .filter(member -> member.getModifiers().contains(JavaModifier.PUBLIC))
                .flatMap(member -> member.getAllInvolvedRawTypes().stream())
                .map(JavaClass::getBaseComponentType)
                .map(JavaClass::getPackageName)
                .distinct())
        .isNotEmpty()
        .allMatch(name -> name.startsWith("java.") || API_AND_CORE.contains(name));
  }

  @Test
  void noExportedTypeIsARecordWhoseConstructorCouldNotGrow() {
    noClasses()
        .that()
        .resideInAnyPackage(
            array(
                Repository.exports(
                    "api",
                    "gate",
                    "core",
                    "io",
                    "simulator",
                    "testkit",
                    "nvml",
                    "micrometer",
                    "kubernetes")))
        .and()
        .arePublic()
        .should()
        .beRecords()
        .check(ALL);
  }

  @Test
  void namesSayWhatAThingIsFor() {
    classes()
        .should()
        .haveNameNotMatching(".*(Impl|Manager|Utils?)")
        .andShould()
        .resideOutsideOfPackages("..util..", "..impl..", "..manager..")
        .check(ALL);
  }

  @Test
  void everyPackageIsNullMarkedAndLiesInOneModule() {
    Map<String, List<JavaClass>> byPackage =
        ALL.stream().collect(Collectors.groupingBy(JavaClass::getPackageName));
    byPackage.forEach(
        (name, types) -> {
          assertThat(ALL.getPackage(name).isAnnotatedWith(NullMarked.class)).as(name).isTrue();
          assertThat(
                  types.stream()
                      .map(
                          type ->
                              type.getSource()
                                  .orElseThrow()
                                  .getUri()
                                  .toString()
                                  .replaceFirst("/io/gpusched/.*", ""))
                      .distinct())
              .as(name)
              .hasSize(1);
        });
  }
}
