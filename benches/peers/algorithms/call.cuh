// The one C signature that the baselines have. It is put before each of their files.
//
// As in CUB, a call without scratch memory only says how much it needs.

#include <cub/cub.cuh>

struct Call {
    void *scratch;
    size_t scratch_size;
    cudaStream_t stream;
    void *buffers[5];
    int len;
    int segments;
};

#define ENTRY(name) extern "C" cudaError_t name(Call &call)
#define BUFFER(type, index) static_cast<type *>(call.buffers[index])
#define SCRATCH call.scratch, call.scratch_size
