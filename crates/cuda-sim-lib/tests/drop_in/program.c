/* An ordinary driver-API program, which builds against the headers of CUDA 11, 12 and 13. */

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check(call, #call)

static void check(CUresult code, const char *call) {
    const char *name;
    if (code == CUDA_SUCCESS) return;
    cuGetErrorName(code, &name);
    fprintf(stderr, "%s: %s\n", call, name);
    exit(1);
}

/* values[i] += step */
static const char PTX[] =
    ".version 7.0\n.target sm_50\n.address_size 64\n"
    ".visible .entry raise(.param .u64 values, .param .u32 step) {\n"
    "  .reg .b32 %r<6>;\n  .reg .b64 %rd<3>;\n"
    "  ld.param.u64 %rd0, [values];\n  ld.param.u32 %r0, [step];\n"
    "  mov.u32 %r1, %ctaid.x;\n  mov.u32 %r2, %ntid.x;\n  mov.u32 %r3, %tid.x;\n"
    "  mad.lo.u32 %r4, %r1, %r2, %r3;\n  mul.wide.u32 %rd1, %r4, 4;\n  add.u64 %rd2, %rd0, %rd1;\n"
    "  ld.global.u32 %r5, [%rd2];\n  add.u32 %r5, %r5, %r0;\n  st.global.u32 [%rd2], %r5;\n"
    "  ret;\n}\n";

enum { BLOCKS = 10, THREADS = 100, COUNT = BLOCKS * THREADS };
static const size_t size = COUNT * sizeof(unsigned);
static unsigned *host;
static CUdeviceptr values;

static void show(const char *what, CUstream stream) {
    CHECK(cuMemcpyDtoHAsync(host, values, size, stream));
    CHECK(cuStreamSynchronize(stream));
    printf("%s: %u %u\n", what, host[0], host[COUNT - 1]);
}

static CUgraph capture(CUfunction kernel, unsigned step, CUstream stream) {
    void *arguments[] = {&values, &step};
    CUgraph graph;
    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CHECK(cuLaunchKernel(kernel, BLOCKS, 1, 1, THREADS, 1, 1, 0, stream, arguments, NULL));
    CHECK(cuStreamEndCapture(stream, &graph));
    return graph;
}

static void graphs(CUfunction kernel) {
    CUstream stream;
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    CUgraph first = capture(kernel, 1, stream), second = capture(kernel, 10, stream);
    CUgraphExec replay;
#if CUDA_VERSION >= 12000
    CHECK(cuGraphInstantiate(&replay, first, 0));
#else
    CHECK(cuGraphInstantiate(&replay, first, NULL, NULL, 0));
#endif
    CHECK(cuGraphLaunch(replay, stream));
    CHECK(cuGraphLaunch(replay, stream));
    show("replayed", stream);

#if CUDA_VERSION >= 12000
    CUgraphExecUpdateResultInfo info;
    CHECK(cuGraphExecUpdate(replay, second, &info));
#else
    CUgraphNode node;
    CUgraphExecUpdateResult result;
    CHECK(cuGraphExecUpdate(replay, second, &node, &result));
#endif
    CHECK(cuGraphLaunch(replay, stream));
    show("updated", stream);

    CHECK(cuGraphExecDestroy(replay));
    CHECK(cuGraphDestroy(first));
    CHECK(cuGraphDestroy(second));
    CHECK(cuStreamDestroy(stream));
}

int main(int argc, char **argv) {
    CUdevice device;
    CUcontext context;
    char name[64];
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDeviceGetName(name, sizeof name, device));
    puts(name);
#if CUDA_VERSION >= 13000
    CHECK(cuCtxCreate(&context, NULL, 0, device));
#else
    CHECK(cuCtxCreate(&context, 0, device));
#endif

    CUmodule module;
    CUfunction kernel;
    CHECK(cuModuleLoadData(&module, PTX));
    CHECK(cuModuleGetFunction(&kernel, module, "raise"));
    CHECK(cuMemAllocHost((void **)&host, size));
    CHECK(cuMemAlloc(&values, size));
    if (argc > 1) CHECK(cuMemsetD8(values, 0, size + 1));
    for (unsigned i = 0; i < COUNT; i++) host[i] = i;
    CHECK(cuMemcpyHtoD(values, host, size));

    unsigned step = 1;
    void *arguments[] = {&values, &step};
    CUevent start, end;
    float milliseconds;
    CHECK(cuEventCreate(&start, 0));
    CHECK(cuEventCreate(&end, 0));
    CHECK(cuEventRecord(start, NULL));
    CHECK(cuLaunchKernel(kernel, BLOCKS, 1, 1, THREADS, 1, 1, 0, NULL, arguments, NULL));
    CHECK(cuEventRecord(end, NULL));
    show("launched", NULL);
    CHECK(cuEventElapsedTime(&milliseconds, start, end));

    __typeof__(cuLaunchKernel) *launch;
#if CUDA_VERSION >= 12000
    CHECK(cuGetProcAddress("cuLaunchKernel", (void **)&launch, CUDA_VERSION, 0, NULL));
#else
    CHECK(cuGetProcAddress("cuLaunchKernel", (void **)&launch, CUDA_VERSION, 0));
#endif
    CHECK(launch(kernel, BLOCKS, 1, 1, THREADS, 1, 1, 0, NULL, arguments, NULL));
    show("looked up", NULL);

    graphs(kernel);

    /* A thread's own default stream can be captured, and the legacy stream cannot. */
    int captured = cuStreamBeginCapture(NULL, CU_STREAM_CAPTURE_MODE_GLOBAL) == CUDA_SUCCESS;
    printf("the null stream can be captured: %d\n", captured);
    if (captured) {
        CUgraph empty;
        CHECK(cuStreamEndCapture(NULL, &empty));
        CHECK(cuGraphDestroy(empty));
    }

    CHECK(cuEventDestroy(start));
    CHECK(cuEventDestroy(end));
    CHECK(cuMemFree(values));
    CHECK(cuMemFreeHost(host));
    CHECK(cuCtxDestroy(context));
    return 0;
}
