#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/math/crc32.h"
#include "tests/support/unit.h"

static atomic_uint ready_thread_count;

/* Returns nullptr if the CRC matches zlib's. */
static void *compute_crc_concurrently(void *failure)
{
    static const char text[] = "The quick brown fox jumps over the lazy dog";
    for (ready_thread_count++; ready_thread_count < 2;)
        ;
    return compute_crc32(text, strlen(text)) == 0x414fa339 ? nullptr : failure;
}

/* Each child starts with empty tables, because this process never computes a CRC. */
static void test_table_initialization_is_thread_safe(void **state)
{
    for (int iteration = 0; iteration < 100; iteration++) {
        if (fork() == 0) {
            pthread_t other;
            void *other_result;
            _exit(pthread_create(&other, nullptr, compute_crc_concurrently, state) || compute_crc_concurrently(state) ||
                  pthread_join(other, &other_result) || other_result);
        }
        int status;
        assert_true(wait(&status) > 0);
        assert_int_equal(status, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(test_table_initialization_is_thread_safe) };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
