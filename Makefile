# `make setup run` and `make setup test` are all that a Debian machine with GCC 16 needs.
.DEFAULT_GOAL := all

ifneq ($(filter setup,$(MAKECMDGOALS)),)

# The other goals run in a recursive Make, after the packages are installed.
REMAINING_GOALS := $(filter-out setup,$(MAKECMDGOALS))
.PHONY: setup remaining-goals $(REMAINING_GOALS)
setup:
	@tools/setup.sh $(REMAINING_GOALS)
remaining-goals: setup
	@$(MAKE) --no-print-directory -j$$(nproc) $(REMAINING_GOALS)
$(REMAINING_GOALS): remaining-goals
	@:

else

BUILD ?= build
CFLAGS ?= -O2 -g
NASM ?= nasm
OBJCOPY ?= objcopy
Q := $(if $(V),,@)

COMPILER_IS_NEW := $(shell printf '\043if __GNUC__ >= 16 || __clang_major__ >= 22\nyes\n\043endif\n' | $(CC) -E -P -)
ifneq ($(strip $(COMPILER_IS_NEW)),yes)
$(error pmuboot needs GCC 16 or clang 22, or later, and $(CC) is neither: name one with CC=)
endif

find_sources = $(sort $(shell find $(1) -name '*.c' -o -name '*.asm'))
objects = $(patsubst %,$(BUILD)/$(1)/%.o,$(2))

# lib/libc replaces the C library in the UEFI image only.
LIBC_SOURCES := $(call find_sources,lib/libc)
SHARED_SOURCES := $(filter-out $(LIBC_SOURCES),$(call find_sources,lib pmu bench))
IMAGE_SOURCES := $(call find_sources,boot) $(LIBC_SOURCES) $(SHARED_SOURCES)
SIM_SOURCES := $(filter tools/sim/%,$(call find_sources,tools))
EVENTGEN_SOURCES := $(filter tools/eventgen/%,$(call find_sources,tools))
LINUX_SOURCES := $(call find_sources,tools/pmuboot) $(SHARED_SOURCES)

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Werror
COMMON_FLAGS := -std=c23 -D_GNU_SOURCE -I. -MMD -MP "-ffile-prefix-map=$(CURDIR)=."
LINUX_LIBRARIES := -Wl,--as-needed -lm -pthread

# Fedora and Arch install GNU-EFI in other directories than Debian; override these for any other location.
GNUEFI_INCLUDE ?= /usr/include/efi
GNUEFI_LIBRARIES ?= /usr/lib/x86_64-linux-gnu /usr/lib /usr/lib64 /usr/lib64/gnuefi /usr/lib/gnuefi/x64 /usr/lib64/gnuefi/x64
gnuefi_file = $(or $(firstword $(wildcard $(foreach name,$(1),$(addsuffix /$(name),$(GNUEFI_LIBRARIES))))), \
    $(error GNU-EFI is missing: run `make setup`, or set GNUEFI_LIBRARIES))

# No red zone: firmware interrupts use our stack. No AVX: it is disabled until a core is acquired.
IMAGE_FLAGS := -isystem $(GNUEFI_INCLUDE) -isystem $(GNUEFI_INCLUDE)/x86_64 -DGNU_EFI_USE_MS_ABI -ffreestanding \
    -fpie -fvisibility=hidden -fshort-wchar -fno-stack-protector -fno-stack-clash-protection -fcf-protection=none \
    -fno-asynchronous-unwind-tables -U_FORTIFY_SOURCE -mno-red-zone -march=x86-64 -ffunction-sections -fdata-sections

.PHONY: all clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/pmuboot.efi $(BUILD)/pmuboot $(BUILD)/pmuboot-sim.so

define compile
	@mkdir -p $(@D)
	$(Q)$(CC) $(COMMON_FLAGS) $(1) -c $< -o $@
endef

$(BUILD)/image/%.c.o: %.c
	$(call compile,$(WARNINGS) -O2 -g $(IMAGE_FLAGS))
$(BUILD)/linux/%.c.o: %.c
	$(call compile,$(WARNINGS) $(CPPFLAGS) $(CFLAGS))
$(BUILD)/sim/%.c.o: %.c
	$(call compile,$(WARNINGS) $(CPPFLAGS) $(CFLAGS) -fPIC)
$(BUILD)/asm/%.asm.o: %.asm
	@mkdir -p $(@D)
	$(Q)$(NASM) -I. -M -MP -MT $@ -MF $(@:.o=.d) $<
	$(Q)$(NASM) -I. -f elf64 -Werror --before 'default rel' --before 'section .note.GNU-stack noalloc noexec' $< -o $@

# Assembly is position-independent, so one object serves every program.
program_objects = $(call objects,$(1),$(filter %.c,$(2))) $(call objects,asm,$(filter %.asm,$(2)))

$(BUILD)/pmuboot.elf: $(call program_objects,image,$(IMAGE_SOURCES))
$(BUILD)/%.elf: boot/uefi/pmuboot.lds
	$(Q)$(LD) -nostdlib -shared -Bsymbolic --no-undefined -z text -z noexecstack --gc-sections -T boot/uefi/pmuboot.lds \
	    $(call gnuefi_file,crt0-efi-x86_64.o crt0.o) $(filter %.o,$^) $(call gnuefi_file,libgnuefi.a) \
	    $$($(CC) -print-libgcc-file-name) -o $@

# Clears the time stamp and sets NX_COMPAT: under the firmware's page tables, no code runs from writable memory.
$(BUILD)/%.efi: $(BUILD)/%.elf
	$(Q)SOURCE_DATE_EPOCH=0 $(OBJCOPY) --strip-all -j .text -j .reloc -j .data -j .dynamic -j .rela -j .dynsym -j .sbat \
	    --output-target efi-app-x86_64 $< $@
	$(Q)printf '\000\001' | dd of=$@ bs=1 seek=$$(($$(od -An -tu4 -j60 -N4 $@) + 94)) conv=notrunc status=none

$(BUILD)/pmuboot: $(call program_objects,linux,$(LINUX_SOURCES))
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LINUX_LIBRARIES) -o $@

$(BUILD)/pmuboot-sim.so: $(call objects,sim,$(SIM_SOURCES))
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -shared $^ -lZydis -ldl -o $@

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard tools/*/*.mk)) tests/tests.mk
-include $(shell find $(BUILD) -maxdepth 7 -name '*.[ca]*.d' -type f 2>/dev/null)

endif
