package io.gpusched.cli.gate;

import io.gpusched.core.gate.GpuGates;
import io.gpusched.gate.GateException;
import io.gpusched.gate.GateStatus;
import io.gpusched.gate.GpuGate;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The {@code gate} command. */
@Command(name = "gate", description = "Shows who holds each GPU's gate, and who waits for whom.")
public final class GateCommand implements Callable<Integer> {
  @Spec private CommandSpec spec = CommandSpec.create();

  @Mixin private DirectoryOption directory = new DirectoryOption();

  @Option(names = "--json", description = "Print one JSON object.")
  private boolean json;

  @Override
  public Integer call() {
    Path path = directory.path();
    List<GateStatus> gates = new ArrayList<>();
    List<String> errors = new ArrayList<>();
    for (String id : GpuGates.list(path)) {
      try (GpuGate gate = GpuGates.shared(path, id)) {
        // A GPU's index and its UUID may lead to one gate.
        if (gates.stream().noneMatch(shown -> shown.gpuId().equals(gate.gpuId()))) {
          gates.add(gate.status());
        }
      } catch (GateException unreadable) {
        errors.add(String.valueOf(unreadable.getMessage()));
      }
    }
    PrintWriter out = spec.commandLine().getOut();
    out.print(json ? StatusJson.render(path, gates, errors) : StatusText.render(path, gates));
    out.flush();
    errors.forEach(error -> spec.commandLine().getErr().println("gpu-sched: " + error));
    return errors.isEmpty() ? 0 : 1;
  }
}
