// The C side of c_calls.rs.

#include <immintrin.h>
#include <stdint.h>

// Twelve vectors among scalars, so that four vectors, a float and two integers go on the stack.
// The compiler reads those vectors with aligned loads, and the last statement spoils every other vector register.
#define MIX(name, features, vector, spoil)                                                                          \
    __attribute__((target(features))) vector name(                                                                  \
        int8_t a, vector v0, vector v1, int16_t b, vector v2, vector v3, int32_t c, vector v4, double x, vector v5, \
        int64_t d, vector v6, vector v7, float *p, vector v8, float y, int64_t e, vector v9, int32_t f, vector v10, \
        int8_t g, vector v11) {                                                                                     \
        vector all[] = {v0, v1, v2, v3, v4, v5, v6, v7, v8, v9, v10, v11};                                          \
        volatile vector sum = v0 - v0;                                                                              \
        for (int at = 0; at < 12; at++) sum += all[at] * (float)(at + 1);                                           \
        p[0] = a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * x + 9 * y;                                   \
        __asm__ volatile(spoil ::: "memory");                                                                       \
        return sum;                                                                                                 \
    }

MIX(mix256, "avx", __m256, "vzeroall")
MIX(mix512, "avx512f", __m512,
    "vzeroall\n.irp n,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\nvpxord %%zmm\\n, %%zmm\\n, %%zmm\\n\n.endr")

__attribute__((target("sse2"))) __m128i twice(__m128i x) { return _mm_add_epi32(x, x); }

// The bits above the result are not zeros.
int8_t low_byte(int64_t x) { return (int8_t)x; }

double halve(double x) { return x / 2; }

void pair(void) {}
