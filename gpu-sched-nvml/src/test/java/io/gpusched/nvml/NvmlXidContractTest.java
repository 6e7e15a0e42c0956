package io.gpusched.nvml;

/** The contract, with devices that fail by an XID. */
class NvmlXidContractTest extends NvmlContractTest {
  @Override
  protected void breakDevice(String gpuId) {
    driver.xid(card(gpuId), 48);
  }
}
