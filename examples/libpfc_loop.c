/* A program for libpfc, as it would be written for Linux: pmuboot run --file libpfc_loop.c */
#include <libpfc.h>
#include <stdio.h>

int main(void)
{
    PFC_CFG configs[7] = { 2, 2, 2 };
    PFC_CNT counts[7] = { 0 };

    int error = pfcPinThread(0);
    if (!error)
        error = pfcInit();
    if (!error) {
        configs[3] = pfcParseCfg("br_inst_retired.all_branches");
        error = pfcWrCfgs(0, 7, configs);
    }
    if (error) {
        printf("%s\n", pfcErrorString(error));
        return 1;
    }

    PFCSTART(counts);
    __asm__ volatile("mov $1000, %%ecx; 1: dec %%ecx; jnz 1b" : : : "rcx");
    PFCEND(counts);
    pfcRemoveBias(counts, 1);

    printf("instructions %lld\n", (long long)counts[PFC_FIXEDCNT_INSTRUCTIONS_RETIRED]);
    printf("cycles       %lld\n", (long long)counts[PFC_FIXEDCNT_CPU_CLK_UNHALTED]);
    printf("branches     %lld\n", (long long)counts[3]);
    pfcFini();
    return 0;
}
