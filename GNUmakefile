VERSION = 0.3.0
B = build
PREFIX = /usr/local
CFLAGS = -O2 -g
PKG_CONFIG = pkg-config
COMMA = ,

# Debian's name for what $(CC) builds for. It may not be installed yet.
MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null || uname -m)
ARCH = $(if $(filter aarch64%,$(MACHINE)),arm64,amd64)

# Packages, by the names that Debian and Ubuntu share: to build, to run, and to test and lint.
LIBRARY_PACKAGES = libc6-dev libcjson-dev libnl-route-3-dev libnl-nf-3-dev libnftables-dev libcap-dev \
	zlib1g-dev libjpeg-dev libpng-dev libwslay-dev nettle-dev libssl-dev libcurl4-openssl-dev \
	libevent-dev libwebp-dev libexpat1-dev libpcre2-dev liburiparser-dev libidn2-dev \
	libpsl-dev
BUILD_PACKAGES = gcc make pkgconf dpkg-dev $(LIBRARY_PACKAGES)
RUN_PACKAGES = qemu-system-$(if $(filter arm64,$(ARCH)),arm,x86) slirp4netns erofs-utils e2fsprogs cpio \
	kmod lz4 xz-utils zstd mmdebstrap debian-archive-keyring acl
CHECK_PACKAGES = perl jq python3 curl openssl iproute2 nftables tcpdump wget util-linux procps busybox xfsprogs \
	imagemagick poppler-utils cmark-gfm libjpeg-turbo-progs gpg gpg-agent fontconfig fonts-noto-cjk \
	fonts-noto-core fonts-noto-color-emoji
# The tests that need one of these skip where apt does not have it.
OPTIONAL_PACKAGES = chromium-headless-shell nginx-light python3-doc haproxy parallel openssh-server promtool
LINT_PACKAGES = clang clang-format clang-tidy libclang-rt-dev shellcheck mandoc python3-venv

# The sources that decide what is in a golden. `fc-golden build --if-stale` compares their hash.
RECIPE_FILES = $(sort $(wildcard lib/bake/*.c lib/bake/site/* cmd/fc-agent/*.c)) cmd/fc-golden/fc-image.sh \
	$(wildcard lib/shot/application.c lib/shot/application/*) lib/shot/make_standby_tab.c lib/shot/js/idle.js \
	lib/cdp/rehearsal.c lib/tab/setup.c lib/tab/settings.c
RECIPE := $(shell cat $(RECIPE_FILES) | sha256sum | cut -c-16)

FCVM_CPPFLAGS = -std=gnu11 -D_GNU_SOURCE -DFCVM_VERSION='"$(VERSION)"' -DFCVM_RECIPE='"$(RECIPE)"' -Ilib \
	-isystem /usr/include/libnl3
# Names are hidden, or libnftables would call our json_string() in the place of Jansson's.
# A char is unsigned on arm64 unless told otherwise, and parsers must read bytes alike everywhere.
FCVM_CFLAGS = -Wall -Wextra -Werror -Wshadow -Wformat=2 -Wno-format-nonliteral -fvisibility=hidden \
	-Wno-missing-field-initializers -Wmissing-prototypes -fstack-protector-strong -fsigned-char -MMD -MP
# Ubuntu's compiler defines _FORTIFY_SOURCE itself.
HARDEN = -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
SANITIZE = -U_FORTIFY_SOURCE -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
COMPILE = $(CC) $(FCVM_CPPFLAGS) $(CPPFLAGS) $(FCVM_CFLAGS) $(CFLAGS)

# --as-needed links each of these only into the programs that call it: start-up is on the hot path.
LIBS = -Wl,--as-needed -lcjson -lwslay -lnettle -lcap -lz -ljpeg -lpng -lwebp -lexpat -lpcre2-8 \
	-luriparser -lidn2 -lpsl -lnftables -lnl-nf-3 -lnl-route-3 -lnl-3 \
	-lcurl -levent_openssl -levent -lssl -lcrypto -lm
# libnl refers to the resolver, which a static program cannot have and the agent never calls.
AGENT_LIBS = -static -s -lnl-route-3 -lnl-3 $(foreach name,getaddrinfo getprotobyname \
	getprotobynumber,-Xlinker --wrap=$(name) -Xlinker --defsym=__wrap_$(name)=abort)

PROGRAMS = $(notdir $(patsubst %/main.c,%,$(wildcard cmd/*/main.c)))
LIB_SOURCES = $(wildcard lib/*/*.c)
UNIT_TESTS = $(patsubst t/unit/%.c,$(B)/unit/%.t,$(wildcard t/unit/*.c))
TEST_TOOLS = $(patsubst t/tools/%.c,$(B)/tools/%,$(wildcard t/tools/*.c))

.PHONY: all install deb image deps deps-check deps-lint deps-build deps-cross deps-nested apparmor \
	golden sites clients chromedp demo test-programs check check-fast check-long \
	check-nested check-nested-amd64 check-nested-firecracker check-nested-qemu check-nested-system \
	check-nested-containers check-nested-arm64 fuzz fuzzer lint format clean
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:

all: $(PROGRAMS:%=$(B)/bin/%) $(B)/bin/fc-image $(B)/bin/fcvm.apparmor

$(B)/obj/%.o: %.c GNUmakefile
	@mkdir -p $(@D)
	$(COMPILE) $(HARDEN) -c -o $@ $<

$(B)/san/%.o: %.c GNUmakefile
	@mkdir -p $(@D)
	$(COMPILE) -O1 $(SANITIZE) -c -o $@ $<

$(foreach name,bake settings,$(B)/obj/lib/bake/$(name).o $(B)/san/lib/bake/$(name).o): $(RECIPE_FILES)
$(B)/obj/lib/bake/warm_site.o $(B)/san/lib/bake/warm_site.o: $(wildcard lib/bake/site/*)
$(B)/obj/lib/clone/view.o $(B)/san/lib/clone/view.o: $(wildcard lib/clone/view/*)
$(B)/obj/lib/shot/application.o $(B)/san/lib/shot/application.o: $(wildcard lib/shot/application/*)
$(foreach source,$(shell grep -l '"lib/shot/js/' $(LIB_SOURCES)),$(B)/obj/$(source:.c=.o) $(B)/san/$(source:.c=.o)): \
	$(wildcard lib/shot/js/*)

$(B)/libfcvm.a: $(LIB_SOURCES:%.c=$(B)/obj/%.o)
$(B)/san/libfcvm.a: $(LIB_SOURCES:%.c=$(B)/san/%.o)
$(B)/libfcvm.a $(B)/san/libfcvm.a:
	@rm -f $@
	@$(AR) qcs $@ $^

objects_of = $(patsubst %.c,$(B)/obj/%.o,$(wildcard cmd/$(1)/*.c))

$(B)/bin/fc-agent: LIBS = $(AGENT_LIBS)
$(PROGRAMS:%=$(B)/bin/%): $(B)/bin/%: $$(call objects_of,$$*) $(B)/libfcvm.a
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ $(LIBS)

$(B)/bin/fc-image: cmd/fc-golden/fc-image.sh
	install -D $< $@

# $(call apparmor_profile,NAME,PROGRAMS)
apparmor_profile = sed 's|@NAME@|$(1)|; s|@PROGRAMS@|$(2)|' cmd/fc-netslot/fcvm.apparmor

$(B)/bin/fcvm.apparmor: cmd/fc-netslot/fcvm.apparmor
	@mkdir -p $(@D)
	$(call apparmor_profile,fcvm-build,$(abspath $(B))/{bin/fc-netslot$(COMMA)tools/unshare}) >$@

# The tests make namespaces too, with a copy that the profile covers.
$(B)/tools/unshare:
	install -D "$$(command -v unshare)" $@

$(B)/unit/%.t: $(B)/san/t/unit/%.o $(B)/san/libfcvm.a
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $(SANITIZE) -o $@ $^ $(LIBS)

$(B)/tools/%: $(B)/obj/t/tools/%.o $(B)/libfcvm.a
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ $(LIBS)

# The tiny guest, for each VMM; the lean one checks only a few pages of its memory.
TINY_KERNELS = $(foreach size,tiny lean,$(B)/$(size)/kernel $(B)/$(size)-qemu/kernel)
$(TINY_KERNELS): $(B)/%/kernel: $(wildcard t/tiny/*) lib/agent/protocol.h
	@mkdir -p $(@D)
	$(CC) $(if $(filter lean%,$*),-DLEAN) -Ilib -Wall -Wextra -Werror -O1 -ffreestanding -nostdlib -static \
		-fno-pic -no-pie -mgeneral-regs-only -fno-stack-protector -fcf-protection=none \
		-Wl,-Ttext-segment=0x100000,--build-id=none -o $@ t/tiny/guest.c t/tiny/virtio.c \
		$(if $(filter %-qemu,$*),-m32 t/tiny/qemu.c,t/tiny/firecracker.c)
	truncate -s 4096 $(@D)/initrd $(@D)/root

COMMANDS = $(filter-out fc-agent fc-http,$(PROGRAMS))
SHARE = $(DESTDIR)$(PREFIX)/share

install: all
	install -D -t $(DESTDIR)$(PREFIX)/bin $(COMMANDS:%=$(B)/bin/%)
	install -D -t $(DESTDIR)$(PREFIX)/libexec/fcvm $(B)/bin/fc-agent $(B)/bin/fc-http $(B)/bin/fc-image
	$(call apparmor_profile,fcvm,$(PREFIX)/bin/fc-netslot) >$(DESTDIR)$(PREFIX)/libexec/fcvm/fcvm.apparmor
	$(foreach section,1 5 7,install -D -m 644 -t $(SHARE)/man/man$(section) man/*.$(section) &&) :
	$(foreach command,$(COMMANDS),install -D -m 644 lib/cli/completion.bash \
		$(SHARE)/bash-completion/completions/$(command) &&) :
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/lib/systemd/system examples/*.service
	install -D -t $(SHARE)/doc/fcvm/examples examples/*.sh examples/*.py
	install -m 644 -t $(SHARE)/doc/fcvm README CHANGELOG COPYING
	install -m 644 -t $(SHARE)/doc/fcvm/examples examples/*.json examples/*.yaml

deb: all
	rm -rf $(B)/deb
	$(MAKE) -s install DESTDIR=$(B)/deb PREFIX=/usr
	$$($(CC) -print-prog-name=strip) $(B)/deb/usr/bin/* $(B)/deb/usr/libexec/fcvm/fc-http
	.ci/deb.sh $(B)/deb $(VERSION) $(ARCH) $(RUN_PACKAGES)

# GUEST_OPTIONS are those of `fc-golden image`.
image: deb | deps
	@.ci/install.sh jq $(if $(filter 0,$(shell id -u)),,uidmap)
	$(IN_BUILD) fc-golden image $(GUEST_OPTIONS) $(B)/guest
	.ci/image.sh "$$(. /etc/os-release && echo $$VERSION_CODENAME)" $(B)/fcvm_$(VERSION)_$(ARCH).deb $(B)/guest \
		$(B)/fcvm-$(VERSION).oci.tar "$${FCVM_FIRECRACKER:-$$(command -v firecracker)}"

test-programs: all $(UNIT_TESTS) $(TEST_TOOLS) $(B)/tools/unshare
test-programs: $(if $(filter amd64,$(ARCH)),$(TINY_KERNELS))

deps: PACKAGES = $(BUILD_PACKAGES) $(RUN_PACKAGES)
deps-check: PACKAGES = $(BUILD_PACKAGES) $(RUN_PACKAGES) $(CHECK_PACKAGES) --optional $(OPTIONAL_PACKAGES)
deps-lint: PACKAGES = $(BUILD_PACKAGES) $(LINT_PACKAGES)
deps-build: PACKAGES = $(BUILD_PACKAGES)
deps-nested: PACKAGES = $(RUN_PACKAGES) qemu-system-arm qemu-user-static arch-test faketime
deps-cross: PACKAGES = dpkg-dev $(LIBRARY_PACKAGES:%=%:$(ARCH)) libasan8:$(ARCH) libubsan1:$(ARCH)
deps deps-check deps-lint deps-build deps-cross deps-nested:
	@.ci/install.sh $(PACKAGES)

apparmor: $(B)/bin/fcvm.apparmor $(B)/tools/unshare
	@.ci/apparmor.sh $^

# Tests, benchmarks and the demo share one golden, apart from the user's own.
IN_BUILD = PATH="$(abspath $(B))/bin:$$PATH" FCVM_HOME="$(abspath $(B))/home"
export FCVM_BUILD = $(abspath $(B))
JOBS := $(shell nproc)

$(B)/home/baked: $(B)/bin/fc-agent $(B)/bin/fc-image $(B)/bin/fc-golden | all apparmor
	$(IN_BUILD) fc-golden build
	@touch $@

golden: $(B)/home/baked

# Real sites to render, from packages.
sites:
	@mkdir -p $(B)/sites
	@for manual in /usr/share/doc/python3.*/html; do \
		[ ! -d $$manual ] || ln -sfn $$manual $(B)/sites/python; done
	@cd $(B)/sites && { [ -d todomvc ] || ! command -v npm >/dev/null || \
		{ npm pack --silent todomvc@0.1.1 >/dev/null && mkdir todomvc && \
		tar -xzf todomvc-0.1.1.tgz -C todomvc --strip-components=1 package/examples/vanillajs && \
		rm todomvc-0.1.1.tgz; }; }

# Other people's CDP clients, for the tests of fc-clone serve, which skip where there is no npm.
CLIENTS = playwright-core@1.66.1 puppeteer-core@24.43.1 cloudflare@7.3.0 @playwright/mcp@0.0.86
clients:
	@! command -v npm >/dev/null || grep -qsx '$(CLIENTS)' $(B)/clients/installed || { \
		npm install --loglevel=error --ignore-scripts --save-exact --prefix $(B)/clients $(CLIENTS) && \
		echo '$(CLIENTS)' >$(B)/clients/installed; }

# This is a release that rewrites every URL without /devtools/browser/; others can be named.
CHROMEDP = v0.14.2
chromedp:
	@! command -v go >/dev/null || { mkdir -p $(B)/clients/go && cp t/tools/chromedp/main.go $(B)/clients/go && \
		cd $(B)/clients/go && rm -f go.mod go.sum && go mod init client 2>/dev/null && \
		go get github.com/chromedp/chromedp@$(CHROMEDP) && go mod tidy && go build -o ../chromedp; }

demo: deps
	@$(MAKE) -s -j$(JOBS) golden
	$(IN_BUILD) sh -c 'fc-clone fixtures/pages/light.html | fc-cdp-shot -o $(B)/demo.jpg'
	@echo "The page is in $(B)/demo.jpg, and the programs are in $(B)/bin."

# Tests below 5000 need no Chromium VM.
FAST_TESTS = $(UNIT_TESTS) $(wildcard t/[0-4]*.sh)
PROVE = prove --exec '' --timer

check-fast: deps-check
	@$(MAKE) -s -j$(JOBS) test-programs apparmor
	$(PROVE) -j$$(($(JOBS) + 1)) $(FAST_TESTS)

check: clients check-fast
	@$(MAKE) -s golden sites
	$(PROVE) -j$$(($(JOBS) / 2 + 1)) t/5*.sh

check-long: test-programs golden sites clients chromedp
	@.ci/install.sh git podman runc
	$(PROVE) t/long/*.sh
	FCVM_TRIALS=200 $(PROVE) -v t/1050-crashes.sh
	FCVM_TEST_VMM=qemu $(PROVE) t/1*.sh

# $(call on,VMMS,TESTS): each test on each VMM, as t/nested/run.sh takes them.
on = $(foreach vmm,$(1),$(addprefix $(vmm):,$(2)))
CLONE_TESTS = t/5000-pages.sh t/5010-freshness.sh t/5015-warm-renderer.sh t/5017-frames.sh t/5020-modes.sh \
	t/5060-leases.sh t/5205-hard-pages.sh t/5215-regions.sh t/5230-evidence.sh t/nested/pause.sh
SYSTEM_TESTS = t/nested/systemd.sh t/nested/remedies.sh t/nested/firewalls.sh

# Each emulated host has one CPU, so -j runs them side by side.
check-nested: check-nested-amd64 check-nested-arm64
check-nested-amd64: check-nested-firecracker check-nested-qemu check-nested-system check-nested-containers

check-nested-firecracker: deps-nested golden sites
	t/bench/corpus-offline.sh
	FCVM_NESTED_NAME=firecracker t/nested/run.sh amd64 $(call on,firecracker,$(CLONE_TESTS) t/nested/campaign.sh)

check-nested-qemu: deps-nested sites
	FCVM_NESTED_NAME=qemu t/nested/run.sh amd64 $(call on,qemu,t/nested/interrupts.sh $(CLONE_TESTS))

check-nested-system: deps-nested sites
	FCVM_NESTED_NAME=system t/nested/run.sh amd64 $(call on,qemu,$(SYSTEM_TESTS))

check-nested-containers: deps-nested
	FCVM_NESTED_NAME=containers t/nested/run.sh amd64 $(call on,firecracker,t/nested/podman.sh t/nested/kubernetes.sh)

check-nested-arm64: deps-nested sites
	t/nested/run.sh arm64 qemu:t/nested/unit.sh $(call on,qemu firecracker,t/5000-pages.sh t/nested/pause.sh)

FUZZ_TARGETS = agent http websocket cdp handshake packets contacts
FUZZ_SECONDS = 300

fuzz: $(FUZZ_TARGETS:%=fuzz-%)

fuzz-%: fuzzer
	@mkdir -p $(B)/fuzz/corpus/$*
	cd $(B)/fuzz && FCVM_FUZZ=$* ./fuzzer -max_total_time=$(FUZZ_SECONDS) -verbosity=0 \
		-print_final_stats=1 corpus/$*

fuzzer:
	@$(MAKE) -s B=$(B)/fuzz CC=clang SANITIZE='$(SANITIZE) -fsanitize=fuzzer-no-link' $(B)/fuzz/fuzzer

$(B)/fuzzer: $(B)/san/t/fuzz/main.o $(B)/san/libfcvm.a
	$(CC) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(LIBS)

bench-native bench-network: | clients
bench-%: test-programs golden sites
	@t/bench/$*.sh

C_FILES = $(wildcard lib/*/*.[ch] cmd/*/*.[ch] t/*/*.[ch])
PAGE_SCRIPTS = $(wildcard lib/shot/*/*.js lib/clone/view/*.js)
SHELL_FILES = $(wildcard .ci/run .ci/*.sh cmd/*/*.sh lib/*/*.bash t/*.sh t/*/*.sh examples/*.sh)

format:
	@clang-format -i $(C_FILES) $(PAGE_SCRIPTS)

lint: $(patsubst %.c,$(B)/tidy/%.ok,$(filter %.c,$(C_FILES)))
	@clang-format --dry-run --Werror $(C_FILES) $(PAGE_SCRIPTS)
	shellcheck -x $(SHELL_FILES)
	mandoc -Tlint -Wwarning man/*
	.ci/lint-scripts.sh $(abspath $(B))/lint

$(B)/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	@echo clang-tidy $<
	@clang-tidy --quiet $< -- $(FCVM_CPPFLAGS) >$@.log 2>&1 || { cat $@.log; false; }
	@touch $@

clean:
	rm -rf $(B)

-include $(wildcard $(B)/obj/*/*/*.d $(B)/san/*/*/*.d)
