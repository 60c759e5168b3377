#!/usr/bin/env bash
# Code that an optimising C compiler moves, copies or removes must not change a count. Also tests the runtime's printf.
source tests/lib.sh

cat >"$work/moved.c" <<'END'
#include <pmuboot.h>
double x = 3;
PMUBOOT_KERNEL(moved)
{
    double v = x;
    PMUBOOT_BEGIN(polynomial);
    double r = ((v * 2.5 + 1) * v + 3) * v + 4;
    PMUBOOT_END(polynomial);
    PMUBOOT_KEEP(r);
}
END
cat >"$work/kept.c" <<'END'
#include <pmuboot.h>
typedef float vector __attribute__((vector_size(16)));
TYPE x;
PMUBOOT_KERNEL(kept) { TYPE v = x; for (int i = 0; i < 100; i++) { v = v * v; PMUBOOT_KEEP(v); } }
END
cat >"$work/pieces.c" <<'END'
#include <pmuboot.h>
double a[100];
volatile int n = 100;
[[gnu::cold, gnu::noinline]] void rare(void) { n = n; }
[[gnu::noinline]] void split(int k) { for (int i = 0; i < k; i++) if (i % 10) a[i] += 1; else rare(), a[i] = a[i] * 3 + 1; }
void inlined(int k) { for (int i = 0; i < k; i++) a[i] += 2; }
void (*volatile kept)(int) = inlined;
PMUBOOT_KERNEL(pieces) { split(n); inlined(n); PMUBOOT_KEEP(kept); }
END
cat >"$work/formats.c" <<'END'
#include <stdio.h>
int main(void)
{
    char cut[6];
    int length = snprintf(cut, sizeof cut, "%s%d", "abc", 1234);
    printf("%Lf|%s|%hhd|%hd|%hhx|%'d|%s|%d\n", 1.5L, "after", 300, 70000, -1, 1234567, cut, length);
    printf("%0+6d|%*d|%-4c|%.*f|%.3s|%#x|%lld|%zu|%8.3e|%%|%p\n", 42, -4, 7, 'x', 2, 3.14159, "abcdef", 255, -1LL << 40,
           sizeof(long), 12345.678, (void *)0x1234);
}
END
# shellcheck disable=SC2016 # The dollar is printf's.
sed 's/%Lf/%2$d/' "$work/formats.c" >"$work/numbered.c"

run_plan --on sim <<'PLAN'
run --file moved.c --events flops
run --file kept.c --name vector --cflags -DTYPE=vector --events flops,stores
run --file kept.c --name float64 --cflags -DTYPE=_Float64 --events flops
run --file pieces.c --name partitioned --range split --events flops
run --file pieces.c --name inlined --range inlined --events flops
run --file pieces.c --range split --events flops --cflags -fno-reorder-blocks-and-partition
run --asm 'f: nop; g: jmp f' --name endless --range f --timeout 100 --events instructions
run --file formats.c --name formats --events instructions --cflags -w
run --file numbered.c --name numbered --events instructions --cflags -w
PLAN
assert_equal "arithmetic stays in its region" 'records("result") | map(select(.region == "polynomial").value)' '[6]'
assert_equal "PMUBOOT_KEEP preserves vector operations" 'value("vector"; "flops")' 400
assert_equal "PMUBOOT_KEEP of a vector adds no store" 'value("vector"; "stores")' 0
assert_equal "PMUBOOT_KEEP accepts _Float64" 'value("float64"; "flops")' 100
assert_error "a range whose function has a cold partition is rejected" partitioned split.cold
assert_equal "the compiler option that the error suggests works" 'value("pieces"; "flops")' 110
assert_error "a range that never runs is an error" inlined 'never ran'
assert_error "a timeout across a range has its offset" endless '--timeout.*offset 0x[01] '
read -ra compiler <<<"${CC:-cc}"
"${compiler[@]}" -w "$work/formats.c" -o "$work/formats"
assert_success "printf agrees with the C library's" \
    diff <("$work/formats") <(jq -r 'select(.type == "output" and .kernel == "formats").text' "$work/out")
assert_error "an unsupported printf format aborts" numbered abort
assert_matches "an unsupported printf format is reported" 'records("output")[].text' 'unsupported conversion'

run_plan --on sim <<<'run --asm "cmovz rax, rbx" --expect branches=0,loads=0,stores=0'
assert_equal "a 0 can meet an expectation" 'records("check") | map(.verdict)' '["pass", "pass", "pass"]'

run_plan --on host <<<'run --asm "imul rax, rax" --name chain --expect cycles=0.1..'
assert_equal "on the host, an estimate meets an expectation of cycles" 'records("check")[0].verdict' '"pass"'
assert_equal "on the host, cycles are measured once" \
    'records("result") | map(select(.event | test("^cycles"))) | length' 1
