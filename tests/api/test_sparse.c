/* Sparse products on a matrix small enough to do by hand, and matrices that must be refused. */
#include "operations_support.h"

typedef struct example {
    int64_t starts[6], columns[5];
    float values[5];
    tl_sparse_matrix matrix;
} example;

/* Empty rows first and last, columns out of order, and one named twice. */
static void make_example(example *made) {
    *made = (example){
        {0, 0, 3, 3, 5, 5},
        {2, 0, 2, 1, 0},
        {1, 2, 3, 4, 5},
        {sizeof made->matrix, 5, 3, 5, TL_I64, made->starts, made->columns, made->values}};
}

static void the_plan_keeps_its_own_matrix(void **state) {
    (void)state;
    const float wanted[] = {0, 402, 0, 45, 0};
    float vectors[12][3], product[5];
    for (choice it = {0}; next_choice(&it, "sparse");) {
        example given;
        tl_sparse *plan;
        make_example(&given);
        MUST(tl_sparse_create(context, &given.matrix, &it.options, &plan, &error));
        memset(&given, 0xff, sizeof given);
        for (int run = 0; run < 12; run++) {
            tl_array backwards = tl_array_1d(&vectors[run][2], TL_F32, 3);
            backwards.strides[0] = -1;
            for (int i = 0; i < 3; i++)
                vectors[run][2 - i] = (float)run * powf(10, (float)i);
            memset(product, 0xff, sizeof product);
            MUST(tl_sparse_run(plan, &backwards, (tl_array[]){tl_array_1d(product, TL_F32, 5)},
                               NULL, &error));
            for (int row = 0; row < 5; row++)
                assert_near(product[row], run * wanted[row], 0);
        }
        REFUSED(tl_sparse_run(plan, (tl_array[]){tl_array_1d(product, TL_F32, 3)},
                              (tl_array[]){tl_array_1d(product, TL_F32, 5)}, NULL, &error),
                TL_ERROR_ARGUMENT, "in place");
        tl_sparse_destroy(plan);
    }
}

#define SPOILED(change, status, words)                                                         \
    do {                                                                                       \
        example given;                                                                         \
        tl_sparse *plan;                                                                       \
        make_example(&given);                                                                  \
        given.change;                                                                          \
        REFUSED(tl_sparse_create(context, &given.matrix, NULL, &plan, &error), status, words); \
        assert_null(plan);                                                                     \
    } while (0)

static void indices_are_validated(void **state) {
    (void)state;
    SPOILED(columns[3] = 3, TL_ERROR_DATA, "entry 3 is in column 3");
    SPOILED(columns[4] = -1, TL_ERROR_DATA, "entry 4 is in column -1");
    SPOILED(columns[0] = (int64_t)1 << 32, TL_ERROR_DATA, "entry 0 is in column 4294967296");
    SPOILED(starts[2] = 9, TL_ERROR_DATA, "row 2 ends before it starts");
    SPOILED(starts[0] = 1, TL_ERROR_DATA, "must run from 0");
    SPOILED(matrix.entries = 4, TL_ERROR_DATA, "to the 4 entries");
    SPOILED(matrix.rows = (int64_t)1 << 31, TL_ERROR_ARGUMENT, "beyond the limit");
    SPOILED(matrix.index_type = TL_U16, TL_ERROR_ARGUMENT, "i32 or i64");
    SPOILED(matrix.values = NULL, TL_ERROR_ARGUMENT, "NULL");
}

int main(int count, char **arguments) {
    (void)arguments;
    use_device(count > 1);
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_plan_keeps_its_own_matrix),
                                       cmocka_unit_test(indices_are_validated)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    tl_context_destroy(context);
    return failed;
}
