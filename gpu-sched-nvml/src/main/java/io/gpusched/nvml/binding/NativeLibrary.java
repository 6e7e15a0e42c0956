package io.gpusched.nvml.binding;

import io.gpusched.device.DeviceException;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntSupplier;
import org.bytedeco.cuda.global.nvml;
import org.bytedeco.cuda.nvml.nvmlDevice_st;
import org.bytedeco.cuda.nvml.nvmlEventData_t;
import org.bytedeco.cuda.nvml.nvmlEventSet_st;
import org.bytedeco.cuda.nvml.nvmlMemory_t;
import org.bytedeco.cuda.nvml.nvmlMemory_v2_t;
import org.bytedeco.cuda.nvml.nvmlPciInfo_t;
import org.bytedeco.cuda.nvml.nvmlProcessInfo_v2_t;
import org.bytedeco.cuda.nvml.nvmlUtilization_t;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.Loader;
import org.bytedeco.javacpp.Pointer;

/**
 * Loads the driver's library and the JNI glue, and guards each call.
 *
 * <p>JavaCPP's own loading also wants the CUDA toolkit's libcudart, which a host with only the
 * driver lacks. So the glue is loaded by hand, and its classes are initialized while JavaCPP's
 * loading is switched off.
 */
final class NativeLibrary {
  private static final String DRIVER = "libnvidia-ml.so.1";
  private static final String PLATFORM = "linux-x86_64";
  private static final String GLUE = "/org/bytedeco/cuda/" + PLATFORM + "/libjninvml.so";
  private static final String LOADING_SWITCH = "org.bytedeco.javacpp.loadLibraries";

  private static final Map<String, Boolean> exported = new ConcurrentHashMap<>();
  private static boolean loaded;

  private NativeLibrary() {}

  /** Loads everything once. After a failure it may be tried again. */
  static synchronized void load() {
    if (loaded) {
      return;
    }
    try {
      if (!Loader.getPlatform().equals(PLATFORM)) {
        throw new DeviceException(
            "NVIDIA GPUs can be read only on %s, and this host is %s"
                .formatted(PLATFORM, Loader.getPlatform()));
      }
      Loader.load(Pointer.class);
      loadDriver();
      loadGlue();
    } catch (IOException | ClassNotFoundException | LinkageError e) {
      throw new DeviceException(
          "cannot load the NVML bindings, which are unpacked into ~/.javacpp or the folder in"
              + " -Dorg.bytedeco.javacpp.cachedir: "
              + e,
          e);
    }
    loaded = true;
  }

  private static void loadDriver() {
    try {
      Loader.loadGlobal(DRIVER);
    } catch (UnsatisfiedLinkError e) {
      throw new DeviceException(
          "no NVIDIA driver was found ("
              + e.getMessage()
              + "); install it, or start the container with access to the GPUs",
          e);
    }
  }

  private static void loadGlue() throws IOException, ClassNotFoundException {
    File glue = Loader.cacheResource(nvml.class, GLUE);
    if (glue == null) {
      throw new IOException("org.bytedeco:cuda with the classifier " + PLATFORM + " is missing");
    }
    // A struct class that is used but not listed here would load libcudart on its first use.
    List<Class<?>> used =
        List.of(
            nvml.class,
            nvmlDevice_st.class,
            nvmlEventData_t.class,
            nvmlEventSet_st.class,
            nvmlMemory_t.class,
            nvmlMemory_v2_t.class,
            nvmlPciInfo_t.class,
            nvmlProcessInfo_v2_t.class,
            nvmlUtilization_t.class);
    String before = System.setProperty(LOADING_SWITCH, "false");
    try {
      System.load(glue.getAbsolutePath());
      for (Class<?> type : used) {
        Class.forName(type.getName(), true, type.getClassLoader());
      }
    } finally {
      if (before == null) {
        System.clearProperty(LOADING_SWITCH);
      } else {
        System.setProperty(LOADING_SWITCH, before);
      }
    }
  }

  /**
   * Runs {@code call} if the driver has {@code function}: calling one that it lacks ends the JVM.
   */
  static void call(String function, IntSupplier call) throws NvmlFailure {
    if (!has(function)) {
      throw new NvmlFailure(function, nvml.NVML_ERROR_FUNCTION_NOT_FOUND, "not in this driver");
    }
    int status = call.getAsInt();
    if (status != nvml.NVML_SUCCESS) {
      throw new NvmlFailure(function, status, describe(status));
    }
  }

  private static boolean has(String function) {
    return exported.computeIfAbsent(function, name -> Loader.addressof(name) != null);
  }

  private static String describe(int status) {
    BytePointer text = has("nvmlErrorString") ? nvml.nvmlErrorString(status) : null;
    // The toolkit's stub of the library answers with a banner of many lines.
    return text == null || text.getString().contains("\n") ? "failed" : text.getString();
  }
}
