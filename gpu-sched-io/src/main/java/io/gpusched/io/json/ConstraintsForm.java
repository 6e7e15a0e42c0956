package io.gpusched.io.json;

import static io.gpusched.io.json.Fields.boxed;
import static io.gpusched.io.json.Fields.ifGiven;
import static io.gpusched.io.json.Fields.unless;
import static java.util.Objects.requireNonNullElse;

import io.gpusched.workload.Constraints;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The JSON form of {@link Constraints}. */
record ConstraintsForm(
    List<String> gpuModels,
    boolean mixedModels,
    boolean sameNuma,
    Map<String, String> nodeLabels,
    @Nullable String group,
    @Nullable Integer maxPerNode,
    @Nullable String sameLabel,
    @Nullable String preferLabel,
    @Nullable Duration preferenceWait,
    @Nullable String nodeFilter,
    boolean multiProcess) {
  static ConstraintsForm of(Constraints all, NamedCode code) {
    return new ConstraintsForm(
        List.copyOf(all.gpuModels()),
        all.allowsMixedModels(),
        all.requiresSameNuma(),
        all.nodeLabels(),
        all.group().orElse(null),
        boxed(all.maxPerNode()),
        all.sameLabel().orElse(null),
        all.preferLabel().orElse(null),
        unless(all.preferenceWait(), Duration.ZERO),
        code.nameOf(all.nodeFilter(), "nodeFilter"),
        all.isMultiProcess());
  }

  Constraints value(NamedCode code) {
    if (preferenceWait != null && preferLabel == null) {
      throw new IllegalArgumentException("preferenceWait needs preferLabel");
    }
    Constraints.Builder all =
        Constraints.builder()
            .gpuModels(gpuModels)
            .mixedModels(mixedModels)
            .sameNuma(sameNuma)
            .multiProcess(multiProcess);
    nodeLabels.forEach(all::nodeLabel);
    ifGiven(group, all::group);
    ifGiven(maxPerNode, all::maxPerNode);
    ifGiven(sameLabel, all::sameLabel);
    ifGiven(
        preferLabel,
        label -> all.preferLabel(label, requireNonNullElse(preferenceWait, Duration.ZERO)));
    ifGiven(nodeFilter, name -> all.nodeFilter(code.filter(name)));
    return all.build();
  }
}
