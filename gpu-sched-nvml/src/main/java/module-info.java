/** NVIDIA devices as a {@link io.gpusched.device.DeviceSource}. */
module io.gpusched.nvml {
  requires transitive io.gpusched.api;
  requires jdk.management;
  requires org.bytedeco.cuda;
  requires org.bytedeco.cuda.linux.x86_64;
  requires org.bytedeco.javacpp.linux.x86_64;
  requires org.slf4j;

  exports io.gpusched.nvml;

  provides io.gpusched.device.DeviceSourceProvider with
      io.gpusched.nvml.source.NvmlProvider;
}
