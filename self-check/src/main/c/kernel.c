/*
 * The native half of Kernel.java. It reaches CUDA's driver API by name at run time, so it is built
 * without the toolkit and runs without it.
 */
#include <dlfcn.h>
#include <jni.h>
#include <stdio.h>

#define KERNEL(name) JNICALL Java_io_gpusched_selfcheck_Kernel_##name

static void *cuda, *context, *function;
static unsigned long long result;

static int fail(JNIEnv *env, const char *what, const char *why) {
  char message[512];
  snprintf(message, sizeof message, "%s: %s", what, why);
  (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/IllegalStateException"), message);
  return 0;
}

static int succeeded(JNIEnv *env, const char *name, int status) {
  const char *why = "failed";
  int (*describe)(int, const char **) = status ? dlsym(cuda, "cuGetErrorString") : NULL;
  if (describe) describe(status, &why);
  return status == 0 || fail(env, name, why ? why : "failed");
}

/* Calls a function of the driver. If that fails it throws, and is false. */
#define CALL(name, types, ...)                                                                  \
  ({                                                                                            \
    static int(*entry) types;                                                                   \
    if (!entry) entry = dlsym(cuda, #name);                                                     \
    entry ? succeeded(env, #name, entry(__VA_ARGS__)) : fail(env, #name, "not in this driver"); \
  })

JNIEXPORT jint KERNEL(initialize)(JNIEnv *env, jclass type) {
  int count = 0;
  cuda = dlopen("libcuda.so.1", RTLD_NOW);
  if (!cuda) return fail(env, "no CUDA driver", dlerror());
  return CALL(cuInit, (unsigned), 0) && CALL(cuDeviceGetCount, (int *), &count) ? count : 0;
}

JNIEXPORT void KERNEL(readUuid)(JNIEnv *env, jclass type, jint ordinal, jbyteArray out) {
  int device;
  jbyte uuid[16];
  if (CALL(cuDeviceGet, (int *, int), &device, ordinal) &&
      CALL(cuDeviceGetUuid_v2, (jbyte *, int), uuid, device)) {
    (*env)->SetByteArrayRegion(env, out, 0, sizeof uuid, uuid);
  }
}

JNIEXPORT void KERNEL(load)(JNIEnv *env, jclass type, jint ordinal, jstring ptx) {
  int device;
  void *module;
  const char *text = (*env)->GetStringUTFChars(env, ptx, NULL);
  if (CALL(cuDeviceGet, (int *, int), &device, ordinal) &&
      CALL(cuDevicePrimaryCtxRetain, (void **, int), &context, device) &&
      CALL(cuCtxSetCurrent, (void *), context) &&
      CALL(cuModuleLoadData, (void **, const char *), &module, text) &&
      CALL(cuModuleGetFunction, (void **, void *, const char *), &function, module, "churn")) {
    CALL(cuMemAlloc_v2, (unsigned long long *, size_t), &result, 4);
  }
  (*env)->ReleaseStringUTFChars(env, ptx, text);
}

JNIEXPORT jint KERNEL(launch)(JNIEnv *env, jclass type, jint blocks, jint threads, jint seed,
                              jint steps) {
  jint answer = 0;
  void *arguments[] = {&result, &seed, &steps};
  if (CALL(cuCtxSetCurrent, (void *), context) &&
      CALL(cuMemsetD32_v2, (unsigned long long, unsigned, size_t), result, 0, 1) &&
      CALL(cuLaunchKernel, (void *, int, int, int, int, int, int, int, void *, void **, void **),
           function, blocks, 1, 1, threads, 1, 1, 0, NULL, arguments, NULL)) {
    CALL(cuMemcpyDtoH_v2, (void *, unsigned long long, size_t), &answer, result, 4);
  }
  return answer;
}
