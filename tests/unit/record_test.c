/* The record codec and the reader, on seeded random records, with line wrapping, noise and corruption. */
#include <stdlib.h>

#include "lib/log/display.h"
#include "lib/math/crc32.h"
#include "tests/support/unit.h"
#include "tools/pmuboot/report/log_reader.h"

static size_t get_random_below(size_t limit)
{
    return (size_t)lrand48() % limit;
}

static void add_random_string(struct record *record, const char *key, size_t max_length)
{
    static const char *const pieces[] = { "PB1:3fa2c1:1 ", " *0123abcd", "\"", "\\",      "\\x41", " ", "true", "12",
                                          "-0.5",          "=",          "\n", "\x1b[0m", "name" };
    char text[2 * RECORD_STRING_MAX] = "";
    for (char *end = text, *limit = text + get_random_below(max_length); end < limit;) {
        if (get_random_below(2))
            end = stpcpy(end, pieces[get_random_below(ARRAY_LENGTH(pieces))]);
        else
            *end++ = (char)(1 + get_random_below(255));
    }
    record_add_string(record, key, text);
}

static void generate_record(struct record *record, size_t max_fields, size_t max_string_length)
{
    static const char *const types[] = { "result", "check", "freq", "note", "from_the_future" };
    static char keys[RECORD_FIELDS_MAX + 8][64] = { "kernel", "event", "value", "name", "message", "cpu", "stable" };
    init_record(record, types[get_random_below(ARRAY_LENGTH(types))]);
    for (size_t i = 0, count = get_random_below(max_fields); i < count; i++) {
        if (!*keys[i])
            (void)snprintf(keys[i], sizeof keys[i], "%.*s_%zu", (int)i / 2, "a_key_of_some_considerable_length_here",
                           i);
        size_t kind = get_random_below(4);
        if (kind == 0)
            record_add_count(record, keys[i], (uint64_t)mrand48() << get_random_below(64));
        else if (kind == 1)
            record_add_real(record, keys[i], (drand48() - 0.5) * 1e6);
        else if (kind == 2)
            record_add_boolean(record, keys[i], get_random_below(2));
        else
            add_random_string(record, keys[i], max_string_length);
    }
}

static void assert_records_equal(const struct record *actual, const struct record *expected)
{
    assert_string_equal(actual->type, expected->type);
    assert_int_equal(actual->field_count, expected->field_count);
    for (size_t i = 0; i < expected->field_count; i++) {
        assert_string_equal(actual->fields[i].key, expected->fields[i].key);
        assert_string_equal(actual->fields[i].value, expected->fields[i].value);
        assert_int_equal(actual->fields[i].kind, expected->fields[i].kind);
    }
}

static void test_crc32_matches_zlib(void **)
{
    assert_int_equal(compute_crc32("123456789", 9), 0xcbf43926);
    uint8_t bytes[100];
    uint32_t bitwise = UINT32_MAX;
    for (size_t size = 0; size < sizeof bytes; size++) {
        assert_int_equal(compute_crc32(bytes, size), (uint32_t)~bitwise);
        bitwise ^= bytes[size] = (uint8_t)get_random_below(256);
        for (int bit = 0; bit < 8; bit++)
            bitwise = bitwise >> 1 ^ (bitwise & 1 ? 0xedb88320 : 0);
    }
}

static void test_records_round_trip(void **)
{
    for (uint64_t sequence = 1; sequence <= 3000; sequence++) {
        struct record record, decoded;
        struct record_id id;
        char line[RECORD_LINE_SIZE];
        size_t consumed;
        generate_record(&record, RECORD_FIELDS_MAX + 8, sequence % 2 ? 12 : RECORD_STRING_MAX + 100);
        size_t length = record_encode_line(line, &record, (struct record_id){ 0xabc, sequence });
        for (size_t i = 0; i < length; i++)
            assert_in_range(line[i], ' ', '~');
        assert_null(strstr(line + 1, "PB1"));
        assert_int_equal(record_decode_line(line, length, &decoded, &id, &consumed), RECORD_LINE_VALID);
        assert_records_equal(&decoded, &record);
        assert_int_equal(consumed, length);
        assert_int_equal(id.boot_id, 0xabc);
        assert_int_equal(id.sequence, sequence);
    }
}

static void test_reject_modified_or_truncated_lines(void **)
{
    char line[] = "PB1:3fa2c1:17 result kernel=\"a b\" event=cycles value=3.25 *CHECKSUM";
    size_t length = sizeof line - 1, consumed;
    (void)snprintf(line + length - 8, 9, "%08x", compute_crc32(line, length - 10));
    struct record record;
    struct record_id id;
    assert_int_equal(record_decode_line(line, length, &record, &id, &consumed), RECORD_LINE_VALID);
    for (size_t i = 0; i < length; i++) {
        assert_int_not_equal(record_decode_line(line, i, &record, &id, &consumed), RECORD_LINE_VALID);
        for (int change = 1; change < 256; change++) {
            line[i] = (char)(line[i] ^ change);
            assert_int_not_equal(record_decode_line(line, length, &record, &id, &consumed), RECORD_LINE_VALID);
            line[i] = (char)(line[i] ^ change);
        }
    }
}

enum { RECORD_COUNT = 24 };

struct log_fixture {
    struct record records[RECORD_COUNT];
    char log[RECORD_COUNT * 2048];
    size_t size;
    uint64_t delivered; /* A bit for each record. */
    uint64_t gaps;
};

static void generate_log(struct log_fixture *fixture)
{
    fixture->size = 0;
    for (size_t i = 0; i < RECORD_COUNT; i++) {
        generate_record(&fixture->records[i], 6, 12);
        if (i == RECORD_COUNT - 1)
            init_record(&fixture->records[i], "end");
        record_add_count(&fixture->records[i], "index", i);
        char line[RECORD_LINE_SIZE];
        record_encode_line(line, &fixture->records[i], (struct record_id){ 7, i + 1 });
        fixture->size += (size_t)sprintf(fixture->log + fixture->size, "%s\r\n", line);
    }
}

static void check_delivered_record(void *context, const struct boot_origin *origin, const struct record *record)
{
    struct log_fixture *fixture = context;
    if (record_has_type(record, "gap"))
        return;
    size_t index = strtoul(record_get_value(record, "index"), nullptr, 10);
    assert_in_range(index, 0, RECORD_COUNT - 1);
    assert_records_equal(record, &fixture->records[index]);
    assert_false(fixture->delivered & BIT(index));
    assert_int_equal(origin->boot_number, 1);
    fixture->delivered |= BIT(index);
}

static void read_in_chunks(struct log_fixture *fixture, const char *bytes, size_t size, size_t max_chunk_size)
{
    struct error error;
    struct log_reader *reader = log_reader_open(check_delivered_record, fixture);
    fixture->delivered = 0;
    for (size_t at = 0, chunk_size; at < size; at += chunk_size) {
        chunk_size = 1 + get_random_below(max_chunk_size);
        chunk_size = MIN(chunk_size, size - at);
        log_reader_feed_bytes(reader, bytes + at, chunk_size);
    }
    bool finished = log_reader_finish_input(reader, &error);
    fixture->gaps = reader->gap_count + !finished;
    free(reader);
}

static void corrupt_log(struct log_fixture *fixture)
{
    size_t at = get_random_below(fixture->size);
    size_t length = 1 + get_random_below(get_random_below(4) ? 2 : 300);
    length = MIN(length, fixture->size - at);
    size_t fault_kind = get_random_below(3);
    if (fault_kind == 0 && length < fixture->size) {
        memmove(fixture->log + at, fixture->log + at + length, (fixture->size -= length) - at);
        return;
    }
    if (fault_kind == 1) {
        memmove(fixture->log + at + length, fixture->log + at, fixture->size - at);
        fixture->size += length;
    }
    for (size_t i = 0; i < length; i++)
        fixture->log[at + i] = (char)(get_random_below(2) ? '0' + get_random_below(10) : get_random_below(256));
}

static void test_corruption_gives_gaps_and_no_wrong_values(void **)
{
    static struct log_fixture fixture;
    unsigned lossy_count = 0;
    for (int iteration = 0; iteration < 1500; iteration++) {
        generate_log(&fixture);
        for (size_t faults = 1 + get_random_below(4); faults--;)
            corrupt_log(&fixture);
        read_in_chunks(&fixture, fixture.log, fixture.size, SIZE_MAX);
        uint64_t delivered = fixture.delivered, gaps = fixture.gaps;
        assert_int_equal(gaps > 0, delivered != make_low_mask(RECORD_COUNT));
        lossy_count += gaps > 0;
        read_in_chunks(&fixture, fixture.log, fixture.size, 60);
        assert_int_equal(fixture.delivered, delivered);
        assert_int_equal(fixture.gaps, gaps);
    }
    assert_in_range(lossy_count, 1001, SIZE_MAX);
}

/* Enough noise to move the scanner's buffer several times, with records on each side of every move. */
static void test_noise_and_wrapping_lose_no_records(void **)
{
    static struct log_fixture fixture;
    static char capture[RECORD_COUNT * 32 * 1024];
    for (size_t width = 70; width < 100; width++) {
        generate_log(&fixture);
        char *out = capture;
        for (const char *line = fixture.log; line < fixture.log + fixture.size; line = strchr(line, '\n') + 1) {
            for (size_t noise = get_random_below(24000); noise--;)
                *out++ = (char)get_random_below(256);
            for (size_t at = 0, length = strcspn(line, "\r"); at < length; at += width) {
                out += sprintf(out, "\r\n[12:00:01] %.*s", (int)MIN(width, length - at), line + at);
                out = stpcpy(out - (width % 2 && out[-1] == ' '), "\x1b[K");
            }
        }
        read_in_chunks(&fixture, capture, (size_t)(out - capture), 100000);
        assert_int_equal(fixture.delivered, make_low_mask(RECORD_COUNT));
        assert_int_equal(fixture.gaps, 0);
    }
}

static void collect_line(void *context, const char *line)
{
    assert_in_range(strlen(line), 0, DISPLAY_SCREEN_WIDTH);
    for (const char *at = line; *at; at++)
        assert_in_range(*at, ' ', '~');
    (void)fprintf(context, "%s\n", line);
}

static void test_display_fits_width_without_splitting_numbers(void **)
{
    for (int iteration = 0; iteration < 2000; iteration++) {
        char *screen;
        size_t size;
        struct display display = { .print_line = collect_line,
                                   .context = open_memstream(&screen, &size),
                                   .width = DISPLAY_SCREEN_WIDTH };
        struct record record;
        generate_record(&record, 20, iteration % 2 ? 30 : 300);
        display_record(&display, &record);
        display_reset_heading(&display);
        assert_int_equal(fclose(display.context), 0);
        for (size_t i = 0; i < record.field_count; i++)
            if (record.fields[i].kind == RECORD_NUMBER && strcmp(record.fields[i].key, "stable") != 0 &&
                strcmp(record.fields[i].key, "cpu") != 0) {
                char grouped[DISPLAY_NUMBER_SIZE], rounded[DISPLAY_NUMBER_SIZE];
                const char *value = record.fields[i].value;
                assert_true(strstr(screen, value) || strstr(screen, display_format_number(grouped, value, false)) ||
                            strstr(screen, display_format_number(rounded, value, true)));
            }
        free(screen);
    }
}

int main(void)
{
    srand48(1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_crc32_matches_zlib),
        cmocka_unit_test(test_records_round_trip),
        cmocka_unit_test(test_reject_modified_or_truncated_lines),
        cmocka_unit_test(test_corruption_gives_gaps_and_no_wrong_values),
        cmocka_unit_test(test_noise_and_wrapping_lose_no_records),

        cmocka_unit_test(test_display_fits_width_without_splitting_numbers),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
