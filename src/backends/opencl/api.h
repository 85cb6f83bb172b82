/* OpenCL 1.2 through the ICD loader, which is opened at run time. cl.Finish is clFinish. */
#ifndef WEFT_BACKENDS_OPENCL_API_H
#define WEFT_BACKENDS_OPENCL_API_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include "support/error.h"

// clang-format off
#define OPENCL_FUNCTIONS(X)                                                                       \
    X(GetPlatformIDs) X(GetPlatformInfo) X(GetDeviceIDs) X(GetDeviceInfo) X(CreateContext)        \
    X(CreateCommandQueue) X(ReleaseCommandQueue) X(Flush) X(Finish)                               \
    X(CreateBuffer) X(ReleaseMemObject) X(EnqueueReadBuffer) X(EnqueueWriteBuffer)                \
    X(EnqueueCopyBuffer) X(EnqueueFillBuffer)                                                     \
    X(CreateProgramWithSource) X(CreateProgramWithBinary) X(BuildProgram) X(GetProgramInfo)       \
    X(GetProgramBuildInfo) X(ReleaseProgram) X(CreateKernel) X(SetKernelArg)                      \
    X(EnqueueNDRangeKernel)                                                                       \
    X(EnqueueMarkerWithWaitList) X(EnqueueBarrierWithWaitList) X(WaitForEvents)                   \
    X(GetEventProfilingInfo) X(ReleaseEvent)                                                      \
    X(RetainContext) X(RetainCommandQueue) X(RetainMemObject) X(GetCommandQueueInfo)              \
    X(GetMemObjectInfo)
// clang-format on

#define OPENCL_MEMBER(name) __typeof__(cl##name) *(name);
extern struct opencl_api {
    OPENCL_FUNCTIONS(OPENCL_MEMBER)
} cl;

/* Fills `cl`, the first time. Returns NULL, or why it could not. */
const char *opencl_load(void);

/* Fails unless the result is CL_SUCCESS. `action` completes "opencl: cannot ...". */
weft_status opencl_check(cl_int result, const char *action);

#endif
