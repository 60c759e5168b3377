/* Code and data in separate sections on page boundaries, so that firmware which enforces W^X loads the image. */
OUTPUT_FORMAT("elf64-x86-64")
ENTRY(_start)

SECTIONS
{
    . = 0;
    ImageBase = .;
    .hash : { *(.hash) } /* Must come first, or the linker moves the image base. */
    .gnu.hash : { *(.gnu.hash) }

    . = ALIGN(4096);
    .text : {
        HIDDEN(image_code_start = .);
        *(.text .text.*)
        . = ALIGN(4096);
        HIDDEN(image_code_end = .);
    }

    .reloc : { KEEP(*(.reloc)) }

    . = ALIGN(4096);
    .data : {
        *(.rodata .rodata.*)
        *(.got.plt .got .data .data.*)
        . = ALIGN(8);
        HIDDEN(__start_commands = .); KEEP(*(commands)) HIDDEN(__stop_commands = .);
        HIDDEN(__start_options = .); KEEP(*(options)) HIDDEN(__stop_options = .);
        HIDDEN(__start_kernels = .); KEEP(*(kernels)) HIDDEN(__stop_kernels = .);
        HIDDEN(__start_studies = .); KEEP(*(studies)) HIDDEN(__stop_studies = .);
        HIDDEN(__start_checks = .); KEEP(*(checks)) HIDDEN(__stop_checks = .);
        *(.bss .bss.* COMMON) /* Some loaders reject a section that has no bytes in the file. */
    }

    . = ALIGN(4096);
    .sbat : { KEEP(*(.sbat)) }
    . = ALIGN(4096);
    .dynamic : { *(.dynamic) }
    . = ALIGN(4096);
    .rela : { *(.rela.data* .rela.rodata* .rela.got .relacommands .relaoptions .relakernels .relastudies .relachecks) }
    . = ALIGN(4096);
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    .ignored : { *(.rela.reloc) }
    /DISCARD/ : { *(.eh_frame .note.* .comment) }
}
