#include "lib/math/crc32.h"

enum { SLICES = 16 }; /* Bytes per iteration: `report` checks every line of multi-gigabyte logs. */

static uint32_t tables[SLICES][256];

static void fill_tables(void)
{
    const uint32_t polynomial = 0xedb88320;
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? polynomial : 0);
        tables[0][byte] = crc;
    }
    for (int slice = 1; slice < SLICES; slice++)
        for (int byte = 0; byte < 256; byte++)
            tables[slice][byte] = tables[slice - 1][byte] >> 8 ^ tables[0][tables[slice - 1][byte] & 0xff];
}

/* Kernel files are built on several threads, and the image has no call_once. */
static void fill_tables_once(void)
{
    static bool is_initializing, is_initialized;
    while (!__atomic_load_n(&is_initialized, __ATOMIC_ACQUIRE)) {
        if (!__atomic_test_and_set(&is_initializing, __ATOMIC_ACQUIRE)) {
            fill_tables();
            __atomic_store_n(&is_initialized, true, __ATOMIC_RELEASE);
        }
    }
}

/* `size` is from 4 to SLICES. Bytes that do not depend on `crc` are processed first. */
static inline uint32_t update_crc(uint32_t crc, const uint8_t *bytes, int size)
{
    uint32_t next = 0;
#pragma GCC unroll 16
    for (int i = size - 1; i >= 0; i--)
        next ^= tables[size - 1 - i][i < 4 ? (bytes[i] ^ crc >> 8 * i) & 0xff : bytes[i]];
    return next;
}

uint32_t compute_crc32(const void *bytes, size_t size)
{
    fill_tables_once();
    const uint8_t *cursor = bytes;
    uint32_t crc = UINT32_MAX;
    for (; size >= SLICES; size -= SLICES, cursor += SLICES)
        crc = update_crc(crc, cursor, SLICES);
    for (; size >= 4; size -= 4, cursor += 4)
        crc = update_crc(crc, cursor, 4);
    while (size--)
        crc = crc >> 8 ^ tables[0][(crc ^ *cursor++) & 0xff];
    return ~crc;
}
