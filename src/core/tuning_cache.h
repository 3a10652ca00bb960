/* Remembering which kernel won, across runs. A damaged or unwritable cache is no error. */
#ifndef TL_CORE_TUNING_CACHE_H
#define TL_CORE_TUNING_CACHE_H

#include <stdbool.h>

enum { TL_CACHE_KEY = 2048, TL_CACHE_VALUE = 64 };

/* Keys and values are single lines. */
bool tl_cache_load(const char *key, char value[TL_CACHE_VALUE]);
void tl_cache_store(const char *key, const char *value);

#endif
