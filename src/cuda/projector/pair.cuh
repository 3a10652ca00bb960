/* What the kernels of the projector pairs share: finding the rays that meet some voxels, and small
 * tools. */
#pragma once

#include "cuda/common/arithmetic.cuh"
#include "cuda/projector/launch.h"

static __device__ __forceinline__ const tl_view &view_at(const tl_pair_pass &pass, int view) {
    return pass.views[view * pass.view_step];
}

static __device__ __forceinline__ float *element(const tl_array &array, int frame, int line,
                                                 int column) {
    return (float *)array.data + frame * array.strides[0] + line * array.strides[1] +
           column * array.strides[2];
}

static __device__ __forceinline__ void put(float *place, float value, bool adds) {
    *place = adds ? *place + value : value;
}

/* For the first `count` of eight places. All reads come before the first write, so that they are
 * under way together. */
template <class Place, class Value>
static __device__ __forceinline__ void put_eight(Place place, Value value, int count, bool adds) {
    float values[8];
#pragma unroll
    for (int i = 0; i < 8; i++)
        values[i] = value(i) + (adds && i < count ? *place(i) : 0);
#pragma unroll
    for (int i = 0; i < 8; i++)
        if (i < count)
            *place(i) = values[i];
}

/* The weight of linear interpolation at a distance; 0 for NaN. */
static __device__ __forceinline__ float tent(float distance) {
    return __saturatef(1 - fabsf(distance));
}

/* The power of two that takes a peak to between 2^13 and 2^14, or back. */
template <bool BACK> static __device__ __forceinline__ float scale_for(const unsigned *peak) {
    const int exponent = exponent_of(__ldg(peak)) - 13;
    return power_of_two(BACK ? exponent : -exponent);
}

/* Both ends included; empty if first > last. */
struct Span {
    int first, last;
};

static __device__ __forceinline__ Span span_of(float middle, float radius, int count) {
    radius = radius * 1.00001F + 0.001F;
    return {max(__float2int_ru(middle - radius), 0),
            min(__float2int_rd(middle + radius), count - 1)};
}

/* The planes that any lane of the warp walks. */
static __device__ __forceinline__ Span planes_of_warp(int first, int end) {
    Span planes = {first < end ? first : 1 << 20, first < end ? end - 1 : -(1 << 20)};
#pragma unroll
    for (int other = 16; other; other /= 2)
        planes = {min(planes.first, __shfl_xor_sync(~0U, planes.first, other)),
                  max(planes.last, __shfl_xor_sync(~0U, planes.last, other))};
    return planes;
}

/* A ray's walk through the pass's slab. It is empty unless AXIS leads the ray. */
struct Ray {
    tl_walk walk;
    float stride_mm;
    bool is_led;
};

template <int AXIS, bool IS_CONE>
static __device__ __forceinline__ Ray ray_of(const tl_pair_pass &pass, int view, int row,
                                             int column) {
    const tl_scene &scene = pass.scene;
    Ray ray = {};
    if (view >= pass.view_count || row >= scene.rows || column >= scene.columns)
        return ray;
    const tl_view &rays = view_at(pass, view);
    const tl_line line =
        tl_line_of(&rays, pass.columns[column], IS_CONE ? (float)row - scene.center_row : 0);
    if (tl_leading_axis(&line) != AXIS)
        return ray;
    const int first = pass.first_plane - scene.extents[AXIS] / 2;
    ray = {tl_walk_of(&scene, &rays, &line, AXIS, IS_CONE), tl_stride_mm(&scene, &line), true};
    ray.walk.first = max(ray.walk.first, first);
    ray.walk.end = min(ray.walk.end, first + pass.planes);
    return ray;
}

struct Shadow {
    Span columns, rows;
};

/* The pixels whose rays may pass within `half` of a point along each axis, and within `spill` more
 * along either of the first two. If that region is level with the source, they may be any. */
static __device__ __forceinline__ Shadow shadow_of(const tl_scene &scene, const tl_view &view,
                                                   float3 point, float3 half, float spill) {
    const float4 across = *(const float4 *)view.sight[0], down = *(const float4 *)view.sight[1];
    const float4 ahead = *(const float4 *)view.sight[2];
    const auto at_point = [&](float4 f) {
        return fmaf(f.x, point.x, fmaf(f.y, point.y, fmaf(f.z, point.z, f.w)));
    };
    /* The most by which a * f + b * g changes within the region. */
    const auto change = [&](float a, float4 f, float b, float4 g) {
        const float x = fabsf(a * f.x + b * g.x), y = fabsf(a * f.y + b * g.y);
        return half.x * x + half.y * y + (half.z ? half.z * fabsf(a * f.z + b * g.z) : 0) +
               (spill ? spill * fmaxf(x, y) : 0);
    };
    const float x = at_point(across), y = at_point(down), z = at_point(ahead);
    float nearest, column, row, wide, high;
    if (scene.bend_rad == 0) {
        const float depth = change(1, ahead, 0, ahead), inverse = __fdividef(1, z);
        if (z + depth <= 0)
            return {{0, -1}, {0, -1}};
        nearest = z - depth, column = x * inverse, row = y * inverse;
        wide = change(1, across, -column, ahead), high = change(1, down, -row, ahead);
    } else {
        const float bend = scene.bend_rad, bent = x * bend, inverse = rsqrtf(bent * bent + z * z);
        const float sine = bent * inverse, cosine = z * inverse, columns = __fdividef(1, bend);
        const float4 out = {sine * bend * across.x + cosine * ahead.x,
                            sine * bend * across.y + cosine * ahead.y,
                            sine * bend * across.z + cosine * ahead.z};
        const float sideways = change(cosine * bend, across, -sine, ahead);
        nearest = bent * sine + z * cosine - change(1, out, 0, out);
        /* atan2f() would divide by a call, round which registers spill. */
        const float angle = cosine > 0.7F ? asinf(sine) : copysignf(acosf(fmaxf(cosine, -1)), sine);
        column = angle * columns, row = y * inverse;
        wide = sideways * columns;
        high =
            change(1, down, -row, out) + __fdividef(fabsf(row) * sideways * sideways, 2 * nearest);
        /* So far the arc was taken to bend round the spot. From a spot that is `aside` of its
         * center, the ray meets it asin(aside) further round, after cos of that less `forward`. */
        if (const float length = view.spot_length; length != 0 || view.spot_down != 0) {
            const float aside = view.spot_across * cosine - view.spot_ahead * sine;
            const float forward = view.spot_across * sine + view.spot_ahead * cosine;
            const float slack = 1.1F * length;
            high += slack * (high + fabsf(row) * fmaf(length, nearest, sideways));
            wide += slack * fmaf(length * length * columns, nearest, wide);
            column = fmaf(aside, columns, column);
            row = fmaf(-forward, row, row + view.spot_down);
        }
    }
    if (!(nearest > 1e-3F))
        return {{0, scene.columns - 1}, {0, scene.rows - 1}};
    const float inverse = __fdividef(1, nearest);
    return {span_of(column + scene.center_column, wide * inverse, scene.columns),
            span_of(row + scene.center_row, high * inverse, scene.rows)};
}

/* A grid of `wide` x `high` blocks is numbered down strips, so that those which run together cover
 * a square and share the cache. */
static __device__ __forceinline__ int2 block_in_strips(int wide, int high) {
    constexpr int STRIP = 12;
    const int left = blockIdx.x / (STRIP * high) * STRIP, rest = blockIdx.x - left * high;
    const int width = min(STRIP, wide - left);
    return make_int2(left + rest % width, rest / width);
}

/* Where a view keeps the course of a column. For the tensor kernel each block is transposed, so
 * that the lanes of a quad read neighbors. */
static __device__ __forceinline__ int tl_course_index(bool is_half, int column) {
    return is_half ? (column & -TL_PAIR_BLOCK) | (column & 3) << 2 | (column >> 2 & 3) : column;
}

/* In parallel and fan beam, planes and views alike are lines of places, each with all slices. */
struct Lines {
    const float *data;
    int64_t line_step, place_step, slice_step;
    int count, length;
    bool are_views;  /* then each place is weighted by its ray's stride */
    bool are_across; /* neighbors in memory are in different lines */

    Lines(const tl_pair_pass &pass, bool is_adjoint) : are_views(is_adjoint) {
        const tl_array &array = is_adjoint ? pass.projections : pass.volume;
        const int64_t *strides = array.strides;
        are_across = !is_adjoint && pass.axis == 0;
        line_step = is_adjoint ? strides[0] : strides[2 - pass.axis];
        place_step = strides[are_across ? 1 : 2];
        slice_step = strides[is_adjoint];
        data = (const float *)array.data + (is_adjoint ? 0 : pass.first_plane * line_step);
        count = is_adjoint ? pass.view_count : pass.planes;
        length = (int)array.shape[are_across ? 1 : 2];
    }

    /* 0 beyond the line and the slices. */
    __device__ float at(const tl_pair_pass &pass, int line, int place, int slice) const {
        if (place < 0 || place >= length || slice >= pass.scene.extents[2])
            return 0;
        const float value =
            __ldg(data + line * line_step + place * place_step + slice * slice_step);
        return are_views ? value * fabsf(__ldg(&pass.courses[(int64_t)line * pass.places +
                                                             tl_course_index(pass.is_half, place)]
                                                    .stride))
                         : value;
    }
};
