#include "bench/session/msr_overrides.h"

#include <stdlib.h>

#include "pmu/cpu/msr.h"

struct saved_msr {
    unsigned cpu;
    struct msr_journal_entry entry;
    bool is_restored;
};

struct msr_overrides {
    size_t count, capacity;
    struct saved_msr saved[];
};

size_t msr_overrides_get_count(const struct session *session)
{
    return session->msr_overrides ? session->msr_overrides->count : 0;
}

static bool reserve_capacity(struct session *session)
{
    size_t count = msr_overrides_get_count(session);
    if (session->msr_overrides && count + CONTROL_MSRS_MAX <= session->msr_overrides->capacity)
        return true;
    size_t capacity = 2 * count + 16;
    struct msr_overrides *grown = realloc(session->msr_overrides, sizeof *grown + capacity * sizeof *grown->saved);
    if (!grown)
        return false;
    grown->count = count;
    grown->capacity = capacity;
    session->msr_overrides = grown;
    return true;
}

static void save_original_value(struct msr_overrides *overrides, size_t mark, struct saved_msr msr)
{
    for (size_t i = mark; i < overrides->count; i++)
        if (overrides->saved[i].cpu == msr.cpu && overrides->saved[i].entry.address == msr.entry.address)
            return;
    overrides->saved[overrides->count++] = msr;
}

struct msr_override_request {
    const struct core *core;
    msr_settings_builder *build_settings;
    const void *argument;
    struct msr_change_list *changes;
    struct error *error;
    bool succeeded;
};

static bool apply_msr_setting(const struct msr_setting *setting, struct msr_change_report *report, struct error *error)
{
    *report = (struct msr_change_report){ .address = setting->address };
    if (!read_msr_safe(setting->address, &report->old_value))
        return error_set(error, "MSR 0x%x cannot be read, so it could not be restored", setting->address);
    uint64_t requested = (report->old_value & ~setting->mask) | setting->bits;
    if (requested != report->old_value && !write_msr_safe(setting->address, requested))
        return error_set(error, "MSR 0x%x rejects the value 0x%llx", setting->address, (unsigned long long)requested);
    if (read_msr_safe(setting->address, &report->new_value) && !((report->new_value ^ requested) & setting->mask))
        return true;
    write_msr_safe(setting->address, report->old_value);
    return error_set(error,
                     "MSR 0x%x reads back as 0x%llx, not 0x%llx: firmware has locked it, or a hypervisor ignores it",
                     setting->address, (unsigned long long)report->new_value, (unsigned long long)requested);
}

static void apply_override_on_cpu(void *argument)
{
    struct msr_override_request *request = argument;
    struct msr_change_list *changes = request->changes;
    struct msr_setting settings[CONTROL_MSRS_MAX] = {};
    request->succeeded = request->build_settings(request->core, request->argument, settings, request->error);
    for (size_t i = 0; request->succeeded && i < CONTROL_MSRS_MAX && (i == 0 || settings[i].mask); i++) {
        request->succeeded = apply_msr_setting(&settings[i], &changes->reports[i], request->error);
        changes->count += request->succeeded;
    }
}

bool msr_overrides_apply(struct session *session, const struct core *core, size_t mark,
                         msr_settings_builder *build_settings, const void *argument, struct msr_change_list *changes,
                         struct error *error)
{
    if (!core->capabilities.has_ring0)
        return error_set(error, "pmuboot never writes an MSR from Linux: boot the image");
    if (session->restricted)
        return error_set(error, "Secure Boot is on, so only a plan embedded before signing may write MSRs");
    if (!reserve_capacity(session))
        return error_set(error, "out of memory");
    struct msr_override_request request = { core, build_settings, argument, changes, error, false };
    changes->count = 0;
    bool succeeded = platform_run_on_cpu(core->index, apply_override_on_cpu, &request, error) && request.succeeded;
    for (const struct msr_change_report *report = changes->reports; report < changes->reports + changes->count;
         report++)
        if (report->new_value != report->old_value)
            save_original_value(
                session->msr_overrides, mark,
                (struct saved_msr){ .cpu = core->index, .entry = { report->address, report->old_value } });
    return succeeded;
}

static void restore_msr_on_cpu(void *argument)
{
    struct saved_msr *msr = argument;
    msr->is_restored = msr_restore_entry(&msr->entry);
}

void msr_overrides_restore(struct session *session, size_t mark)
{
    while (msr_overrides_get_count(session) > mark) {
        struct saved_msr *msr = &session->msr_overrides->saved[--session->msr_overrides->count];
        if (!platform_run_on_cpu(msr->cpu, restore_msr_on_cpu, msr, &(struct error){}) || !msr->is_restored)
            log_error(&session->log, nullptr, "MSR 0x%x of CPU %u cannot be restored to 0x%llx until a reset",
                      msr->entry.address, msr->cpu, (unsigned long long)msr->entry.saved_value);
    }
    if (!mark) {
        free(session->msr_overrides);
        session->msr_overrides = nullptr;
    }
}
