/* The instructions of compute capability 9.0a that kernels use: barriers in shared memory, bulk
 * copies, and matrix products by a warpgroup. Addresses are in shared memory unless they are
 * pointers. */
#pragma once

#include <stdint.h>

static __device__ __forceinline__ unsigned shared_address(const void *pointer) {
    return (unsigned)__cvta_generic_to_shared(pointer);
}

struct Barrier {
    uint64_t word;

    __device__ void start(int arrivals) {
        asm volatile("mbarrier.init.shared.b64 [%0], %1;\n"
                     "fence.proxy.async.shared::cta;" ::"r"(shared_address(this)),
                     "r"(arrivals)
                     : "memory");
    }
    __device__ void arrive() {
        asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
    }
    /* The phase then also waits for so many bytes of bulk copies. */
    __device__ void arrive_expecting(int bytes) {
        asm volatile(
            "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(this)),
            "r"(bytes)
            : "memory");
    }
    __device__ void await(int phase) {
        asm volatile("{ .reg .pred done;\n"
                     "again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1;\n"
                     "@!done bra again; }" ::"r"(shared_address(this)),
                     "r"(phase & 1)
                     : "memory");
    }
    __device__ void copy_in(unsigned to, const void *from, int bytes) {
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], "
                     "[%1], %2, [%3];" ::"r"(to),
                     "l"(from), "r"(bytes), "r"(shared_address(this))
                     : "memory");
    }
};

/* Products run in the background from begin_products() to finish_products(), and their registers
 * must be left alone meanwhile. */
static __device__ __forceinline__ void begin_products() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

static __device__ __forceinline__ void finish_products() {
    asm volatile("wgmma.commit_group.sync.aligned;\n"
                 "wgmma.wait_group.sync.aligned 0;" ::
                     : "memory");
}

#define FOUR_SUMS(i) "+f"(sums[i]), "+f"(sums[(i) + 1]), "+f"(sums[(i) + 2]), "+f"(sums[(i) + 3])

/* sums[64][64] += a[64][16] * b[16][64]. `b_units` is b's address over 16. Its rows of 64 halves
 * follow each other, with 16-byte unit u of the row at address r stored at u ^ (r / 128 % 8). */
static __device__ __forceinline__ void add_product(float *sums, const unsigned (&a)[4],
                                                   unsigned b_units) {
    constexpr uint64_t EIGHT_ROWS = 1024 / 16, SWIZZLE_128 = 1;
    const uint64_t descriptor = SWIZZLE_128 << 62 | EIGHT_ROWS << 32 | EIGHT_ROWS << 16 | b_units;
    asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "
                 "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
                 "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}, "
                 "{%32,%33,%34,%35}, %36, 1, 1, 1, 1;"
                 : FOUR_SUMS(0), FOUR_SUMS(4), FOUR_SUMS(8), FOUR_SUMS(12), FOUR_SUMS(16),
                   FOUR_SUMS(20), FOUR_SUMS(24), FOUR_SUMS(28)
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor));
}
