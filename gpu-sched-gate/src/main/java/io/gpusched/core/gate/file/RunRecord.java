package io.gpusched.core.gate.file;

import io.gpusched.core.gate.process.Mark;
import io.gpusched.core.gate.process.ProcessTree;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An empty file that says that a command may be paused, and which process is to resume it. If that
 * guardian is killed, whoever next opens a gate in the directory resumes the command.
 */
public record RunRecord(Mark command, long guardian) {
  private static final Pattern NAME = Pattern.compile("(\\d{1,18})-(\\d{16,18})-(\\d{1,9})\\.run");

  /** Makes the file, unless it is there. */
  public void write(Path directory) {
    try {
      GateDirectory.open(directory).createFile(name()).close();
    } catch (FileAlreadyExistsException written) {
      // It is only written again in case it has been deleted.
    } catch (IOException e) {
      throw GateDirectory.failure("create " + directory.resolve(name()), e);
    }
  }

  public void delete(Path directory) {
    GateDirectory.at(directory).discard(name());
  }

  /** Resumes the commands that have no guardian, as far as this process may signal them. */
  static void resumeAbandoned(GateDirectory directory) {
    for (String name : directory.names()) {
      Matcher parts = NAME.matcher(name);
      try {
        // PIDs mean nothing outside their container.
        if (parts.matches() && Long.parseLong(parts.group(1)) == ThisProcess.PID_NAMESPACE) {
          Mark command = new Mark(Long.parseLong(parts.group(2)));
          if (!command.ofGuardians().isOn(Long.parseLong(parts.group(3)))
              && resume(new ProcessTree(command).discover())) {
            directory.discard(name);
          }
        }
      } catch (IOException | IllegalArgumentException e) {
        System.getLogger(RunRecord.class.getName()).log(Level.WARNING, "Cannot act on " + name, e);
      }
    }
  }

  private static boolean resume(List<Long> pids) throws IOException {
    if (pids.isEmpty()) {
      return true;
    }
    List<String> kill = new ArrayList<>(List.of("/bin/sh", "-c", "kill -s CONT \"$@\"", "kill"));
    pids.forEach(pid -> kill.add(pid.toString()));
    Process shell = new ProcessBuilder(kill).redirectError(ProcessBuilder.Redirect.DISCARD).start();
    return shell.onExit().join().exitValue() == 0;
  }

  private String name() {
    return ThisProcess.PID_NAMESPACE + "-" + command.value() + "-" + guardian + ".run";
  }
}
