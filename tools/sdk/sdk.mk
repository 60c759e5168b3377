# Headers and runtime for users' programs. The runtime shares the image's string functions and snprintf.
SDK_COPIES := $(patsubst tools/%,$(BUILD)/%,$(wildcard tools/sdk/include/*.h) tools/sdk/prelude.inc tools/sdk/program.lds)
SDK_SOURCES := $(call find_sources,tools/sdk/runtime) lib/libc/string.c lib/libc/snprintf.c
SDK_FLAGS := -O2 -ffreestanding -fpie -fvisibility=hidden -fno-stack-protector -fno-stack-clash-protection \
    -fcf-protection=none -fno-asynchronous-unwind-tables -U_FORTIFY_SOURCE -march=x86-64 -ffunction-sections \
    -fdata-sections -D__NO_INLINE__

$(BUILD)/pmuboot: | $(SDK_COPIES) $(BUILD)/sdk/runtime.o $(BUILD)/sdk/snapshot.o $(BUILD)/sdk/libpfc.a

$(SDK_COPIES): $(BUILD)/%: tools/%
	$(Q)install -D -m 644 $< $@

$(BUILD)/runtime/%.c.o: %.c
	$(call compile,$(WARNINGS) $(SDK_FLAGS))

# Assembly with data links this alone, and its setup code finds the vector registers unchanged.
$(BUILD)/runtime/tools/sdk/runtime/snapshot.c.o: SDK_FLAGS += -mgeneral-regs-only
$(BUILD)/sdk/snapshot.o: $(BUILD)/runtime/tools/sdk/runtime/snapshot.c.o
	$(Q)install -D -m 644 $< $@

$(BUILD)/sdk/libpfc.a: $(BUILD)/runtime/tools/sdk/libpfc/libpfc.c.o
	@mkdir -p $(@D)
	$(Q)$(AR) rcsD $@ $^

# Every definition is weak, so that the user's own memcpy or malloc replaces ours. The final link drops what is unused.
$(BUILD)/sdk/runtime.o: $(call program_objects,runtime,$(SDK_SOURCES))
	@mkdir -p $(@D)
	$(Q)$(LD) -r $^ -o $@
	$(Q)$(OBJCOPY) $$(nm -g --defined-only $@ | sed 's/.* /-W/') $@
