// Stands in for the Vulkan loader: passes each call on to the real one, but fails as WEIR_TEST_FAULT says.
// With "trace" it prints a letter for each barrier, copy, dispatch and submission.

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void (*Function)(void);
typedef Function (*Lookup)(void *owner, const char *name);
typedef void (*Query)(void *device, void *features);

enum { OUT_OF_DEVICE_MEMORY = -2, DEVICE_LOST = -4 };

static Lookup device_lookup;
static Query query_features;

static int is_fault(const char *name) { return strcmp(getenv("WEIR_TEST_FAULT"), name) == 0; }

static int lost(void) { return DEVICE_LOST; }

static int exhausted(void) { return OUT_OF_DEVICE_MEMORY; }

// In VkPhysicalDeviceFeatures2, shaderFloat64 is the fortieth flag after a header of 16 bytes.
static void features_without_f64(void *device, void *features) {
  query_features(device, features);
  ((unsigned *)features)[4 + 39] = 0;
}

// Every argument of these commands is an integer or a pointer, and none has more than ten.
typedef long (*Command)(long, long, long, long, long, long, long, long, long, long);

#define TRACED(letter)                                                                                          \
  static Command real_##letter;                                                                                 \
  static long traced_##letter(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) { \
    fputs(#letter, stderr);                                                                                     \
    return real_##letter(a, b, c, d, e, f, g, h, i, j);                                                         \
  }

TRACED(B)
TRACED(C)
TRACED(D)
TRACED(S)

#define TRACE(letter, command)                                                                                  \
  if (is_fault("trace") && strcmp(name, command) == 0) {                                                        \
    real_##letter = (Command)device_lookup(device, name);                                                       \
    return (Function)traced_##letter;                                                                           \
  }

static Function device_function(void *device, const char *name) {
  TRACE(B, "vkCmdPipelineBarrier")
  TRACE(C, "vkCmdCopyBuffer")
  TRACE(D, "vkCmdDispatch")
  TRACE(S, "vkQueueSubmit")
  if (is_fault("lost") && strcmp(name, "vkQueueSubmit") == 0) return (Function)lost;
  if (is_fault("memory") && strcmp(name, "vkAllocateMemory") == 0) return (Function)exhausted;
  return device_lookup(device, name);
}

Function vkGetInstanceProcAddr(void *instance, const char *name) {
  Lookup lookup = (Lookup)dlsym(dlopen(REAL_LOADER, RTLD_NOW), "vkGetInstanceProcAddr");
  Function found = lookup(instance, name);
  if (strcmp(name, "vkGetDeviceProcAddr") == 0) {
    device_lookup = (Lookup)found;
    return (Function)device_function;
  }
  if (is_fault("feature") && strcmp(name, "vkGetPhysicalDeviceFeatures2") == 0) {
    query_features = (Query)found;
    return (Function)features_without_f64;
  }
  return found;
}
