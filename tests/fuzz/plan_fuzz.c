/* Plans, through each command's validation. Nothing is run. */
#include "bench/cli/serial_config.h"
#include "tools/pmuboot/image/plan_lines.h"

static void ignore_line(void *, const struct plan_line *)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    if (plan_for_each_line(data, size, ignore_line, nullptr, &error))
        (void)serial_scan_plan((const char *)data, size, false);
    return 0;
}
