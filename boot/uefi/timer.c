#include "boot/uefi/timer.h"

#include <string.h>

#include "bench/platform/platform.h"
#include "boot/uefi/firmware.h"
#include "boot/uefi/x86.h"
#include "pmu/cpu/clock.h"

#define PM_TIMER_HZ   3579545
#define PM_TIMER_MASK 0xffffffU /* The counter has 24 or 32 bits. */

static uint64_t tsc_khz = 4000000; /* An estimate until platform_calibrate_tsc runs. */

uint64_t convert_us_to_ticks(uint64_t microseconds)
{
    return microseconds * tsc_khz / 1000;
}

uint64_t convert_ticks_to_us(uint64_t ticks)
{
    return ticks * 1000 / tsc_khz;
}

uint64_t compute_deadline(uint64_t microseconds)
{
    return cpu_read_tsc() + convert_us_to_ticks(microseconds);
}

static uint16_t find_pm_timer_port(void)
{
    enum { PM_TMR_BLK = 76, X_PM_TMR_BLK = 208, SYSTEM_IO = 1, GAS_ADDRESS = 4, GAS_SIZE = 12 };
    size_t size;
    uint64_t port = 0;
    const uint8_t *fadt = firmware_find_acpi_table("FACP", &size);
    if (fadt && size >= X_PM_TMR_BLK + GAS_SIZE && fadt[X_PM_TMR_BLK] == SYSTEM_IO)
        memcpy(&port, fadt + X_PM_TMR_BLK + GAS_ADDRESS, sizeof port);
    if (fadt && size >= PM_TMR_BLK + sizeof(uint32_t) && !port)
        memcpy(&port, fadt + PM_TMR_BLK, sizeof(uint32_t));
    return port <= UINT16_MAX ? (uint16_t)port : 0;
}

static uint64_t read_pm_timer(void *port)
{
    return ioport_read_u32(*(const uint16_t *)port);
}

static uint64_t calibrate_tsc_with_pm_timer(void)
{
    enum { STALL_MICROSECONDS = 10000, TIMER_TICKS_MIN = 10000, ATTEMPT_COUNT = 8 };
    uint16_t port = find_pm_timer_port();
    if (!port)
        return 0;
    struct timer_sample first = sample_tsc_and_timer(read_pm_timer, &port, ATTEMPT_COUNT);
    firmware.boot->Stall(STALL_MICROSECONDS);
    struct timer_sample last = sample_tsc_and_timer(read_pm_timer, &port, ATTEMPT_COUNT);
    uint64_t timer_ticks = (last.timer - first.timer) & PM_TIMER_MASK;
    return timer_ticks >= TIMER_TICKS_MIN ? (last.tsc - first.tsc) * PM_TIMER_HZ / timer_ticks : 0;
}

/* Stall can only overshoot, so the shortest attempt is the most accurate. */
static uint64_t calibrate_tsc_with_stall(void)
{
    enum { ATTEMPT_COUNT = 3, STALLS_PER_SECOND = 20 };
    uint64_t min_elapsed = UINT64_MAX;
    for (unsigned i = 0; i < ATTEMPT_COUNT; i++) {
        uint64_t before = cpu_read_tsc();
        firmware.boot->Stall(1000000 / STALLS_PER_SECOND);
        uint64_t elapsed = cpu_read_tsc() - before;
        min_elapsed = MIN(min_elapsed, elapsed);
    }
    return min_elapsed * STALLS_PER_SECOND;
}

struct tsc_calibration platform_calibrate_tsc(void)
{
    struct tsc_calibration calibration = { .hz = calibrate_tsc_with_pm_timer(), .timer = "acpi-pm-timer" };
    if (!calibration.hz)
        calibration = (struct tsc_calibration){ .hz = calibrate_tsc_with_stall(), .timer = "firmware-stall" };
    if (calibration.hz >= 1000)
        tsc_khz = calibration.hz / 1000;
    return calibration;
}

void platform_sleep(uint64_t microseconds)
{
    enum { TIMER_UNITS_PER_MICROSECOND = 10 };
    EFI_EVENT timer;
    if (firmware.boot->CreateEvent(EVT_TIMER, 0, nullptr, nullptr, &timer) != EFI_SUCCESS) {
        firmware.boot->Stall(microseconds);
        return;
    }
    if (firmware.boot->SetTimer(timer, TimerRelative, microseconds * TIMER_UNITS_PER_MICROSECOND) == EFI_SUCCESS)
        firmware.boot->WaitForEvent(1, &timer, &(UINTN){});
    firmware.boot->CloseEvent(timer);
}

const struct os_clock_ops *platform_get_os_clock_ops(void)
{
    return nullptr;
}
