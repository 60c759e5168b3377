/* nanoBench's flags and shorthands. */
#include <stdlib.h>
#include <string.h>

#include "lib/text/tokenizer.h"
#include "tools/pmuboot/cli/nanobench_flags.h"
#include "tools/pmuboot/compile/nanobench_shorthand.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    struct token_list tokens;
    struct nanobench_flags flags;
    char *string = strndup((const char *)data, size);
    FILE *null_stream = fopencookie(nullptr, "w", (cookie_io_functions_t){});
    (void)!nanobench_expand_shorthand(string, null_stream, &error);
    if (tokenize_line(&tokens, string, strlen(string), &error)) {
        (void)!nanobench_parse_flags(&flags, tokens.items, tokens.count, &error);
        string_vector_free(&flags.run_arguments);
        free_token_list(&tokens);
    }
    (void)fclose(null_stream);
    free(string);
    return 0;
}
