/* The scales of the halves in the cells that cells.cuh describes. */
#pragma once

#include "cuda/cone/cone.cuh"

constexpr int TOP = -3; /* steps of up to 2^-1 then stay within a half */
constexpr float STEP_SCALE = 65536;
