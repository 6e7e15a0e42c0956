package io.gpusched.nvml.binding;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.function.ToIntFunction;
import org.bytedeco.cuda.global.nvml;
import org.bytedeco.cuda.nvml.nvmlPciInfo_t;

/** Calls to functions that answer through an argument. */
final class Outputs {
  private Outputs() {}

  static int number(String function, ToIntFunction<int[]> call) throws NvmlFailure {
    int[] value = new int[1];
    NativeLibrary.call(function, () -> call.applyAsInt(value));
    return value[0];
  }

  static String text(String function, int size, ToIntFunction<byte[]> call) throws NvmlFailure {
    byte[] buffer = new byte[size];
    NativeLibrary.call(function, () -> call.applyAsInt(buffer));
    return beforeNul(function, buffer);
  }

  static String pciBusId(String function, ToIntFunction<nvmlPciInfo_t> call) throws NvmlFailure {
    try (nvmlPciInfo_t pci = new nvmlPciInfo_t()) {
      pci.zero();
      NativeLibrary.call(function, () -> call.applyAsInt(pci));
      byte[] buffer = new byte[nvml.NVML_DEVICE_PCI_BUS_ID_BUFFER_SIZE];
      pci.busId().get(buffer);
      return beforeNul(function, buffer);
    }
  }

  private static String beforeNul(String function, byte[] buffer) throws NvmlFailure {
    int end = 0;
    while (end < buffer.length && buffer[end] != 0) {
      end++;
    }
    String text = new String(buffer, 0, end, UTF_8).strip();
    if (text.isEmpty()) {
      throw new NvmlFailure(function, nvml.NVML_ERROR_NO_DATA, "empty answer");
    }
    return text;
  }
}
