/* The `image` command. */
#include <stdlib.h>
#include <sys/stat.h>

#include "lib/text/string_utils.h"
#include "tools/pmuboot/image/disk.h"
#include "tools/pmuboot/image/pack.h"
#include "tools/pmuboot/os/files.h"
#include "tools/pmuboot/os/print_error.h"

OPTION(image_output_option, .name = "output", .short_name = 'o', .commands = "image", .kind = OPTION_STRING,
       .value_syntax = "FILE", .linux_only = true,
       .help = "The output file: NAME.efi is an application, NAME.iso a CD and disk image, any other a disk image");
OPTION(sector_size_option, .name = "sector-size", .commands = "image", .kind = OPTION_CHOICE,
       .value_syntax = "512|2048|4096", .linux_only = true,
       .help = "The logical sector size of the target drive: 4096 for a 4Kn disk (default 512)");

static bool validate_image_options(const struct invocation *invocation, struct error *error)
{
    const char *output_path = option_get_string(invocation, &image_output_option);
    if (!output_path)
        return error_set(error, "'image' needs -o FILE, such as -o stick.img, -o cd.iso or -o pmuboot.efi");
    return !option_is_given(invocation, &sector_size_option) || !string_matches_glob("*.efi", output_path) ||
           error_set(error, "--sector-size applies to a disk image, but '%s' is an application", output_path);
}

static bool validate_output_path(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISBLK(status.st_mode))
        return error_set(error, "'%s' is a disk: write an image file, and copy it to the USB drive with dd", path);
    char *application = find_installed_file("pmuboot.efi", error);
    bool is_application = application && is_same_file(path, application), found = application;
    free(application);
    if (is_application)
        return error_set(
            error, "'%s' is the application that every image is made from: choose another name or directory", path);
    return found;
}

static bool pack_valid_plan(struct payload *payload, const char *plan_path, const char *output_path,
                            struct error *error)
{
    struct plan_error_list plan_errors = { .is_strict = true };
    bool packed = pack_plan(payload, plan_path, output_path, &plan_errors, error);
    for (size_t i = 0; i < plan_errors.count; i++)
        print_error("%s: line %u: %s", plan_path, plan_errors.items[i].line_number, plan_errors.items[i].message);
    if (packed && plan_errors.count)
        packed = error_set(error, "the plan has errors, so '%s' was not written", output_path);
    plan_errors_free(&plan_errors);
    return packed;
}

static bool write_image(const struct payload *payload, const char *output_path, size_t sector_size, struct error *error)
{
    bool is_efi = string_matches_glob("*.efi", output_path);
    struct disk_format format = { .sector_size = sector_size, .is_iso = string_matches_glob("*.iso", output_path) };
    struct file_contents efi;
    if (!pack_efi_application(is_efi && payload->plan ? payload : nullptr, &efi, error))
        return false;
    bool written = is_efi ? file_write(output_path, efi.bytes, efi.size, error)
                          : disk_write_image(output_path, format, &efi, payload, error);
    free(efi.bytes);
    return written;
}

static int run_image(const struct invocation *invocation)
{
    const char *plan_path = option_get_string(invocation, &plan_option),
               *output_path = option_get_string(invocation, &image_output_option);
    const char *sector_size_string = option_get_string(invocation, &sector_size_option);
    size_t sector_size = sector_size_string ? strtoul(sector_size_string, nullptr, 10) : DISK_SECTOR_SIZE_DEFAULT;
    struct payload payload = {};
    struct error error;
    bool succeeded = validate_output_path(output_path, &error) &&
                     (!plan_path || pack_valid_plan(&payload, plan_path, output_path, &error)) &&
                     write_image(&payload, output_path, sector_size, &error);
    payload_free(&payload);
    if (!succeeded)
        print_error("%s", error.message);
    return succeeded ? STATUS_OK : STATUS_USAGE;
}

COMMAND(image_command, .name = "image",
        .summary = "Make a USB disk image, an ISO or one .efi, with a plan and its kernels inside",
        .example = "image -o stick.img\n"
                   "image --plan lab.plan -o stick.img\n"
                   "image --plan lab.plan -o cd.iso\n"
                   "image --plan lab.plan -o pmuboot.efi",
        .validate = validate_image_options, .run_on_linux = run_image);
