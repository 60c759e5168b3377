/* The input as an archive, and as an image to embed one in. */
#include <stdlib.h>

#include "lib/formats/archive.h"
#include "tools/pmuboot/image/embed.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t entry_size;
    const uint8_t *entry = archive_find_entry((struct archive){ data, size }, "a", &entry_size);
    if (entry && entry + entry_size > data + size)
        __builtin_trap();

    struct file_contents output;
    struct error error;
    if (embed_payload(&(struct file_contents){ (uint8_t *)data, size },
                      &(struct payload){ .plan = "info", .plan_size = 4 }, &output, &error))
        free(output.bytes);
    return 0;
}
