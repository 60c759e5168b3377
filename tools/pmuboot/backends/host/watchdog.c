#include "tools/pmuboot/backends/host/watchdog.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <x86intrin.h>

#include "bench/platform/platform.h"
#include "tools/pmuboot/os/clock.h"

enum {
    SLACK_DIVISOR = 8,
    EXTENSIONS_MAX = 8, /* Code that sleeps in a system call uses no CPU time, and must still end. */
};

static struct {
    timer_t signal_timer;
    timer_t kill_timer; /* Sends SIGKILL, for code that has blocked WATCHDOG_SIGNAL. */
    double ns_per_tick;
    uint64_t timeout_ticks, timeout_ns; /* 0 while the timers are stopped. */
    uint64_t start_tsc;
    uint64_t start_cpu_time_ns;
    unsigned extension_count;
} watchdog;

static bool create_timer(clockid_t clock, int signal, timer_t *timer)
{
    struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = signal, ._sigev_un._tid = gettid() };
    return timer_create(clock, &event, timer) == 0;
}

/* An `ns` of 0 stops the timer. */
static void set_timer(timer_t timer, uint64_t ns)
{
    struct itimerspec setting = { .it_value = { (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) } };
    (void)timer_settime(timer, 0, &setting, nullptr);
}

bool host_watchdog_open(struct error *error)
{
    watchdog.timeout_ticks = watchdog.timeout_ns = 0;
    watchdog.ns_per_tick = NS_PER_SECOND / (double)platform_calibrate_tsc().hz;
    if (create_timer(CLOCK_MONOTONIC, WATCHDOG_SIGNAL, &watchdog.signal_timer)) {
        if (create_timer(CLOCK_THREAD_CPUTIME_ID, SIGKILL, &watchdog.kill_timer))
            return true;
        (void)timer_delete(watchdog.signal_timer);
    }
    return error_set(error, "cannot create a timer: %s", strerror(errno));
}

void host_watchdog_close(void)
{
    (void)timer_delete(watchdog.signal_timer);
    (void)timer_delete(watchdog.kill_timer);
}

void host_watchdog_set_timeout(uint64_t ticks)
{
    uint64_t now = __rdtsc();
    if (ticks == watchdog.timeout_ticks && (!ticks || now - watchdog.start_tsc < ticks / SLACK_DIVISOR))
        return;
    watchdog.timeout_ticks = ticks;
    watchdog.start_tsc = now;
    watchdog.extension_count = 0;
    watchdog.start_cpu_time_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t ns = watchdog.timeout_ns = (uint64_t)((double)ticks * watchdog.ns_per_tick);
    set_timer(watchdog.signal_timer, ticks ? ns + ns / SLACK_DIVISOR + 1 : 0);
    set_timer(watchdog.kill_timer, ticks ? 3 * ns + 2 * NS_PER_SECOND : 0);
}

bool host_watchdog_has_expired(void)
{
    uint64_t used_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - watchdog.start_cpu_time_ns;
    if (used_ns >= watchdog.timeout_ns || watchdog.extension_count++ == EXTENSIONS_MAX)
        return true;
    set_timer(watchdog.signal_timer, watchdog.timeout_ns);
    return false;
}
