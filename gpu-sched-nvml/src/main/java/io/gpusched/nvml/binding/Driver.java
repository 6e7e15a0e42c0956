package io.gpusched.nvml.binding;

import static io.gpusched.nvml.binding.NativeLibrary.call;

import io.gpusched.device.DeviceException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.bytedeco.cuda.global.nvml;
import org.bytedeco.cuda.nvml.nvmlDevice_st;

/** One counted initialization of NVML. Nothing obtained from it may be used once it is closed. */
public final class Driver implements AutoCloseable {
  private final AtomicBoolean open = new AtomicBoolean(true);

  private Driver() {}

  /** Loads and initializes NVML, or throws a {@link DeviceException} that says what is missing. */
  public static Driver open() {
    NativeLibrary.load();
    try {
      call("nvmlInit_v2", nvml::nvmlInit_v2);
      return new Driver();
    } catch (NvmlFailure e) {
      String cause =
          switch (e.status()) {
            case nvml.NVML_ERROR_DRIVER_NOT_LOADED ->
                "the NVIDIA driver's library is installed, but its kernel module is not loaded";
            case nvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH ->
                "the NVIDIA driver's library and kernel module differ in version, as they do"
                    + " between an upgrade and the next reboot";
            default ->
                e.isDenied()
                    ? "this process may not open the NVIDIA devices in /dev"
                    : "the NVIDIA driver did not start";
          };
      throw new DeviceException(cause + ": " + e.getMessage(), e);
    }
  }

  /** Returns the driver's version. */
  public String version() throws NvmlFailure {
    return Outputs.text(
        "nvmlSystemGetDriverVersion",
        nvml.NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE,
        buffer -> nvml.nvmlSystemGetDriverVersion(buffer, buffer.length));
  }

  /** Returns the number of cards, with those that are lost or closed to this process. */
  public int cardCount() throws NvmlFailure {
    return Outputs.number("nvmlDeviceGetCount_v2", nvml::nvmlDeviceGetCount_v2);
  }

  /** Returns the card at one of NVML's indexes. */
  public Handle card(int index) throws NvmlFailure {
    nvmlDevice_st device = new nvmlDevice_st();
    call("nvmlDeviceGetHandleByIndex_v2", () -> nvml.nvmlDeviceGetHandleByIndex_v2(index, device));
    return new Handle(device);
  }

  /** Returns a new set of events, to which no card is added yet. */
  public XidEvents xidEvents() throws NvmlFailure {
    return new XidEvents();
  }

  /** Shuts NVML down once only, since an extra shutdown would break its other users. */
  @Override
  public void close() throws NvmlFailure {
    if (open.getAndSet(false)) {
      call("nvmlShutdown", nvml::nvmlShutdown);
    }
  }
}
