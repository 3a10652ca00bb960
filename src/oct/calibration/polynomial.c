/* Least squares with a Gaussian prior on each term, by Cholesky's method. */
#include "oct/calibration/polynomial.h"
#include "core/sizes.h"
#include <math.h>

double tl_polynomial_at(const tl_polynomial *curve, double x) {
    double value = 0;
    for (int j = TL_TERMS - 1; j >= 0; j--)
        value = value * x + curve->terms[j];
    return value;
}

double tl_polynomial_slope(const tl_polynomial *curve, double x) {
    double slope = 0;
    for (int j = TL_TERMS - 1; j > 0; j--)
        slope = slope * x + j * curve->terms[j];
    return slope;
}

/* The normal equations, with each term in units of its expected size. */
typedef struct equations {
    int terms;
    double lower[TL_TERMS][TL_TERMS];
} equations;

/* The prior adds the identity, so only rounding could take a pivot below 1. */
static void factor(equations *system) {
    for (int i = 0; i < system->terms; i++)
        for (int j = 0; j <= i; j++) {
            double sum = system->lower[i][j] + (i == j);
            for (int k = 0; k < j; k++)
                sum -= system->lower[i][k] * system->lower[j][k];
            system->lower[i][j] = i == j ? sqrt(fmax(sum, 1)) : sum / system->lower[j][j];
        }
}

static void solve(const equations *system, double vector[TL_TERMS]) {
    for (int i = 0; i < system->terms; i++) {
        for (int k = 0; k < i; k++)
            vector[i] -= system->lower[i][k] * vector[k];
        vector[i] /= system->lower[i][i];
    }
    for (int i = system->terms - 1; i >= 0; i--) {
        for (int k = i + 1; k < system->terms; k++)
            vector[i] -= system->lower[k][i] * vector[k];
        vector[i] /= system->lower[i][i];
    }
}

tl_fit tl_fit_polynomial(const tl_point *points, int64_t count, int degree, double size,
                         double decay) {
    equations system = {.terms = degree + 1};
    double solution[TL_TERMS] = {0};
    for (const tl_point *point = points; point < points + count; point++) {
        double basis[TL_TERMS];
        for (int i = 0; i <= degree; i++) {
            basis[i] = i ? basis[i - 1] * decay * point->x : size;
            solution[i] += point->weight * basis[i] * point->y;
            for (int j = 0; j <= i; j++)
                system.lower[i][j] += point->weight * basis[i] * basis[j];
        }
    }
    factor(&system);
    solve(&system, solution);
    tl_fit fit = {0};
    for (int i = 0; i <= degree; i++) {
        const double unit = size * pow(decay, i);
        double column[TL_TERMS] = {0};
        column[i] = 1;
        solve(&system, column);
        fit.curve.terms[i] = unit * solution[i];
        fit.variances[i] = unit * unit * column[i];
        fit.surprise += solution[i] * solution[i] + 2 * log(system.lower[i][i]);
    }
    for (const tl_point *point = points; point < points + count; point++)
        fit.surprise += point->weight * pow(point->y - tl_polynomial_at(&fit.curve, point->x), 2);
    return fit;
}

tl_polynomial tl_fit_smooth(const tl_point *points, int64_t count, double size) {
    static const double decays[] = {0.02, 0.05, 0.1, 0.15, 0.22, 0.33, 0.5};
    tl_fit best = {.surprise = INFINITY};
    for (int i = 0; i < TL_COUNT(decays); i++) {
        const tl_fit fit = tl_fit_polynomial(points, count, TL_TERMS - 1, size, decays[i]);
        if (fit.surprise < best.surprise)
            best = fit;
    }
    return best.curve;
}
