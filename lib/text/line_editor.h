/* A line editor with history. Its output is only printable ASCII and carriage returns, so it works on any console. */
#pragma once

#include "lib/math/base.h"

/* Keys are ASCII codes. A key without one uses the control code that readline binds to the same action. */
enum key_code {
    KEY_NONE = 0,
    KEY_HOME = 'A' - '@',
    KEY_LEFT = 'B' - '@',
    KEY_INTERRUPT = 'C' - '@',
    KEY_DELETE = 'D' - '@',
    KEY_END = 'E' - '@',
    KEY_RIGHT = 'F' - '@',
    KEY_BACKSPACE = '\b',
    KEY_TAB = '\t',
    KEY_ERASE_TO_END = 'K' - '@',
    KEY_ENTER = '\r',
    KEY_DOWN = 'N' - '@',
    KEY_UP = 'P' - '@',
    KEY_ERASE_TO_START = 'U' - '@',
    KEY_ERASE_WORD = 'W' - '@',
    KEY_ESCAPE = 0x1b,
};

#define EDITOR_PROMPT "pmuboot> "

enum {
    EDITOR_COLUMNS = 79, /* A longer line scrolls sideways. */
    EDITOR_OUTPUT_SIZE = 2 * (EDITOR_COLUMNS + 1) + 1,
    EDITOR_HISTORY_MAX = 64,
};

/* Set `text` and `capacity`, and leave the rest zero. */
struct line_editor {
    char *text; /* Not terminated. */
    size_t capacity, length, cursor;
    char *history[EDITOR_HISTORY_MAX + 1]; /* Entry 0 saves the unfinished line; the rest are newest first. */
    size_t history_index;
    size_t scroll_offset;
    char rendered[EDITOR_COLUMNS + 1];
    size_t rendered_cursor;
};

/* The caller handles KEY_ENTER. KEY_TAB inserts a space. Characters beyond `capacity` are dropped. */
void line_editor_handle_key(struct line_editor *editor, enum key_code key);

/* Replaces the `old_length` characters before the cursor with the first `length` characters of `text`. */
void line_editor_replace_text(struct line_editor *editor, size_t old_length, const char *text, size_t length);

/* Makes the next rendering start on an empty console row. */
void line_editor_reset_row(struct line_editor *editor);

/* Writes to `output` the characters that update the console. */
void line_editor_render_line(struct line_editor *editor, char output[EDITOR_OUTPUT_SIZE]);

/* Adds the line to the history, and resets the editor for a new console row. */
void line_editor_commit_line(struct line_editor *editor);

void line_editor_free_history(struct line_editor *editor);
