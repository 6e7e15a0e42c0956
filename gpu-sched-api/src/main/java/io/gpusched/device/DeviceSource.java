package io.gpusched.device;

/** The GPUs of this host. */
public interface DeviceSource extends AutoCloseable {
  @Override
  void close();
}
