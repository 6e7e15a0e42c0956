package io.gpusched.cli.report;

import io.gpusched.io.text.Durations;
import io.gpusched.simulator.ReplayResult;
import io.gpusched.simulator.ReplayStats;
import io.gpusched.simulator.WaitComparison;
import io.gpusched.simulator.Waits;
import io.gpusched.simulator.outcome.Outcome;
import io.gpusched.simulator.outcome.Run;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.PrettyPrinter;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.util.DefaultPrettyPrinter;
import tools.jackson.core.util.Separators;

/** The outcome of a replay as one JSON object. Scripts rely on its names. */
public final class JsonSummary {
  private final JsonGenerator json;

  private JsonSummary(JsonGenerator json) {
    this.json = json;
  }

  /** Prints the object, and a line end. */
  public static void print(Outcome outcome, PrintWriter out) {
    // The streaming writer starts in a fraction of the time that a mapper takes.
    JsonFactory factory =
        JsonFactory.builder()
            .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
            .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
            .build();
    ObjectWriteContext indented =
        new ObjectWriteContext.Base() {
          @Override
          public PrettyPrinter getPrettyPrinter() {
            return new DefaultPrettyPrinter(
                Separators.createDefaultInstance()
                    .withObjectNameValueSpacing(Separators.Spacing.AFTER));
          }
        };
    try (JsonGenerator json = factory.createGenerator(indented, out)) {
      new JsonSummary(json).write(outcome);
    }
    out.println();
  }

  private void write(Outcome outcome) {
    json.writeStartObject();
    json.writeStringProperty("mode", outcome.mode().toString());
    json.writeNumberProperty("nodes", outcome.trace().nodes().size());
    json.writeNumberProperty("gpus", outcome.trace().gpus());
    json.writeObjectPropertyStart("skippedRows");
    outcome.skippedRows().forEach(json::writeNumberProperty);
    json.writeEndObject();
    write(outcome.chosen(), outcome);
    json.writeArrayPropertyStart("otherPolicies");
    for (Run run : outcome.runs().subList(1, outcome.runs().size())) {
      json.writeStartObject();
      write(run, outcome);
      json.writeEndObject();
    }
    json.writeEndArray();
    json.writeArrayPropertyStart("baselines");
    outcome
        .baselines()
        .forEach(
            (baseline, result) -> {
              json.writeStartObject();
              json.writeStringProperty("policy", baseline.toString());
              write(result, outcome);
              json.writeEndObject();
            });
    json.writeEndArray();
    json.writeEndObject();
  }

  private void write(Run run, Outcome outcome) {
    json.writeStringProperty("policy", run.policy());
    json.writeStringProperty("devicePolicy", outcome.devicePolicy().orElse(run.policy()));
    write("peakGpuAllocationPercent", run.timeline().peakPercent());
    write(run.result(), outcome);
  }

  private void write(ReplayResult result, Outcome outcome) {
    Optional<WaitComparison> recorded = outcome.besideRecorded(result);
    write(result.total());
    recorded.ifPresent(
        both -> {
          write(both.total());
          write("refusedGpuTimePercent", both.missingPercent());
        });
    write("gpuAllocationPercent", result.gpuAllocationPercent());
    write("endTime", result.endTime());
    write("schedulingSeconds", result.schedulingTime());
    write("sizes", result.bySize(), recorded.map(WaitComparison::bySize));
    write("models", result.byModel(), recorded.map(WaitComparison::byModel));
    write("queues", result.byQueue(), recorded.map(WaitComparison::byQueue));
    write("users", result.byUser(), recorded.map(WaitComparison::byUser));
  }

  private void write(
      String name,
      Map<String, ReplayStats> groups,
      Optional<Map<String, WaitComparison.Group>> recorded) {
    json.writeObjectPropertyStart(name);
    groups.forEach(
        (key, stats) -> {
          json.writeObjectPropertyStart(key);
          write(stats);
          recorded.map(byKey -> byKey.get(key)).ifPresent(this::write);
          json.writeEndObject();
        });
    json.writeEndObject();
  }

  private void write(WaitComparison.Group both) {
    json.writeObjectPropertyStart("comparison");
    json.writeNumberProperty("workloads", both.jobs());
    json.writeNumberProperty("waitLess", both.shorter());
    json.writeNumberProperty("waitMore", both.longer());
    write("recorded", both.before());
    write("replayed", both.after());
    json.writeEndObject();
  }

  private void write(String name, Waits waits) {
    json.writeObjectPropertyStart(name);
    write(waits);
    json.writeEndObject();
  }

  private void write(Waits waits) {
    write("meanWaitSeconds", waits.mean());
    write("medianWaitSeconds", waits.percentile(50));
    write("p95WaitSeconds", waits.percentile(95));
    write("p99WaitSeconds", waits.percentile(99));
    write("maxWaitSeconds", waits.percentile(100));
  }

  private void write(ReplayStats stats) {
    json.writeNumberProperty("workloads", stats.jobs());
    json.writeNumberProperty("allocated", stats.allocated());
    json.writeNumberProperty("refused", stats.refused());
    json.writeNumberProperty("starts", stats.starts());
    json.writeNumberProperty("backfills", stats.backfills());
    json.writeNumberProperty("provisionalStarts", stats.provisionalStarts());
    json.writeNumberProperty("preemptions", stats.preemptions());
    write("usefulGpuHours", stats.usefulGpuHours());
    write("lostGpuHours", stats.lostGpuHours());
    write(stats.waits());
  }

  private void write(String name, Duration time) {
    write(name, Durations.toSeconds(time));
  }

  private void write(String name, double number) {
    write(name, BigDecimal.valueOf(number));
  }

  private void write(String name, BigDecimal number) {
    json.writeNumberProperty(name, number.setScale(6, RoundingMode.HALF_EVEN).stripTrailingZeros());
  }
}
