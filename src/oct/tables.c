/* The tables of an OCT chain, worked out in double precision. */
#include "oct/tables.h"
#include "core/sizes.h"
#include "oct/chain.h"

static int64_t stretch(const tl_oct_problem *problem) {
    return tl_round_up(problem->length, 64);
}

int64_t tl_tables_bytes(const tl_oct_problem *problem) {
    return 4 * stretch(problem) * (4 + TL_TAPS);
}

tl_oct_tables tl_tables_at(const tl_oct_problem *problem, const void *block) {
    const float *first = block;
    const int64_t step = stretch(problem);
    return (tl_oct_tables){first, (const uint32_t *)(first + 2 * step), first + 3 * step,
                           first + 4 * step};
}

void tl_tables_fill(const tl_oct_problem *problem, void *block) {
    const tl_oct_chain *chain = &problem->chain;
    const tl_oct_tables tables = tl_tables_at(problem, block);
    float *factors = (float *)tables.factors, *lanczos = (float *)tables.lanczos;
    const bool is_raw = chain->values == TL_VALUES_RAW;
    memset(block, 0, (size_t)tl_tables_bytes(problem));
    for (int64_t n = 0; n < chain->samples; n++) {
        const double window = chain->scale * (is_raw ? 1 : tl_chain_window(chain, n)),
                     phase = is_raw ? 0 : tl_chain_phase(chain, n);
        const uint32_t tap = (uint32_t)llround(65536 * tl_chain_position(chain, n));
        factors[2 * n] = (float)(window * cos(phase));
        factors[2 * n + 1] = (float)(-window * sin(phase));
        ((uint32_t *)tables.taps)[n] = tap;
        ((float *)tables.background)[n] =
            chain->background_spectrum ? (float)chain->background_spectrum[n] : 0;
        if (chain->interpolation != TL_INTERPOLATION_LANCZOS)
            continue;
        double weights[TL_TAPS];
        tl_tap_weights(chain->interpolation, (tap & 0xffff) / 65536.0, weights);
        for (int i = 0; i < TL_TAPS; i++)
            lanczos[TL_TAPS * n + i] = (float)weights[i];
    }
}

tl_oct_sink tl_sink_for(const tl_oct_chain *chain) {
    return (tl_oct_sink){.kind = chain->values,
                         .black = (float)chain->black,
                         .gain = (float)(255 / (chain->white - chain->black))};
}
