package io.gpusched.nvml.binding;

import static org.bytedeco.cuda.global.nvml.NVML_ERROR_GPU_IS_LOST;
import static org.bytedeco.cuda.global.nvml.NVML_ERROR_INSUFFICIENT_POWER;
import static org.bytedeco.cuda.global.nvml.NVML_ERROR_IRQ_ISSUE;
import static org.bytedeco.cuda.global.nvml.NVML_ERROR_NO_PERMISSION;
import static org.bytedeco.cuda.global.nvml.NVML_ERROR_OPERATING_SYSTEM;
import static org.bytedeco.cuda.global.nvml.NVML_ERROR_RESET_REQUIRED;
import static org.bytedeco.cuda.global.nvml.NVML_ERROR_UNKNOWN;

/** A call into NVML did not succeed. Many such answers are routine, so it has no stack trace. */
public final class NvmlFailure extends Exception {
  private static final long serialVersionUID = 1L;

  private final int status;

  NvmlFailure(String function, int status, String text) {
    super(text + " (NVML error " + status + " from " + function + ")", null, false, false);
    this.status = status;
  }

  int status() {
    return status;
  }

  /** Returns whether the driver says that the device cannot be used. */
  public boolean isDeviceFault() {
    return status == NVML_ERROR_GPU_IS_LOST
        || status == NVML_ERROR_RESET_REQUIRED
        || status == NVML_ERROR_INSUFFICIENT_POWER
        || status == NVML_ERROR_IRQ_ISSUE;
  }

  /** Returns whether the driver failed without saying why. */
  public boolean isUnexplained() {
    return status == NVML_ERROR_UNKNOWN;
  }

  /** Returns whether this process is kept from the device, as a cgroup does. */
  public boolean isDenied() {
    return status == NVML_ERROR_NO_PERMISSION || status == NVML_ERROR_OPERATING_SYSTEM;
  }
}
