# The disk and CD images, the first run, and installation.
.PHONY: run install dist

PREFIX ?= /usr/local
# Not every shell expands the tilde of PREFIX=~/.local.
override PREFIX := $(patsubst ~/%,$(HOME)/%,$(PREFIX))
VERSION := $(shell sed -n 's/.*PMUBOOT_VERSION "\(.*\)"/\1/p' lib/log/version.h)
RELEASE := pmuboot-$(VERSION)

all: $(BUILD)/pmuboot.img $(BUILD)/pmuboot.iso $(BUILD)/pmuboot.1 $(BUILD)/pmuboot.bash

$(BUILD)/pmuboot.img $(BUILD)/pmuboot.iso: $(BUILD)/pmuboot $(BUILD)/pmuboot.efi
	$(Q)$< image -o $@
$(BUILD)/pmuboot.1: $(BUILD)/pmuboot
	$(Q)$< manual >$@
$(BUILD)/pmuboot.bash: $(BUILD)/pmuboot
	$(Q)$< completion >$@

# The default plan has a self-test and timings, for which --on auto would reject the simulator.
run: all
	@if $(BUILD)/pmuboot --on kvm --plan /dev/null --format json | grep -q '"pmu": *"virtual"'; then \
	    $(BUILD)/pmuboot --on kvm; \
	else \
	    echo 'KVM gives no counters here, so this runs on the simulated PMU: its timings do not describe this machine.'; \
	    $(BUILD)/pmuboot --on sim; \
	fi

# install_files FROM,NAMES,TO: copies files and whole directories.
install_files = $(Q)(cd $(1) && find $(2) -type f) | xargs -I{} install -D -m 644 $(1)/{} "$(3)/{}"

# The command finds its files in ../lib/pmuboot, so the tree is relocatable.
define install_tree
	$(Q)install -D -m 755 -t "$(1)/bin" $(BUILD)/pmuboot
	$(Q)install -D -m 644 -t "$(1)/lib/pmuboot" $(BUILD)/pmuboot.efi $(BUILD)/pmuboot-sim.so
	$(Q)install -D -m 644 -t "$(1)/share/pmuboot" $(BUILD)/pmuboot.iso
	$(call install_files,$(BUILD),sdk,$(1)/lib/pmuboot)
	$(Q)install -D -m 644 -t "$(1)/share/man/man1" $(BUILD)/pmuboot.1
	$(Q)install -D -m 644 $(BUILD)/pmuboot.bash "$(1)/share/bash-completion/completions/pmuboot"
	$(call install_files,.,$(wildcard README.md LICENSE docs examples),$(1)/share/doc/pmuboot)
endef

install: all
	$(call install_tree,$(DESTDIR)$(PREFIX))

# The archive is reproducible: it has fixed times, owners and file order.
dist: all
	$(Q)rm -rf $(BUILD)/$(RELEASE)
	$(call install_tree,$(BUILD)/$(RELEASE))
	$(Q)tar -C $(BUILD) --format=ustar --sort=name --mtime=@$${SOURCE_DATE_EPOCH:-1577836800} --owner=0 --group=0 \
	    --numeric-owner --mode=go=rX,a-s --use-compress-program='gzip -n' -cf $(BUILD)/$(RELEASE).tar.gz $(RELEASE)
	$(Q)rm -rf $(BUILD)/$(RELEASE)
	@echo $(BUILD)/$(RELEASE).tar.gz
