/* Logs, in every format. The input is fed as it is, and then each of its lines with a valid checksum, so that the
 * fuzzer gets past the checksum to the writers. */
#include <stdlib.h>

#include "lib/math/crc32.h"
#include "lib/text/string_utils.h"
#include "tools/pmuboot/report/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    FILE *null_stream = fopen("/dev/null", "w");
    if (!null_stream)
        abort();
    setenv("PATH", "/nonexistent", 1); /* The plot scripts are generated, but gnuplot is too slow to run. */
    struct report *report = report_open((enum report_format)(size % (REPORT_HTML + 1)), null_stream);
    report_feed_bytes(report, bytes, size);
    for (struct line_reader lines = create_line_reader(bytes, size); line_reader_read_line(&lines);) {
        char line[2 * RECORD_STORAGE_SIZE];
        int length = sprintf(line, "PB1:000001:%u %.*s", lines.line_number, (int)MIN(lines.length, RECORD_STORAGE_SIZE),
                             lines.text);
        length += sprintf(line + length, " *%08x\n", compute_crc32(line, (size_t)length));
        report_feed_bytes(report, line, (size_t)length);
    }
    (void)report_close(report);
    (void)fclose(null_stream);
    return 0;
}
