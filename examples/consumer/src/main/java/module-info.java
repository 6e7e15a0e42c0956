/** An application outside the library's build. */
module com.example.consumer {
  requires io.gpusched.core;
  requires io.gpusched.nvml;
}
