#include <stdlib.h>

#include "lib/formats/load_options.h"
#include "lib/text/utf16.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *plan;
    if (parse_load_options(data, size, size % 2, &plan) == LOAD_OPTIONS_TEXT) {
        free(convert_utf8_to_utf16(plan));
        free(plan);
    }
    return 0;
}
