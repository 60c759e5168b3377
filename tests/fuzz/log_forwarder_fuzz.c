/* The input is a guest's serial output. */
#include "tools/pmuboot/cli/log_forwarder.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    FILE *null_stream = fopencookie(nullptr, "w", (cookie_io_functions_t){});
    struct plan_error_list plan_errors = {};
    plan_errors_add(&plan_errors, 1, "event", "rejected");
    struct log_forwarder forwarder = { .report = report_open(REPORT_JSON, null_stream),
                                       .log = null_stream,
                                       .plan_errors = &plan_errors };
    if (log_forwarder_feed_bytes(&forwarder, (const char *)bytes, size) != GUEST_FINISHED && forwarder.log_started)
        log_forwarder_add_error(&forwarder, "truncated");
    (void)report_close(forwarder.report);
    plan_errors_free(&plan_errors);
    (void)fclose(null_stream);
    return 0;
}
