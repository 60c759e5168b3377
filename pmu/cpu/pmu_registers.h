/* The core PMU's registers. Intel SDM volume 3B, "Performance Monitoring"; AMD APM volume 2, section 13.2. */
#pragma once

#include "lib/math/base.h"

/* IA32_PERFEVTSELx and PERF_CTLx. */
#define EVTSEL_EVENT      BITS(7, 0)
#define EVTSEL_UMASK      BITS(15, 8)
#define EVTSEL_USR        BIT(16)
#define EVTSEL_OS         BIT(17)
#define EVTSEL_EDGE       BIT(18)
#define EVTSEL_PC         BIT(19) /* Intel */
#define EVTSEL_INT        BIT(20)
#define EVTSEL_ANY        BIT(21) /* Intel */
#define EVTSEL_EN         BIT(22)
#define EVTSEL_INV        BIT(23)
#define EVTSEL_CMASK      BITS(31, 24)
#define EVTSEL_IN_TX      BIT(32)      /* Intel */
#define EVTSEL_IN_TXCP    BIT(33)      /* Intel */
#define EVTSEL_EQ         BIT(36)      /* Intel */
#define EVTSEL_UMASK2     BITS(47, 40) /* Intel */
#define EVTSEL_EVENT_HIGH BITS(35, 32) /* AMD: EventSelect[11:8] */

/* The bits that the driver adds to an event's config. */
#define EVTSEL_CONTROL_BITS (EVTSEL_USR | EVTSEL_OS | EVTSEL_INT | EVTSEL_EN)

#define IA32_PMC0                 0xc1
#define IA32_PERFEVTSEL0          0x186
#define IA32_FIXED_CTR0           0x309
#define IA32_PERF_GLOBAL_STATUS   0x38e
#define IA32_PERF_GLOBAL_CTRL     0x38f
#define IA32_PERF_GLOBAL_OVF_CTRL 0x390
#define IA32_A_PMC0               0x4c1
#define IA32_PMC_GP0_CTR          0x1900 /* From version 6, each counter has four consecutive addresses. */
#define IA32_PMC_GP0_CFG_A        0x1901
#define IA32_PMC_FX0_CTR          0x1980
#define IA32_PMC_STRIDE           4

#define GLOBAL_STATUS_CTR_FRZ BIT(59)

#define IA32_FIXED_CTR_CTRL 0x38d /* Four bits for each counter. */
#define FIXED_CTRL_OS       BIT(0)
#define FIXED_CTRL_USR      BIT(1)
#define FIXED_CTRL_ANY      BIT(2)
#define FIXED_CTRL_PMI      BIT(3)
#define FIXED_CTRL_BITS     4

#define IA32_PERF_CAPABILITIES     0x345
#define PERF_CAPABILITIES_FW_WRITE BIT(13)

#define MSR_SMI_COUNT 0x34

#define IA32_MISC_ENABLE               0x1a0
#define MISC_ENABLE_LIMIT_CPUID_MAXVAL BIT(22)

#define AMD_DE_CFG              0xc0011029
#define DE_CFG_LFENCE_SERIALIZE BIT(1)

#define RDPMC_FIXED 0x40000000

#define AMD_PERF_LEGACY_CTL0            0xc0010000
#define AMD_PERF_LEGACY_CTR0            0xc0010004
#define AMD_PERF_CTL0                   0xc0010200 /* Control and counter alternate. */
#define AMD_PERF_CTR0                   0xc0010201
#define AMD_PERF_CNTR_GLOBAL_STATUS     0xc0000300
#define AMD_PERF_CNTR_GLOBAL_CTL        0xc0000301
#define AMD_PERF_CNTR_GLOBAL_STATUS_CLR 0xc0000302

#define AMD_EVENT_FLOPS 0x003 /* Needs Merge on the next counter, from family 17h. */
#define AMD_EVENT_MERGE (EVTSEL_EVENT_HIGH | EVTSEL_EVENT)
