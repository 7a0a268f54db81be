// The calls that the driver supplies: printf, malloc, free and assert.
#include <assert.h>
#include <stdio.h>

KERNEL print(int number, double real) {
    if (threadIdx.x == 1) {
        printf("> %d %5u|%-5x|%03o %+lld %c%%\n", -number, number, number, 8, -1ll << 40, 'z');
        printf("> %f %.2e %g %g %8.3f|%s|%.3s|%6s\n", real, real, real, 1e-7, 0.5f, "text", "cut short", "pad");
        printf("> plain\n");
    }
    if (threadIdx.x < 3) printf("> thread %d\n", threadIdx.x);
}

// Each thread builds a list on the heap, adds it up and frees it.
struct Node { Node* next; int value; };
KERNEL linked_lists(int* sums) {
    Node* head = nullptr;
    for (int i = 0; i < global_index() % 6; i++) head = new Node{head, global_index() + i};
    int sum = 0;
    while (Node* node = head) {
        sum += node->value;
        head = node->next;
        delete node;
    }
    sums[global_index()] = sum;
}

// Heap memory outlives the launch that allocated it.
__device__ int* kept;
KERNEL allocate(int count) {
    if (threadIdx.x == 0) memset(kept = (int*)malloc(count * sizeof(int)), 1, count * sizeof(int));
    __syncthreads();
    kept[threadIdx.x] += threadIdx.x;
}
KERNEL release(int* out, int count) {
    memcpy(out, kept, count * sizeof(int));
    free(kept);
    out[count] = malloc(size_t(1) << 40) == nullptr;
}

KERNEL require_below(int limit) { assert(global_index() < limit); }
