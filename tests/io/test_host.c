/* What a program that links libtomolith-io, and uses HDF5 itself, finds afterwards. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <hdf5.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <tomolith/file.h>
#include <unistd.h>

static char path[] = "/tmp/tomolith-test-XXXXXX";

static tl_status read_sample(void) {
    tl_file *file;
    tl_status status = tl_file_open(SAMPLE, NULL, &file, NULL, NULL);
    tl_file_close(file);
    return status;
}

static void hdf5_still_closes_its_files_at_exit(void **state) {
    (void)state;
    close(mkstemp(path));
    fflush(NULL);
    if (fork() == 0) {
        const tl_status status = read_sample();
        const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
        exit(H5Gcreate2(file, "left open", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT) < 0 || status);
    }
    int ending;
    wait(&ending);
    const hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    unlink(path);
    assert_int_equal(ending, 0);
    assert_true(H5Lexists(file, "left open", H5P_DEFAULT) > 0);
    H5Fclose(file);
}

static herr_t count_error(hid_t stack, void *count) {
    (void)stack;
    ++*(int *)count;
    return 0;
}

static void its_handler_hears_its_own_errors_and_nothing_stays_open(void **state) {
    (void)state;
    static int errors;
    H5Eset_auto2(H5E_DEFAULT, count_error, &errors);
    assert_int_equal(read_sample(), TL_OK);
    assert_int_equal(errors, 0);
    assert_int_equal(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), 0);
    H5Fclose(H5I_INVALID_HID);
    assert_int_equal(errors, 1);
}

int main(void) {
    /* The first needs an HDF5 that has not been called yet. */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hdf5_still_closes_its_files_at_exit),
        cmocka_unit_test(its_handler_hears_its_own_errors_and_nothing_stays_open)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
