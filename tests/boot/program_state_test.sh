#!/usr/bin/env bash
# The state in which compiled code starts: its section, its alignment, its stack and its data.
source tests/lib.sh

# Each ends in ud2 or abort if its state is wrong, so a result is the assertion.
cat >"$work/aligned.asm" <<'END'
    mov ecx, 4
    align BOUNDARY
top: dec ecx
    jnz top
    lea eax, [top]
    test eax, BOUNDARY - 1
    jz done
    ud2
done:
END
for boundary in 8 32 4096; do sed "s/BOUNDARY/$boundary/" "$work/aligned.asm" >"$work/align$boundary.asm"; done
cat >"$work/attribute.asm" <<'END'
section .text align=32
top: lea eax, [top]
    test al, 31
    jz done
    ud2
done:
END
cat >"$work/setup_aligned.asm" <<'END'
section .init
    jmp load
    align 16
constant: dq 1, 2
load: movaps xmm0, [constant]
section .text
    nop
END
cat >"$work/offset.asm" <<'END'
section .data
%define ONE dq 1
%macro pair 1
    dq %1, %1
%endmacro
ALIGN 16
struc node
next resq 1
endstruc
istruc node
at next, dq 0
iend
one ONE
two pair 2
three: times 3 ONE
section .text.helper
helper: ret
section .text
top: lea ecx, [top]
    and ecx, 63
    inc ecx
again: loop again
    call helper
END
cat >"$work/red_zone.asm" <<'END'
section .data
    dq 1
section .text
    mov qword [rsp - 8], 5
    pmuboot_pause
    mov rbx, rsp
    xor esp, esp
    pmuboot_resume
    movzx ecx, byte [rbx - 8]
again: loop again
END
cat >"$work/countdown.asm" <<'END'
section .bss
count: resq 1
section .init_once
    mov qword [count], 9
section .text
    or rax, r11
    or rax, rbx
    add [count], rax
again: dec qword [count]
    jnz again
END
cat >"$work/own_state.asm" <<'END'
section .data
    dq 1
section .init
    mov qword [rsp - 8], 6
section .text
    mov rcx, [rsp - 8]
again: loop again
END
cat >"$work/cursor.c" <<'END'
#include <pmuboot.h>
volatile int position = 1, constant;
PMUBOOT_KERNEL(cursor)
{
    constant = 5;
    for (int i = position++; i > 0; i--)
        PMUBOOT_KEEP(i);
}
END
cat >"$work/drained.c" <<'END'
#include <pmuboot.h>
volatile long position;
PMUBOOT_KERNEL(drained)
{
    for (int i = 0; i < 100 && position < 300; i++)
        position++;
}
END
cat >"$work/fresh_input.c" <<'END'
#include <pmuboot.h>
uint64_t seed = 1;
volatile char bits[1000];
PMUBOOT_SETUP { for (int i = 0; i < 1000; i++) bits[i] = (seed = seed * 6364136223846793005 + 1) >> 63; }
PMUBOOT_KERNEL(fresh_input) { for (int i = 0; i < 1000; i++) if (bits[i]) __builtin_ia32_pause(); }
END
cat >"$work/alignas.c" <<'END'
#include <assert.h>
#include <pmuboot.h>
_Alignas(8 << 20) char huge[64];
_Alignas(16384) char initialized[64] = { 1 };
PMUBOOT_KERNEL(alignas_kernel)
{
    char *volatile a = huge, *volatile b = initialized;
    assert((uintptr_t)a % (8 << 20) == 0 && (uintptr_t)b % 16384 == 0);
}
END
cat >"$work/consumer.c" <<'END'
#include <assert.h>
#include <pmuboot.h>
int data[5000] = { [0 ... 4999] = 7 }, zeros[5000], *heap;
PMUBOOT_SETUP_ONCE { heap = malloc(sizeof data); memcpy(heap, data, sizeof data); }
#ifdef MAIN
int main(void)
#else
PMUBOOT_KERNEL(consumer)
#endif
{
    int *volatile leaked = malloc(1 << 20);
    assert(leaked && leaked[9]++ == 0);
    for (int i = 0; i < 5000; i += 9)
        assert(data[i]++ == 7 && zeros[i]++ == 0 && heap[i]++ == 7);
}
END
cat >"$work/scattered.c" <<'END'
#include <pmuboot.h>
volatile char lines[256][64];
PMUBOOT_KERNEL(scattered)
{
    for (int i = 0; i < 256; i++)
        if (lines[i][0])
            __builtin_ia32_pause(), PMUBOOT_KEEP(i);
    lines[__builtin_ia32_rdtsc() * 0x9e3779b97f4a7c15 >> 56][0] = 1;
}
END
cat >"$work/warm.c" <<'END'
#include <pmuboot.h>
volatile char untouched[1 << 20], table[64][64] = { { 1 } };
PMUBOOT_KERNEL(warm) { for (int i = 0; i < 64; i++) table[i][0]++; PMUBOOT_KEEP(untouched[0]); }
END

run_plan --on sim <<'PLAN'
run --file align8.asm --events branches
run --file align32.asm --events branches
run --file align32.asm --name unrolled --events branches --unroll 7 --loop 3
run --file align32.asm --name shifted --events branches --align 3
run --file align4096.asm --events branches
run --file attribute.asm --events instructions,branches
run --file setup_aligned.asm --events instructions
run --file offset.asm --align 7 --events branches
run --file offset.asm --name ranged --align 7 --events instructions --range 0-9
run --file red_zone.asm --events instructions,branches,loads,stores
run --file countdown.asm --events branches
run --file own_state.asm --events branches
run --file cursor.c --events instructions --samples 9
run --file drained.c --events stores --samples 9
run --file fresh_input.c --events instructions --samples 9
run --name aligned_init --asm-init 'mov ecx, 5; align 16; l: dec ecx; jnz l' --asm nop --events instructions
run --file alignas.c --events instructions --samples 1
run --file consumer.c --events instructions --samples 70 --memory 2m
run --file consumer.c --name main --cflags -DMAIN --events instructions --memory 2m
run --file scattered.c --events instructions --samples 40
run --file warm.c --events cache-references
PLAN
assert_equal "align 8 holds in every copy" 'value("align8.asm"; "branches")' 5
assert_equal "align 32 holds in every copy" 'value("align32.asm"; "branches")' 5
assert_equal "align holds with --unroll and --loop" 'value("unrolled"; "branches")' 5
assert_equal "align holds with --align" 'value("shifted"; "branches")' 5
assert_equal "align holds beyond a cache line" 'value("align4096.asm"; "branches")' 5
assert_equal "the align attribute of .text holds" 'value("attribute.asm"; "branches")' 1
assert_equal "align holds in setup code" 'value("setup_aligned.asm"; "instructions")' 1
assert_equal "--align aligns assembly that has data" 'value("offset.asm"; "branches")' 10
assert_equal "--range offsets do not include the padding of --align" 'value("ranged"; "instructions")' 2
assert_equal "markers use neither the red zone nor RSP, and add no count" \
    '[value("red_zone.asm"; "instructions", "branches", "loads", "stores")]' '[7, 5, 1, 1]'
assert_equal "assembly starts from its data after .init_once" 'value("countdown.asm"; "branches")' 9
assert_equal "the red zone of .init reaches the kernel" 'value("own_state.asm"; "branches")' 6
assert_number "a cursor keeps advancing" 'result("cursor"; "instructions").spread' '>' 0
assert_equal "an exhausted cursor is restored" 'result("drained"; "stores") | [.value, .spread]' '[100, 0]'
assert_number "a setup function can give each execution new input" 'result("fresh_input"; "instructions").spread' '>' 0
assert_equal "--asm-init may have align" 'value("aligned_init"; "instructions")' 1
assert_number "_Alignas holds in the image" 'value("alignas_kernel"; "instructions")' '>' 0
assert_number "a kernel starts from its data, .bss and heap" 'value("consumer"; "instructions")' '>' 5000
assert_number "main starts from its data, .bss and heap" 'value("main"; "instructions")' '>' 5000
assert_number "a kernel with varying writes is counted" 'value("scattered"; "instructions")' '>' 0
assert_equal "writes that differ between executions are undone" 'result("scattered"; "instructions").spread' 0
assert_equal "restoring leaves the kernel's data in the cache" 'value("warm"; "cache-references")' 0
assert_equal "no line fails" 'records("error")' '[]'

run_plan --on host <<'PLAN'
run --file alignas.c --events tsc --samples 3
run --file consumer.c --events tsc --samples 3
PLAN
# A time below the clock's resolution is an error of the tsc event. A failed assert() is an error with no event.
assert_equal "host: both kernels start" 'records("start") | map(.kernel)' '["alignas_kernel", "consumer"]'
assert_equal "host: _Alignas holds, and the data is restored" 'records("error") | map(select(.event != "tsc"))' '[]'

# assert_source_rejected NAME PATTERN SOURCE
assert_source_rejected() {
    printf %b "$3" >"$work/rejected.asm"
    assert_rejected "$1" "$2" run --file "$work/rejected.asm"
}
assert_source_rejected "an empty file is an error" 'no code in section .text' '; nothing\n'
assert_source_rejected "code in another section alone is an error" 'no code in section .text' 'section .code\nimul rax, rax\n'
assert_source_rejected "code after data is an error" ':4: .*section .data would never run' 'nop\nsection .data\ndq 5\nimul rax, rax\n'
assert_source_rejected "code in a section that nothing calls is an error" ':3: .*section .more would never run' \
    'nop\nsection .more exec\ntimes 2 nop\n'
