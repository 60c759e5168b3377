/* tests/boot/ shows that firmware loads the result, and that a signature covers the plan. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "bench/cli/plan.h"
#include "lib/formats/archive.h"
#include "lib/formats/pe.h"
#include "tools/pmuboot/image/embed.h"

enum { PE_HEADER_OFFSET = 0x80 };

static uint8_t bytes[0x601];
static const struct file_contents efi = { bytes, sizeof bytes };
static struct pe_header *const header = (void *)(bytes + PE_HEADER_OFFSET);

static int set_up_pe_image(void **)
{
    stpcpy((char *)bytes, "MZ");
    bytes[0x3c] = PE_HEADER_OFFSET;
    *header = (struct pe_header){ .signature = "PE",
                                  .size_of_optional_header = 240,
                                  .magic = 0x20b,
                                  .section_alignment = 4096,
                                  .file_alignment = 512,
                                  .size_of_image = 0x2000,
                                  .size_of_headers = 0x400 };
    return 0;
}

static void assert_rejected(const struct file_contents *image, const char *pattern)
{
    struct file_contents out;
    struct error error;
    assert_false(embed_payload(image, &(struct payload){}, &out, &error));
    if (!string_matches_glob(pattern, error.message))
        fail_msg("expected '%s', actual '%s'", pattern, error.message);
}

static void test_read_embedded_files(void **)
{
    struct payload_file files[] = { { "empty.bin", nullptr, 0 }, { "Sort.bin", (uint8_t *)"\0\1\2", 3 } };
    struct payload payload = { .plan = "info", .plan_size = 4, .files = files, .file_count = 2 };
    struct file_contents out;
    struct error error;
    struct pe_image image;
    assert_true(embed_payload(&efi, &payload, &out, &error));
    assert_true(pe_parse_headers(&image, out.bytes, out.size));
    const struct pe_section *section = pe_find_section(&image, ARCHIVE_SECTION);
    assert_int_equal(section->virtual_address, 0x2000);
    assert_int_equal(section->pointer_to_raw_data, 0x800);
    assert_int_equal(image.header->size_of_image, 0x3000);
    assert_int_equal(out.size, 0xa00);

    struct archive archive = { out.bytes + section->pointer_to_raw_data, section->virtual_size };
    size_t size;
    assert_memory_equal(archive_find_entry(archive, PLAN_FILE_NAME, &size), "info", 4);
    assert_non_null(archive_find_entry(archive, "empty.bin", &size));
    assert_int_equal(size, 0);
    assert_memory_equal(archive_find_entry(archive, "SORT.BIN", &size), "\0\1\2", 3);
    assert_int_equal(size, 3);
    assert_null(archive_find_entry(archive, "sort", &size));
    archive.size--;
    assert_null(archive_find_entry(archive, "sort.bin", &size));
    assert_rejected(&out, "*already");
    free(out.bytes);
}

static void test_reject_invalid_images(void **)
{
    assert_rejected(&(struct file_contents){ bytes, 0x100 }, "*damaged*");
    header->number_of_sections = 15;
    assert_rejected(&efi, "*no space*");
    header->certificate_table_size = 1;
    assert_rejected(&efi, "*signed*");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(test_read_embedded_files, set_up_pe_image),
        cmocka_unit_test_setup(test_reject_invalid_images, set_up_pe_image),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
