; The boot sector for a legacy BIOS, as an MBR and as an El Torito image: prints a message and returns to the BIOS.
LOAD_ADDRESS    equ 0x7c00
CODE_SIZE       equ 440                 ; BIOS_STUB_SIZE
DISPLAY_TIME_US equ 3000000             ; The next boot entry may clear the screen.

section .rodata
bits 16
global bios_stub
bios_stub:
    xor ax, ax                          ; CS is 0 or 0x7c0, depending on the BIOS.
    mov ds, ax
    mov ss, ax
    mov sp, LOAD_ADDRESS
    sti
    mov si, LOAD_ADDRESS + .message - bios_stub
.print_character:
    cld
    lodsb
    test al, al
    jz .exit
    mov ah, 0x0e                        ; Teletype output
    mov bx, 0x0007                      ; Page 0, light grey
    int 0x10
    jmp .print_character
.exit:
    mov ah, 0x86                        ; Wait for CX:DX microseconds
    mov cx, DISPLAY_TIME_US >> 16
    mov dx, DISPLAY_TIME_US & 0xffff
    int 0x15
    int 0x18                            ; Try the next boot entry
.halt:
    hlt
    jmp .halt
.message:
    db 13, 10, "pmuboot needs UEFI, but was started by a legacy BIOS.", 13, 10
    db "Choose this drive's UEFI entry in the boot menu, or disable the CSM.", 13, 10, 0
    times CODE_SIZE - ($ - bios_stub) db 0
