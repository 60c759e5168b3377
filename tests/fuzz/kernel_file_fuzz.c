/* Kernel files, down to a loaded program. Most inputs become the fields of a file with a valid checksum. */
#include <stdlib.h>
#include <string.h>

#include "bench/engine/markers.h"
#include "bench/loader/program.h"
#include "lib/formats/instruction_length.h"

static void load_kernel_file(const uint8_t *bytes, size_t size)
{
    struct kernel_file file;
    struct kernel_build build;
    struct error error;
    if (!is_kernel_file(bytes, size) || !open_kernel_file(&file, bytes, size, &error))
        return;
    while (kernel_file_read_build(&file, &build)) {
        free(kernel_build_read_symbols(&build, &(size_t){}));
        if (!build.fields[FIELD_LAYOUT].bytes || kernel_build_get_layout(&build).size > MIB)
            continue;
        struct loaded_program program;
        if (program_load(&program, &build, 4 * KIB, 0, &error))
            markers_patch_program(
                &(struct kernel){ .program = &program.memory, .program_code_size = program.layout.code_size });
        program_unload(&program);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    load_kernel_file(data, size);
    (void)get_instruction_length(data, size);
    struct kernel_build build = {};
    for (size_t offset = 0; offset + 2 <= size; offset += 2U + data[offset + 1])
        build.fields[data[offset] % KERNEL_FIELD_COUNT] =
            (struct byte_span){ data + offset + 2, MIN(data[offset + 1], size - offset - 2) };
    uint8_t *bytes;
    struct error error;
    if (serialize_kernel_file(&build, 1, &bytes, &size, &error)) {
        load_kernel_file(bytes, size);
        free(bytes);
    }
    return 0;
}
