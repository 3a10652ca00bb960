/* Least squares on short series, by taking out one pattern after another. */
#ifndef TL_CT_ESTIMATE_SERIES_H
#define TL_CT_ESTIMATE_SERIES_H

static inline double tl_series_dot(const double *one, const double *other, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += one[i] * other[i];
    return sum;
}

/* The multiple of `pattern` that comes nearest to `series`. */
static inline double tl_series_share(const double *series, const double *pattern, int count) {
    const double size = tl_series_dot(pattern, pattern, count);
    return size > 0 ? tl_series_dot(series, pattern, count) / size : 0;
}

static inline void tl_series_add(double *changed, double factor, const double *pattern, int count) {
    for (int i = 0; i < count; i++)
        changed[i] += factor * pattern[i];
}

/* Takes the part that is proportional to `pattern` out of `changed`. */
static inline void tl_series_remove(double *changed, const double *pattern, int count) {
    tl_series_add(changed, -tl_series_share(changed, pattern, count), pattern, count);
}

#endif
