/* The names that libpfc gives to MSRs, for pfcRdMSR. The addresses are from the Intel SDM, volume 4. */
#ifndef LIBPFCMSR_H
#define LIBPFCMSR_H

#define MSR_PLATFORM_INFO                0x0ce
#define MSR_IA32_PERFEVTSEL0             0x186
#define MSR_IA32_PERF_STATUS             0x198
#define MSR_IA32_PERF_CTL                0x199
#define MSR_IA32_CLOCK_MODULATION        0x19a
#define MSR_IA32_THERM_INTERRUPT         0x19b
#define MSR_IA32_THERM_STATUS            0x19c
#define MSR_IA32_MISC_ENABLE             0x1a0
#define MSR_IA32_TEMPERATURE_TARGET      0x1a2
#define MSR_IA32_ENERGY_PERF_BIAS        0x1b0
#define MSR_IA32_PACKAGE_THERM_STATUS    0x1b1
#define MSR_IA32_PACKAGE_THERM_INTERRUPT 0x1b2
#define MSR_IA32_FIXED_CTR0              0x309
#define MSR_IA32_PERF_CAPABILITIES       0x345
#define MSR_IA32_FIXED_CTR_CTRL          0x38d
#define MSR_IA32_PERF_GLOBAL_STATUS      0x38e
#define MSR_IA32_PERF_GLOBAL_CTRL        0x38f
#define MSR_IA32_PERF_GLOBAL_OVF_CTRL    0x390
#define MSR_PEBS_FRONTEND                0x3f7
#define MSR_IA32_A_PMC0                  0x4c1
#define MSR_CORE_PERF_LIMIT_REASONS      0x690
#define MSR_IA32_PKG_HDC_CTL             0xdb0
#define MSR_IA32_PM_CTL1                 0xdb1
#define MSR_IA32_THREAD_STALL            0xdb2

#endif
