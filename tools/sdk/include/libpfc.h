/* The interface of Olexa Bilaniuk's libpfc, for `pmuboot run --file NAME.c`. It needs no kernel module.
 * Slots 0, 1 and 2 count instructions, core cycles and reference cycles; the rest are programmable. */
#ifndef LIBPFC_H
#define LIBPFC_H

#include <stdint.h>

#include "libpfcmsr.h"

typedef uint64_t PFC_CFG;
typedef int64_t PFC_CNT;

#define PFC_FIXEDCNT_INSTRUCTIONS_RETIRED 0
#define PFC_FIXEDCNT_CPU_CLK_UNHALTED     1
#define PFC_FIXEDCNT_CPU_CLK_REF_TSC      2

#define PFC_ERR_OK              0
#define PFC_ERR_OPENING_SYSFILE (-1)
#define PFC_ERR_PWRITE_FAILED   (-2)
#define PFC_ERR_PWRITE_TOO_FEW  (-3)
#define PFC_ERR_CPU_PIN_FAILED  (-4)
#define PFC_ERR_CR4_PCE_NOT_SET (-5)
#define PFC_ERR_AFFINITY_FAILED (-6)
#define PFC_ERR_READING_MASKS   (-7)

/* These return 0 or an error. */
int pfcInit(void);
int pfcPinThread(int core);
int pfcWrCfgs(int first, int count, const PFC_CFG *configs);

/* These return the number of bytes copied, or -1. */
int pfcRdCfgs(int first, int count, PFC_CFG *configs);
int pfcWrCnts(int first, int count, const PFC_CNT *counts);
int pfcRdCnts(int first, int count, PFC_CNT *counts);
int pfcRdMSR(uint64_t address, uint64_t *value);

void pfcFini(void);
PFC_CFG pfcParseCfg(const char *text); /* Returns 0 (slot disabled) for an empty or unknown event. */
void pfcDumpEvts(void);
const char *pfcErrorString(int error);

/* Each pair adds what ran between the two to an array of 7 counts. */
#define PFCSTART(counts) PFC_READ_ALL_("sub", counts)
#define PFCEND(counts)   PFC_READ_ALL_("add", counts)

/* Subtracts the overhead of `pairs` PFCSTART/PFCEND pairs from `counts`. */
void pfcRemoveBias(PFC_CNT *counts, int64_t pairs);

/* --- Implementation of the macros above. --- */

/* The loader fills the 7 bytes with `mov ecx, COUNTER` and `rdpmc`, for whichever counter has the slot. */
#define PFC_READ_(operation, slot)                                                                                     \
    ".pushsection .pmuboot.sites, \"a\"\n.balign 4\n.long 7470f - ., " slot "\n.popsection\n"                          \
    "7470: .fill 7, 1, 0xcc\n"                                                                                         \
    "shl $32, %%rdx\n"                                                                                                 \
    "or %%rax, %%rdx\n"                                                                                                \
    "add pfc_offsets + 8 * " slot "(%%rip), %%rdx\n" operation " %%rdx, 8 * " slot "(%%r11)\n"

#define PFC_READ_ALL_(operation, counts)                                                                               \
    __asm__ volatile("lea %0, %%r11\nlfence\n" PFC_READ_(operation, "0") PFC_READ_(operation, "1")                     \
                         PFC_READ_(operation, "2") PFC_READ_(operation, "3") PFC_READ_(operation, "4")                 \
                             PFC_READ_(operation, "5") PFC_READ_(operation, "6") "lfence"                              \
                     :                                                                                                 \
                     : "m"(*(char *)(counts))                                                                          \
                     : "memory", "cc", "rax", "rcx", "rdx", "r11")

#endif
