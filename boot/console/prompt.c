/* The interactive prompt, on the keyboard and the serial port. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/cli/plan.h"
#include "bench/commands/completion.h"
#include "bench/platform/platform.h"
#include "boot/console/console.h"
#include "boot/console/keyboard.h"
#include "boot/console/screen.h"
#include "boot/console/view.h"
#include "boot/storage/log_file.h"

static void draw_line(struct line_editor *editor)
{
    char output[EDITOR_OUTPUT_SIZE];
    line_editor_render_line(editor, output);
    console_print_string(output);
}

/* Lists the names in columns, on at most a page. */
static void print_candidates(const struct completion *completion)
{
    enum { ROWS_MAX = 20, GAP = 2 };
    size_t width = 0;
    for (size_t i = 0; i < completion->count; i++)
        width = MAX(width, strlen(completion->names[i]) + GAP);
    size_t column_count = MAX(EDITOR_COLUMNS / width, 1), count = MIN(completion->count, ROWS_MAX * column_count);
    char row[EDITOR_COLUMNS + 2] = "";
    for (size_t i = 0; i < count; i++) {
        bool ends_row = (i + 1) % column_count == 0 || i + 1 == count;
        string_append_format(row, sizeof row, "%-*s", ends_row ? 0 : (int)width, completion->names[i]);
        if (ends_row) {
            platform_print_string(row);
            row[0] = '\0';
        }
    }
    if (count < completion->count)
        string_append_format(row, sizeof row, "and %zu more", completion->count - count);
    platform_print_string(row);
}

/* Extends the word before the cursor as far as the candidates agree, or else lists them. */
static void complete_word(struct line_editor *editor, struct session *session)
{
    char *line = strndup(editor->text, editor->cursor);
    if (!line)
        return;
    struct completion completion =
        find_completions(line, session_get_core(session, platform_get_boot_cpu(), &(struct error){}));
    size_t typed_length = strlen(completion.prefix);
    if (completion.count == 1 || completion.common_length > typed_length) {
        line_editor_replace_text(editor, typed_length, completion.names[0], completion.common_length);
        if (completion.count == 1 && !completion.is_list_item)
            line_editor_handle_key(editor, KEY_TAB);
    } else if (completion.count) {
        draw_line(editor);
        console_print_string("\n");
        print_candidates(&completion);
        line_editor_reset_row(editor);
    }
    free_completions(&completion);
    free(line);
}

static void erase_row(struct line_editor *editor)
{
    char row[EDITOR_COLUMNS + 3];
    (void)snprintf(row, sizeof row, "\r%*s\r", EDITOR_COLUMNS, "");
    console_print_string(row);
    line_editor_reset_row(editor);
}

/* Redraws only when no key is pending, so that echoing does not cause pasted input to overrun. */
static enum key_code wait_for_key(struct line_editor *editor)
{
    for (bool needs_redraw = true;; needs_redraw = false) {
        enum key_code key = keyboard_read_key();
        if (console_report_echo()) {
            line_editor_reset_row(editor);
            return KEY_ESCAPE; /* Erases the echoed characters. */
        }
        if (key != KEY_NONE)
            return key;
        if (needs_redraw)
            draw_line(editor);
        else
            keyboard_wait_for_input();
    }
}

/* Shows a page of the last command's output for each Space. Returns the first other key. */
static enum key_code page_output(struct line_editor *editor)
{
    while (views_show_paging_hint(strlen(EDITOR_PROMPT))) {
        enum key_code key = wait_for_key(editor);
        erase_row(editor);
        if (key != ' ')
            return key;
        views_show_next_page();
    }
    return wait_for_key(editor);
}

static void read_line(struct line_editor *editor, struct session *session)
{
    for (enum key_code key = page_output(editor); key != KEY_ENTER; key = wait_for_key(editor)) {
        /* A tab in pasted text separates words, so Tab completes only if no key follows at once. */
        if (key == KEY_TAB && !keyboard_wait_for_pasted_key())
            complete_word(editor, session);
        else
            line_editor_handle_key(editor, key);
    }
    draw_line(editor);
    console_print_string("\n");
}

static void print_banner(void)
{
    char line[EDITOR_COLUMNS + 1];
    if (log_file_get_name() && !views_has_shown_summary()) {
        (void)snprintf(line, sizeof line, "The log is saved as \\%s.\n", log_file_get_name());
        platform_print_string(line);
    }
    platform_print_string("Type 'help' for the commands, or 'poweroff'. Tab completes, Esc cancels.\n");
}

void run_prompt(struct session *session)
{
    /* One character above the limit, so that an overlong line is rejected instead of truncated. */
    struct line_editor editor = { .text = malloc(PLAN_LINE_MAX + 1), .capacity = PLAN_LINE_MAX + 1 };
    if (!editor.text)
        return;
    print_banner();
    screen_show_cursor();
    while (session->next_action == SESSION_CONTINUE) {
        read_line(&editor, session);
        console_begin_command();
        plan_run_prompt_line(session, editor.text, editor.length);
        views_end_paging();
        line_editor_commit_line(&editor);
    }
    line_editor_free_history(&editor);
    free(editor.text);
}
