/* A watchdog source on the MC146818 RTC's alarm. Its resolution is 1 s, but unlike the PIT, whose maximum is 55 ms, it
 * can span a long sample without an interrupt. */
#include "boot/uefi/timer.h"
#include "boot/uefi/x86.h"
#include "boot/watchdog/sources.h"

enum { INDEX_PORT = 0x70, DATA_PORT = 0x71, INDEX_NMI_DISABLE = 0x80 };
enum { SECONDS, SECONDS_ALARM, MINUTES, MINUTES_ALARM, HOURS, HOURS_ALARM, REGISTER_A = 10, REGISTER_B, REGISTER_C };
enum { A_UIP = 0x80, B_DM_BINARY = 0x04, B_UIE = 0x10, B_AIE = 0x20, B_PIE = 0x40, B_SET = 0x80 };
enum { MICROSECONDS_PER_SECOND = 1000000, SECONDS_PER_HOUR = 3600, ALARM_DONT_CARE = 0xff };

static const uint8_t modified_registers[] = { REGISTER_B, SECONDS_ALARM, MINUTES_ALARM, HOURS_ALARM };
static uint8_t saved_values[ARRAY_LENGTH(modified_registers)];

static uint8_t read_rtc(uint8_t index)
{
    ioport_write_u8(INDEX_PORT, index | (ioport_read_u8(INDEX_PORT) & INDEX_NMI_DISABLE));
    return ioport_read_u8(DATA_PORT);
}

static void write_rtc(uint8_t index, uint8_t value)
{
    ioport_write_u8(INDEX_PORT, index | (ioport_read_u8(INDEX_PORT) & INDEX_NMI_DISABLE));
    ioport_write_u8(DATA_PORT, value);
}

static unsigned get_digit_base(void)
{
    return saved_values[0] & B_DM_BINARY ? 10 : 16;
}

static unsigned read_time_field(uint8_t index)
{
    uint8_t value = read_rtc(index);
    return value / get_digit_base() * 10 + value % get_digit_base();
}

static void write_time_field(uint8_t index, uint64_t number)
{
    write_rtc(index, (uint8_t)(number / 10 * get_digit_base() + number % 10));
}

static unsigned read_second_of_hour(void)
{
    enum { UPDATE_MICROSECONDS_MAX = 10000 };
    uint64_t deadline = compute_deadline(UPDATE_MICROSECONDS_MAX);
    unsigned seconds, minutes;
    do {
        seconds = read_time_field(SECONDS);
        minutes = read_time_field(MINUTES);
    } while (((read_rtc(REGISTER_A) & A_UIP) || seconds != read_time_field(SECONDS)) && cpu_read_tsc() < deadline);
    return minutes * 60 + seconds;
}

static void set_rtc_timeout(uint64_t microseconds)
{
    write_rtc(REGISTER_B, saved_values[0]);
    uint64_t alarm_second =
        (read_second_of_hour() + (microseconds + MICROSECONDS_PER_SECOND - 1) / MICROSECONDS_PER_SECOND + 1) %
        SECONDS_PER_HOUR;
    write_time_field(SECONDS_ALARM, alarm_second % 60);
    write_time_field(MINUTES_ALARM, alarm_second / 60);
    write_rtc(HOURS_ALARM, ALARM_DONT_CARE);
    read_rtc(REGISTER_C); /* Clears the flags, which deasserts the interrupt line. */
    write_rtc(REGISTER_B, saved_values[0] | B_AIE);
}

static bool open_rtc(const struct watchdog_source *, uint32_t apic_id, uint64_t max_microseconds)
{
    for (size_t i = 0; i < ARRAY_LENGTH(modified_registers); i++)
        saved_values[i] = read_rtc(modified_registers[i]);
    return !(saved_values[0] & (B_UIE | B_AIE | B_PIE | B_SET)) &&
           max_microseconds / MICROSECONDS_PER_SECOND + 2 < SECONDS_PER_HOUR &&
           ioapic_acquire_pin(ioapic_get_rtc_pin(), apic_id);
}

static void close_rtc(void)
{
    for (size_t i = 0; i < ARRAY_LENGTH(modified_registers); i++)
        write_rtc(modified_registers[i], saved_values[i]);
    read_rtc(REGISTER_C);
    ioapic_release_pin();
}

const struct watchdog_source rtc_watchdog = { "rtc", open_rtc, set_rtc_timeout, close_rtc,
                                              .max_latency_microseconds = 2 * MICROSECONDS_PER_SECOND };
