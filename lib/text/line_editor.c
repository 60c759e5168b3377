#include "lib/text/line_editor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void erase_range(struct line_editor *editor, size_t from, size_t to)
{
    memmove(editor->text + from, editor->text + to, editor->length - to);
    editor->length -= to - from;
    editor->cursor = from;
}

static void insert_character(struct line_editor *editor, char character)
{
    if (editor->length == editor->capacity)
        return;
    memmove(editor->text + editor->cursor + 1, editor->text + editor->cursor, editor->length - editor->cursor);
    editor->text[editor->cursor++] = character;
    editor->length++;
}

static size_t find_word_start(const struct line_editor *editor)
{
    size_t index = editor->cursor;
    while (index && editor->text[index - 1] == ' ')
        index--;
    while (index && editor->text[index - 1] != ' ')
        index--;
    return index;
}

static void save_current_line(struct line_editor *editor)
{
    free(editor->history[0]);
    editor->history[0] = strndup(editor->text, editor->length);
}

static void load_history_entry(struct line_editor *editor, size_t index)
{
    if (index > EDITOR_HISTORY_MAX || !editor->history[index])
        return;
    if (!editor->history_index)
        save_current_line(editor);
    editor->history_index = index;
    editor->cursor = editor->length = strlen(editor->history[index]);
    memcpy(editor->text, editor->history[index], editor->length);
}

void line_editor_handle_key(struct line_editor *editor, enum key_code key)
{
    size_t previous = editor->cursor - (editor->cursor > 0);
    size_t next = MIN(editor->cursor + 1, editor->length);
    switch (key) {
    case KEY_HOME:
        editor->cursor = 0;
        break;
    case KEY_END:
        editor->cursor = editor->length;
        break;
    case KEY_LEFT:
        editor->cursor = previous;
        break;
    case KEY_RIGHT:
        editor->cursor = next;
        break;
    case KEY_UP:
        load_history_entry(editor, editor->history_index + 1);
        break;
    case KEY_DOWN:
        load_history_entry(editor, editor->history_index - 1);
        break;
    case KEY_BACKSPACE:
        erase_range(editor, previous, editor->cursor);
        break;
    case KEY_DELETE: /* Some firmware maps Backspace to Delete, so at the end of the line it acts as Backspace. */
        erase_range(editor, next == editor->cursor ? previous : editor->cursor, next);
        break;
    case KEY_ERASE_TO_END:
        erase_range(editor, editor->cursor, editor->length);
        break;
    case KEY_ERASE_TO_START:
        erase_range(editor, 0, editor->cursor);
        break;
    case KEY_ERASE_WORD:
        erase_range(editor, find_word_start(editor), editor->cursor);
        break;
    case KEY_ESCAPE:
    case KEY_INTERRUPT:
        erase_range(editor, 0, editor->length);
        editor->history_index = 0;
        break;
    default:
        if (key == KEY_TAB || (key >= ' ' && key <= '~'))
            insert_character(editor, (char)MAX(key, ' '));
    }
}

void line_editor_replace_text(struct line_editor *editor, size_t old_length, const char *text, size_t length)
{
    erase_range(editor, editor->cursor - old_length, editor->cursor);
    for (size_t i = 0; i < length; i++)
        insert_character(editor, text[i]);
}

void line_editor_reset_row(struct line_editor *editor)
{
    editor->rendered[0] = '\0';
    editor->rendered_cursor = 0;
}

void line_editor_render_line(struct line_editor *editor, char output[EDITOR_OUTPUT_SIZE])
{
    const size_t prompt_length = strlen(EDITOR_PROMPT), visible_width = EDITOR_COLUMNS - prompt_length;
    if (editor->length <= visible_width)
        editor->scroll_offset = 0;
    else if (editor->cursor <= editor->scroll_offset || editor->cursor > editor->scroll_offset + visible_width)
        editor->scroll_offset = editor->cursor - MIN(editor->cursor, visible_width / 2);
    char row[sizeof editor->rendered] = EDITOR_PROMPT;
    memcpy(row + prompt_length, editor->text + editor->scroll_offset,
           MIN(visible_width, editor->length - editor->scroll_offset));
    size_t cursor = prompt_length + editor->cursor - editor->scroll_offset;

    size_t old_length = strlen(editor->rendered);
    if (editor->rendered_cursor == old_length && cursor == strlen(row) &&
        strncmp(row, editor->rendered, old_length) == 0)
        stpcpy(output, row + old_length);
    else
        (void)snprintf(output, EDITOR_OUTPUT_SIZE, "\r%-*s\r%.*s", (int)old_length, row, (int)cursor, row);
    memcpy(editor->rendered, row, sizeof row);
    editor->rendered_cursor = cursor;
}

void line_editor_commit_line(struct line_editor *editor)
{
    char **history = editor->history;
    save_current_line(editor);
    if (history[0] && *history[0] && !(history[1] && strcmp(history[0], history[1]) == 0)) {
        free(history[EDITOR_HISTORY_MAX]);
        memmove(history + 1, history, EDITOR_HISTORY_MAX * sizeof *history);
    } else {
        free(history[0]);
    }
    history[0] = nullptr;
    editor->length = editor->cursor = editor->history_index = 0;
    line_editor_reset_row(editor);
}

void line_editor_free_history(struct line_editor *editor)
{
    for (size_t i = 0; i < ARRAY_LENGTH(editor->history); i++)
        free(editor->history[i]);
}
