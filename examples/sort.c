/* An insertion sort, whole and by region: pmuboot run --file sort.c */
#include <assert.h>
#include <pmuboot.h>

enum { COUNT = 200 };

static uint32_t *numbers;

PMUBOOT_SETUP_ONCE
{
    numbers = malloc(COUNT * sizeof *numbers);
    assert(numbers);
}

/* Each sample sorts the same numbers. */
PMUBOOT_SETUP
{
    uint32_t state = 1;
    for (int i = 0; i < COUNT; i++)
        numbers[i] = state = state * 1664525 + 1013904223;
    printf("sorting %d numbers\n", COUNT);
}

PMUBOOT_KERNEL(sort)
{
    PMUBOOT_BEGIN(insert);
    for (int i = 1; i < COUNT; i++) {
        uint32_t number = numbers[i];
        int place = i;
        for (; place && numbers[place - 1] > number; place--)
            numbers[place] = numbers[place - 1];
        numbers[place] = number;
    }
    PMUBOOT_END(insert);

    PMUBOOT_BEGIN(verify);
    int out_of_order = 0;
    for (int i = 1; i < COUNT; i++)
        out_of_order += numbers[i - 1] > numbers[i];
    PMUBOOT_KEEP(out_of_order);
    PMUBOOT_END(verify);
}
