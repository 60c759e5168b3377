# QEMU exports its own functions, which would interpose on plugin functions of the same name.
$(BUILD)/sim/%.c.o: COMMON_FLAGS += -fvisibility=hidden

test-kvm: $(BUILD)/kvm/loop
$(BUILD)/kvm/loop: $(BUILD)/asm/tests/kvm/loop.asm.o
	@mkdir -p $(@D)
	$(Q)$(LD) $< -o $@
