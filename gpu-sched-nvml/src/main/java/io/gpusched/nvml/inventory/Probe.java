package io.gpusched.nvml.inventory;

import io.gpusched.nvml.binding.NvmlFailure;
import java.util.Optional;

/** Puts questions to one card. A refusal means unknown, and the first sign of a fault is kept. */
final class Probe {
  /** One call into NVML. */
  interface Question<T> {
    T ask() throws NvmlFailure;
  }

  private Optional<String> fault = Optional.empty();

  /** Asks for something that scheduling can do without. */
  <T> Optional<T> optional(Question<T> question) {
    return ask(question, false);
  }

  /** Asks for something that a working card either tells or says that it does not support. */
  <T> Optional<T> vital(Question<T> question) {
    return ask(question, true);
  }

  private <T> Optional<T> ask(Question<T> question, boolean vital) {
    try {
      return Optional.of(question.ask());
    } catch (NvmlFailure e) {
      if (fault.isEmpty() && (e.isDeviceFault() || (vital && e.isUnexplained()))) {
        fault = Optional.ofNullable(e.getMessage());
      }
      return Optional.empty();
    }
  }

  Optional<String> fault() {
    return fault;
  }
}
