// Calls, branches, structs and module variables. Most kernels map each element in place.

#define CALLED __device__ __noinline__

CALLED int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
KERNEL recursion(int* values) { values[global_index()] = fibonacci(values[global_index()]); }

// Each level hands a pointer to its own stack frame down to the next.
struct Link { int digit; const Link* up; };
CALLED int reverse_digits(int rest, const Link* up) {
    Link link = {rest % 10, up};
    if (rest >= 10) return reverse_digits(rest / 10, &link);
    int reversed = 0, scale = 1;
    for (const Link* at = &link; at; at = at->up, scale *= 10) reversed += at->digit * scale;
    return reversed;
}
KERNEL stack_frames(int* values) { values[global_index()] = reverse_digits(values[global_index()], nullptr); }

CALLED int negate(int x) { return -x; }
CALLED int square(int x) { return x * x; }
CALLED int halve(int x) { return x / 2; }
__device__ int (*operations[])(int) = {negate, square, halve};
KERNEL function_pointers(int* values) {
    values[global_index()] = operations[global_index() % 3](values[global_index()]);
}

struct Shape {
    int side;
    __device__ Shape(int side) : side(side) {}
    __device__ virtual int area() const { return side * side; }
};
struct Triangle : Shape {
    using Shape::Shape;
    __device__ int area() const override { return side * side / 2; }
};
CALLED int area_of(const Shape& shape) { return shape.area(); }
KERNEL virtual_calls(int* values) {
    int side = values[global_index()];
    Shape square(side);
    Triangle triangle(side);
    values[global_index()] = area_of(side % 2 ? triangle : square);
}

// A dense switch, inside a loop whose length differs from thread to thread.
KERNEL interpreter(unsigned* values) {
    unsigned state = 1;
    for (unsigned code = values[global_index()]; code; code >>= 4) {
        switch (code & 15) {
        case 0: state += 7; break;
        case 1: state *= 3; break;
        case 2: state ^= 0x5a5a; break;
        case 3: state <<= 1;  // Falls through.
        case 4: state -= 11; break;
        case 5: state = __brev(state); break;
        case 6: state += __popc(state); break;
        case 7: state /= 5; break;
        case 8: state %= 1000; break;
        case 9: state = __byte_perm(state, 0, 0x0123); break;
        case 10: state = __funnelshift_l(state, state, 5); break;
        case 11: state += __clz(state); break;
        case 12: continue;
        case 13: goto done;
        default: state = ~state;
        }
        state++;
    }
done:
    values[global_index()] = state;
}

KERNEL collatz(int* values) {
    int steps = 0;
    for (uint64_t n = values[global_index()] + 1; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
    values[global_index()] = steps;
}

// Returned, stored and copied whole, padding and all.
struct Padded { char tag; double weight; short count; };
struct Rgb { uint8_t r, g, b; };
CALLED Padded grow(Padded p, Rgb by) { return {char(p.tag + by.r), p.weight * by.g, short(p.count - by.b)}; }
CALLED Rgb colour(int i) { return {uint8_t(i), uint8_t(i + 1), uint8_t(i + 2)}; }
KERNEL fill_structs(char flip, Padded first, short base, Padded* out) {
    __shared__ Padded staged[32];
    Padded grown = grow(first, colour(base + threadIdx.x));
    staged[threadIdx.x].tag = grown.tag;
    staged[threadIdx.x].weight = grown.weight;
    staged[threadIdx.x].count = grown.count;
    __syncthreads();
    out[threadIdx.x] = staged[threadIdx.x ^ flip];
}

__device__ int launches = 10;
__device__ short primes[] = {2, 3, 5, 7, 11};
__device__ const short* third_prime = &primes[2];
__constant__ struct { char name[3]; const short* last; } catalogue = {{'a', 'b', 'c'}, &primes[4]};
KERNEL module_variables(int* out) {
    static const int cubes[] = {0, 1, 8, 27};
    int t = threadIdx.x;
    out[t] = launches + *third_prime * primes[t] + catalogue.name[t % 3] * *catalogue.last + cubes[t];
    __syncthreads();
    if (t == 0) launches++;
}

// The lanes of one load reach four state spaces.
__constant__ int constant_pair[2] = {1000, 2000};
CALLED int second(const int* pair) { return pair[1]; }
KERNEL generic_pointers(const int* in, int* out) {
    __shared__ int shared_pair[2];
    int t = threadIdx.x, local_pair[2] = {0, -t};
    if (t < 2) shared_pair[t] = 77 * t;
    __syncthreads();
    const int* pairs[] = {in, shared_pair, local_pair, constant_pair};
    const int* pair = pairs[t % 4];
    out[t] = second(pair) * 4 + __isShared(pair) * 2 + __isGlobal(pair);
}

CALLED int from_neighbour(int* slots, int value) {
    slots[threadIdx.x] = value;
    __syncthreads();
    value = slots[(threadIdx.x + 1) % blockDim.x];
    __syncthreads();
    return value;
}
KERNEL barrier_in_a_call(int* values) {
    __shared__ int slots[64];
    values[threadIdx.x] = from_neighbour(slots, from_neighbour(slots, values[threadIdx.x]));
}
