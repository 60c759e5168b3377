/* The command language shared by the prompt, plans and the Linux command line. Commands and options are declared in
 * registries, which the parser, the help and shell completion read. */
#pragma once

#include "lib/formats/registry.h"
#include "lib/text/error.h"

struct session;
struct invocation;

struct command {
    const char *name;
    const char *operands; /* For the help, such as "KERNEL..."; nullptr if it takes none. */
    size_t operand_count_min, operand_count_max;
    const char *summary;
    const char *example; /* One example per line, without the program name. */

    /* Optional. Accesses no hardware or files, so it can also run before a boot. */
    bool (*validate)(const struct invocation *invocation, struct error *error);

    /* Exactly one is set. A failure of `run` becomes an error record; `run_on_linux` returns the exit status. */
    bool (*run)(struct session *session, const struct invocation *invocation, struct error *error);
    int (*run_on_linux)(const struct invocation *invocation);
};

enum option_kind {
    OPTION_FLAG,
    OPTION_NUMBER, /* In the range `min` to `max`. */
    OPTION_SIZE,   /* Bytes in the range `min` to `max`, with an optional suffix k, m or g. */
    OPTION_CHOICE, /* One of the tokens in `value_syntax`; its number is the token's index. */
    OPTION_STRING,
    OPTION_FILE, /* An input file of at most `max` bytes, which the Linux command packs into the image. */
};

struct command_option {
    const char *name;     /* Without the dashes. */
    char short_name;      /* 0 if there is no short form. */
    const char *commands; /* Names, separated by spaces; "*" stands for every command that has `run`. */
    enum option_kind kind;
    const char *value_syntax; /* For the help: "N", "FILE", "auto|gate|read". */
    uint64_t min, max;
    bool repeatable;
    bool linux_only; /* Consumed by the Linux command and not forwarded to the image. */
    const char *help;
};

REGISTRY_DECLARE(commands, struct command);
REGISTRY_DECLARE(options, struct command_option);

#define COMMAND(id, ...)                                                                                               \
    static const struct command id = { __VA_ARGS__ };                                                                  \
    REGISTRY_ADD(commands, struct command, id)

/* Another file reads the option by declaring `extern const struct command_option id`. */
#define OPTION(id, ...)                                                                                                \
    const struct command_option id = { __VA_ARGS__ };                                                                  \
    REGISTRY_ADD(options, struct command_option, id)

struct option_argument {
    const struct command_option *option;
    const char *string; /* nullptr for a flag. */
    uint64_t number;
};

/* A parsed command. Its strings point into the tokens that it was parsed from. */
struct invocation {
    const struct command *command;
    size_t operand_count, argument_count;
    const char **operands;
    struct option_argument *arguments; /* In the order given. */
};

const struct command *command_find(const char *name);
bool command_accepts_option(const struct command *command, const struct command_option *option);

/* Parses a command line and calls the command's `validate`. Call invocation_free after a success. */
[[nodiscard]] bool invocation_parse(struct invocation *invocation, char *const *tokens, size_t count,
                                    struct error *error);
void invocation_free(struct invocation *invocation);

const struct option_argument *option_find_argument(const struct invocation *invocation,
                                                   const struct command_option *option);
bool option_is_given(const struct invocation *invocation, const struct command_option *option);
const char *option_get_string(const struct invocation *invocation, const struct command_option *option);
uint64_t option_get_number(const struct invocation *invocation, const struct command_option *option,
                           uint64_t default_value);

/* Returns the first given option whose name is in the space-separated `names`, or nullptr. */
const struct command_option *option_find_given(const struct invocation *invocation, const char *names);
