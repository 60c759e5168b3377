/* A user's program: its own code from offset 0, then constants, then writable data, each on pages of its own. */
ENTRY(pmuboot_enter)

PROVIDE(main = pmuboot_nothing);
PROVIDE(pmuboot_kernel = pmuboot_nothing);
PROVIDE(pmuboot_setup = pmuboot_nothing);
PROVIDE(pmuboot_setup_once = pmuboot_nothing);

PHDRS { code PT_LOAD; constants PT_LOAD; data PT_LOAD; }

SECTIONS
{
    . = 0;
    .text : { *(.text .text.* .plt .plt.* .iplt) *(.init) *(.init_once) *(.pmuboot.text) } :code

    . = ALIGN(. + 32, 4096); /* The engine keeps two pointers after the code. */
    .rodata : { *(.rodata .rodata.*) BYTE(0) } :constants
    .pmuboot.name : { KEEP(*(.pmuboot.name)) }
    .pmuboot.regions : { KEEP(*(.pmuboot.regions)) }
    .pmuboot.sites : { KEEP(*(.pmuboot.sites)) }
    .rela.dyn : { *(.rela.*) }
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    .hash : { *(.hash) }
    .gnu.hash : { *(.gnu.hash) }

    . = ALIGN(4096);
    .data : { *(.data .data.* .got .got.plt) } :data
    .init_array : {
        PROVIDE_HIDDEN(pmuboot_constructors = .);
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
        KEEP(*(.init_array))
        PROVIDE_HIDDEN(pmuboot_constructors_end = .);
    }
    .dynamic : { *(.dynamic) }
    .bss : { *(.bss .bss.* COMMON) }

    /DISCARD/ : { *(.eh_frame .eh_frame_hdr .note.* .comment .interp) }
}
