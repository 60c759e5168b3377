; Loads and stores that hit the first-level cache: plain, split, and forwarded.
%include "bench/kernels/kernel.inc"
%define GROUP "memory"

LATENCY load,            "", pointers,             {mov rax, [rax]}
LATENCY load_indexed,    "", pointers,             {mov rax, [rax + 8 * r13]}
LATENCY load_unaligned,  "", pointer_unaligned,    {mov rax, [rax]}
LATENCY load_split_line, "", pointer_across_lines, {mov rax, [rax]}
LATENCY load_split_page, "", pointer_across_pages, {mov rax, [rax]}

THROUGHPUT load,             "",        none, {mov GPR64, [LINE]}
THROUGHPUT load_xmm,         "",        none, {movaps XMM, [LINE]}
THROUGHPUT load_ymm,         "avx",     none, {vmovaps YMM, [LINE]}
THROUGHPUT load_zmm,         "avx512f", none, {vmovaps ZMM, [LINE]}
THROUGHPUT load_movbe,       "movbe",   none, {movbe GPR64, [LINE]}
THROUGHPUT load_split_line,  "",        none, {mov GPR64, [LINE + 60]}
THROUGHPUT load_split_page,  "",        none, {mov GPR64, [r14 - 4]}
THROUGHPUT store,            "",        none, {mov [LINE], r13}
THROUGHPUT store_same_line,  "",        none, {mov [r14], r13}
THROUGHPUT store_xmm,        "",        none, {movaps [LINE], xmm15}
THROUGHPUT store_ymm,        "avx",     none, {vmovaps [LINE], ymm15}
THROUGHPUT store_zmm,        "avx512f", none, {vmovaps [LINE], zmm15}
THROUGHPUT store_split_line, "",        none, {mov [LINE + 60], r13}
THROUGHPUT store_split_page, "",        none, {mov [r14 - 4], r13}
THROUGHPUT prefetcht0,       "",        none, {prefetcht0 [LINE]}

; Store-to-load forwarding. A load that also needs bytes from outside the store stalls.
LATENCY forward,            "",    none, {mov [r14], rax}, {mov rax, [r14]}
LATENCY forward_byte,       "",    none, {mov [r14], al}, {movzx eax, byte [r14]}
LATENCY forward_xmm,        "",    none, {movaps [r14], xmm0}, {movaps xmm0, [r14]}
LATENCY forward_ymm,        "avx", none, {vmovaps [r14], ymm0}, {vmovaps ymm0, [r14]}
LATENCY forward_inner_part, "",    none, {mov [r14], rax}, {mov eax, [r14 + 2]}
LATENCY forward_wider_load, "",    none, {mov [r14], eax}, {mov rax, [r14]}
LATENCY forward_overlap,    "",    none, {mov [r14], rax}, {mov rax, [r14 + 4]}
LATENCY forward_split_line, "",    none, {mov [r14 + 60], rax}, {mov rax, [r14 + 60]}
LATENCY forward_split_page, "",    none, {mov [r14 - 4], rax}, {mov rax, [r14 - 4]}
LATENCY add_to_memory,      "",    none, {add [r14], r13}
LATENCY push_pop,           "",    none, {push rax}, {pop rax}
