package io.gpusched.device;

/**
 * Opens the devices of one vendor. It is found through {@link java.util.ServiceLoader} by code that
 * should not depend on a vendor's module, such as the testkit's JUnit support.
 */
@FunctionalInterface
public interface DeviceSourceProvider {
  /**
   * Returns a new source, which the caller closes.
   *
   * @throws DeviceException if the host lacks a driver or the like; the message says what
   */
  DeviceSource open();
}
