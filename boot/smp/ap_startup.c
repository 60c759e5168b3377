#include "boot/smp/ap_startup.h"

#include "boot/smp/processor.h"
#include "boot/uefi/timer.h"

enum { POLL_MICROSECONDS = 1000, HANDSHAKE_MICROSECONDS = 2000000, EVENT_LATENCY_MICROSECONDS = 300000 };

/* Firmware that ignores the event of StartupAllAPs blocks until the APs return, which parked APs never do. An AP
 * therefore parks only once the call has returned on the BSP, and otherwise cancels the parking for all APs. */
enum parking_state { PARKING_UNDECIDED, PARKING_CONFIRMED, PARKING_CANCELLED };
static volatile enum parking_state parking_state;
static EFI_EVENT aps_finished_event;

/* The first proposal of any CPU wins. Returns whether the APs park. */
static bool decide_parking(enum parking_state proposal)
{
    __sync_bool_compare_and_swap(&parking_state, PARKING_UNDECIDED, proposal);
    return parking_state == PARKING_CONFIRMED;
}

static void EFIAPI run_ap_entry(void *)
{
    UINTN number;
    (void)SPIN_UNTIL(parking_state != PARKING_UNDECIDED, HANDSHAKE_MICROSECONDS);
    if (!decide_parking(PARKING_CANCELLED) || processors.services->WhoAmI(processors.services, &number) != EFI_SUCCESS)
        return;
    for (struct processor *processor = processors.list; processor < processors.list + processors.count; processor++)
        if (processor->firmware_index == number)
            processor_run_task_loop(processor);
}

/* An event that was not signaled stays open, because the firmware may still signal it. */
static void wait_for_finished_event(uint64_t microseconds)
{
    for (uint64_t deadline = compute_deadline(microseconds); cpu_read_tsc() < deadline;) {
        if (firmware.boot->CheckEvent(aps_finished_event) != EFI_NOT_READY) {
            firmware.boot->CloseEvent(aps_finished_event);
            return;
        }
        firmware.boot->Stall(POLL_MICROSECONDS);
    }
}

void park_aps(void)
{
    if (firmware.boot->CreateEvent(0, 0, nullptr, nullptr, &aps_finished_event) != EFI_SUCCESS)
        return;
    EFI_STATUS status = processors.services->StartupAllAPs(processors.services, run_ap_entry, FALSE, aps_finished_event,
                                                           0, nullptr, nullptr);
    processors.parking_enabled = decide_parking(status == EFI_SUCCESS ? PARKING_CONFIRMED : PARKING_CANCELLED);
    if (status != EFI_SUCCESS)
        firmware.boot->CloseEvent(aps_finished_event);
    else if (!processors.parking_enabled)
        wait_for_finished_event(EVENT_LATENCY_MICROSECONDS);
    uint64_t deadline = compute_deadline(AP_TIMEOUT_MICROSECONDS);
    for (unsigned i = 0; processors.parking_enabled && i < processors.count; i++)
        while (i != processors.bsp_index && !processors.list[i].parked && cpu_read_tsc() < deadline)
            firmware.boot->Stall(POLL_MICROSECONDS);
}

void wait_for_ap_return(void)
{
    wait_for_finished_event(AP_TIMEOUT_MICROSECONDS);
}

static void EFIAPI acknowledge_call(void *processor)
{
    ((struct processor *)processor)->has_responded = true;
}

static void EFIAPI run_blocking_task(void *processor)
{
    processor_run_task(processor);
}

static bool call_ap(struct processor *processor, mp_procedure procedure, UINTN timeout_microseconds)
{
    return processors.services->StartupThisAP(processors.services, procedure, processor->firmware_index, nullptr,
                                              timeout_microseconds, processor, nullptr) == EFI_SUCCESS;
}

bool run_on_ap_blocking(struct cpu_task *task, struct error *error)
{
    struct processor *processor = &processors.list[task->cpu];
    /* A task's duration is unknown, so only the first call, which does no work, can have a timeout. */
    if (!processor->has_responded)
        (void)call_ap(processor, acknowledge_call, AP_TIMEOUT_MICROSECONDS);
    processor->task = task;
    if (!processor->has_responded || !call_ap(processor, run_blocking_task, 0))
        return error_set(error, "the firmware could not start CPU %u", task->cpu);
    return !processor->failed || error_set(error, "%s", processor->error.message);
}
