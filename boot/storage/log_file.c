#include "boot/storage/log_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "boot/storage/volume.h"
#include "lib/log/record_line.h"
#include "lib/text/number.h"
#include "lib/text/string_utils.h"
#include "lib/text/utf16.h"

#define PREFIX "pmuboot-"
#define SUFFIX ".log"

enum { BUFFER_SIZE = 2 * RECORD_LINE_SIZE };

static EFI_FILE *file;
static char name[sizeof PREFIX + NUMBER_STRING_SIZE + sizeof SUFFIX];
static const char *error_message;
static char *buffer;
static size_t buffered_size;
static bool flushed_once;

/* Returns 0 if the file is not a log, such as a user's file with a date in its name. */
static uint64_t parse_log_number(const EFI_FILE_INFO *info)
{
    enum { LOG_NUMBER_MAX = 999999 };
    char *entry = convert_utf16_to_utf8(info->FileName, utf16_get_length(info->FileName), false, &(size_t){});
    const char *cursor = entry && string_has_prefix(entry, PREFIX) ? entry + strlen(PREFIX) : "";
    uint64_t number;
    bool is_log =
        number_scan_digits(&cursor, 10, &number) && string_equals_nocase(cursor, SUFFIX) && number <= LOG_NUMBER_MAX;
    free(entry);
    return is_log ? number : 0;
}

/* Logs are numbered, not dated, because the clock may be wrong. A new log gets the highest number plus 1. */
static EFI_STATUS find_last_number(uint64_t *last)
{
    enum { DIRECTORY_ENTRIES_MAX = 65536 }; /* FAT's limit; a corrupt directory may contain a cycle. */
    EFI_FILE *directory;
    EFI_STATUS status = volume_open_file("\\", EFI_FILE_MODE_READ, &directory);
    if (status != EFI_SUCCESS)
        return status;
    for (size_t i = 0; i < DIRECTORY_ENTRIES_MAX; i++) {
        union volume_entry entry;
        UINTN size = sizeof entry;
        status = directory->Read(directory, &size, &entry);
        if (status != EFI_SUCCESS || !size)
            break;
        uint64_t number = parse_log_number(&entry.info);
        *last = MAX(*last, number);
    }
    directory->Close(directory);
    return status;
}

static EFI_STATUS create_log_file(void)
{
    uint64_t last = 0;
    EFI_STATUS status = find_last_number(&last);
    if (status != EFI_SUCCESS)
        return status;
    /* UEFI has no O_EXCL, and an existing file must never be written. */
    do
        (void)snprintf(name, sizeof name, PREFIX "%04llu" SUFFIX, (unsigned long long)++last);
    while (volume_has_file(name));
    buffer = malloc(BUFFER_SIZE);
    if (!buffer)
        return EFI_OUT_OF_RESOURCES;
    return volume_open_file(name, EFI_FILE_MODE_READ | EFI_FILE_MODE_WRITE | EFI_FILE_MODE_CREATE, &file);
}

void open_log_file(void)
{
    if (file || error_message)
        return;
    EFI_STATUS status = create_log_file();
    if (status != EFI_SUCCESS) {
        file = nullptr;
        /* U-Boot, and OVMF's volume for QEMU's -kernel, return EFI_NOT_FOUND if they cannot create a file. */
        error_message =
            status == EFI_NOT_FOUND ? "the volume does not accept new files" : firmware_get_status_string(status);
    }
}

static void close_file_on_error(EFI_STATUS status)
{
    if (status == EFI_SUCCESS)
        return;
    error_message = firmware_get_status_string(status);
    if (flushed_once)
        file->Close(file);
    else
        file->Delete(file); /* Otherwise each boot would leave an empty log on a full volume. */
    file = nullptr;
}

static void write_buffer(void)
{
    UINTN size = buffered_size;
    EFI_STATUS status = file->Write(file, &size, buffer);
    close_file_on_error(status == EFI_SUCCESS && size < buffered_size ? EFI_VOLUME_FULL : status);
    buffered_size = 0;
}

void log_file_write_line(const char *line, size_t length)
{
    if (file && buffered_size + length >= BUFFER_SIZE)
        write_buffer();
    if (!file)
        return;
    memcpy(buffer + buffered_size, line, length);
    buffer[buffered_size + length] = '\n';
    buffered_size += length + 1;
}

void flush_log_file(void)
{
    if (!file || !buffered_size)
        return;
    write_buffer();
    if (file)
        close_file_on_error(file->Flush(file));
    flushed_once = true;
}

void close_log_file(void)
{
    flush_log_file();
    if (file)
        file->Close(file);
    file = nullptr;
    free(buffer);
}

const char *log_file_get_name(void)
{
    return file ? name : nullptr;
}

const char *log_file_get_error(void)
{
    return error_message;
}
