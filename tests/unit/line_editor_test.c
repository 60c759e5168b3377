#include <stdlib.h>
#include <string.h>

#include "lib/text/line_editor.h"
#include "tests/support/unit.h"

#define UP   "\x10"
#define DOWN "\x0e"
#define LEFT "\x02"
#define HOME "\x01"
#define END  "\x05"
#define DEL  "\x04"

static char text[300];
static struct line_editor editor;

static int open_editor(void **)
{
    editor = (struct line_editor){ .text = text, .capacity = sizeof text };
    return 0;
}

static int close_editor(void **)
{
    line_editor_free_history(&editor);
    return 0;
}

static void assert_edited_line(const char *keys, const char *line)
{
    for (; *keys; keys++)
        line_editor_handle_key(&editor, (enum key_code)(uint8_t)*keys);
    assert_int_equal(editor.length, strlen(line));
    assert_memory_equal(text, line, editor.length);
    line_editor_commit_line(&editor);
}

static void test_apply_editing_keys(void **)
{
    assert_edited_line("\b" LEFT "nfx\bo" HOME "i", "info");
    assert_edited_line("abc" LEFT LEFT DEL END DEL "z", "az");
    assert_edited_line("run\tone two \x17x", "run one x");
    assert_edited_line("abcd" LEFT "\x0b" LEFT "\x15", "c");
    assert_edited_line("junk\x1bok", "ok");
}

static void test_history_skips_duplicates_and_saves_unfinished_line(void **)
{
    assert_edited_line(UP DOWN "one", "one");
    assert_edited_line("two", "two");
    assert_edited_line(UP, "two");
    assert_edited_line("", "");
    assert_edited_line(UP UP UP "!", "one!");
    assert_edited_line("new" UP UP DOWN DOWN DOWN, "new");
    for (int i = 0; i < 2 * EDITOR_HISTORY_MAX; i++)
        assert_edited_line(i % 2 ? "odd" : "even", i % 2 ? "odd" : "even");
    assert_edited_line(UP UP, "even");
}

/* Applies the output to a simulated terminal row, which must always show the text around the cursor. */
static void test_render_line_after_random_keys(void **)
{
    static const char keys[] = "abcdefghijklmnopqrstuvwxyz" LEFT LEFT LEFT "\x06\b" DEL,
                      rare_keys[] = HOME END "\x0b\x15";
    const size_t prompt_length = strlen(EDITOR_PROMPT);
    char row[EDITOR_COLUMNS], output[EDITOR_OUTPUT_SIZE];
    memset(row, ' ', sizeof row);
    size_t column = 0;
    unsigned seed = 1;
    for (int i = 0; i < 50000; i++) {
        size_t random_value = (size_t)rand_r(&seed);
        line_editor_handle_key(&editor, (enum key_code)(random_value % 101 ? keys[random_value % strlen(keys)]
                                                                           : rare_keys[random_value % 4]));
        line_editor_render_line(&editor, output);
        for (const char *at = output; *at; at++) {
            assert_true(*at == '\r' || column < sizeof row);
            if (*at == '\r')
                column = 0;
            else
                row[column++] = *at;
        }
        assert_memory_equal(row, EDITOR_PROMPT, prompt_length);
        assert_in_range(column, prompt_length, prompt_length + editor.cursor);
        for (size_t at = prompt_length, index = editor.cursor - (column - prompt_length); at < sizeof row;
             at++, index++)
            assert_int_equal(row[at], index < editor.length ? text[index] : ' ');
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_apply_editing_keys, open_editor, close_editor),
        cmocka_unit_test_setup_teardown(test_history_skips_duplicates_and_saves_unfinished_line, open_editor,
                                        close_editor),
        cmocka_unit_test_setup_teardown(test_render_line_after_random_keys, open_editor, close_editor),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
