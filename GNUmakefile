VERSION = 0.1.0
B = build
PREFIX = /usr/local
CFLAGS = -O2 -g
PKG_CONFIG = pkg-config

# Debian packages: to build, to run, and to test and lint.
BUILD_PACKAGES = gcc make libc6-dev pkgconf libcjson-dev libnl-route-3-dev libnl-nf-3-dev \
	libnftables-dev libcap-dev zlib1g-dev libjpeg-dev libpng-dev libwslay-dev libmd-dev libssl-dev \
	libcurl4-openssl-dev libevent-dev dpkg-dev
RUN_PACKAGES = qemu-system-x86 slirp4netns erofs-utils e2fsprogs cpio kmod lz4 xz-utils zstd
CHECK_PACKAGES = perl jq python3 curl openssl iproute2 nftables util-linux procps nginx-light \
	busybox xfsprogs imagemagick chromium-headless-shell python3-doc fonts-noto-cjk fonts-noto-core \
	fonts-noto-color-emoji poppler-utils libjpeg-turbo-progs haproxy parallel openssh-server
LINT_PACKAGES = clang clang-format clang-tidy libclang-rt-dev shellcheck mandoc

FCVM_CPPFLAGS = -std=gnu11 -D_GNU_SOURCE -DFCVM_VERSION='"$(VERSION)"' -Ilib \
	-isystem /usr/include/libnl3
FCVM_CFLAGS = -Wall -Wextra -Werror -Wshadow -Wformat=2 -Wno-format-nonliteral \
	-Wno-missing-field-initializers -Wmissing-prototypes -fstack-protector-strong -MMD -MP
HARDEN = -D_FORTIFY_SOURCE=2
SANITIZE = -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
COMPILE = $(CC) $(FCVM_CPPFLAGS) $(CPPFLAGS) $(FCVM_CFLAGS) $(CFLAGS)

# --as-needed links each of these only into the programs that call it: start-up is on the hot path.
LIBS = -Wl,--as-needed -lcjson -lwslay -lmd -lcap -lz -ljpeg -lpng -lnftables -lnl-nf-3 -lnl-route-3 \
	-lnl-3 -lcurl -levent_openssl -levent -lssl -lcrypto -lm
# libnl refers to the resolver, which a static program cannot have and the agent never calls.
AGENT_LIBS = -static -s -lnl-route-3 -lnl-3 $(foreach name,getaddrinfo getprotobyname \
	getprotobynumber,-Xlinker --wrap=$(name) -Xlinker --defsym=__wrap_$(name)=abort)

PROGRAMS = $(notdir $(patsubst %/main.c,%,$(wildcard cmd/*/main.c)))
LIB_SOURCES = $(wildcard lib/*/*.c)
UNIT_TESTS = $(patsubst t/unit/%.c,$(B)/unit/%.t,$(wildcard t/unit/*.c))
TEST_TOOLS = $(patsubst t/tools/%.c,$(B)/tools/%,$(wildcard t/tools/*.c))

.PHONY: all install deb deps deps-check deps-lint golden sites clients demo test-programs check check-fast check-long \
	check-nested fuzz fuzzer lint format clean
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:

all: $(PROGRAMS:%=$(B)/bin/%) $(B)/bin/fc-image

$(B)/obj/%.o: %.c GNUmakefile
	@mkdir -p $(@D)
	$(COMPILE) $(HARDEN) -c -o $@ $<

$(B)/san/%.o: %.c GNUmakefile
	@mkdir -p $(@D)
	$(COMPILE) -O1 $(SANITIZE) -c -o $@ $<

$(B)/obj/lib/bake/site.o $(B)/san/lib/bake/site.o: $(wildcard lib/bake/site/*)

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

$(B)/unit/%.t: $(B)/san/t/unit/%.o $(B)/san/libfcvm.a
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $(SANITIZE) -o $@ $^ $(LIBS)

$(B)/tools/%: $(B)/obj/t/tools/%.o $(B)/libfcvm.a
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ $(LIBS)

$(B)/lean/kernel: TINY_FLAGS = -DLEAN
$(B)/tiny/kernel $(B)/lean/kernel: $(wildcard t/tiny/*) lib/agent/protocol.h
	@mkdir -p $(@D)
	$(CC) $(TINY_FLAGS) -Ilib -Wall -Wextra -Werror -O1 -ffreestanding -nostdlib -static -fno-pic -no-pie \
		-mgeneral-regs-only -fno-stack-protector -fcf-protection=none \
		-Wl,-Ttext-segment=0x100000,--build-id=none -o $@ $(filter %.c,$^)
	truncate -s 4096 $(@D)/initrd $(@D)/root

COMMANDS = $(filter-out fc-agent,$(PROGRAMS))
SHARE = $(DESTDIR)$(PREFIX)/share

install: all
	install -D -t $(DESTDIR)$(PREFIX)/bin $(COMMANDS:%=$(B)/bin/%)
	install -D -t $(DESTDIR)$(PREFIX)/libexec/fcvm $(B)/bin/fc-agent $(B)/bin/fc-image
	$(foreach section,1 5 7,install -D -m 644 -t $(SHARE)/man/man$(section) man/*.$(section) &&) :
	$(foreach command,$(COMMANDS),install -D -m 644 lib/cli/completion.bash \
		$(SHARE)/bash-completion/completions/$(command) &&) :
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/lib/systemd/system examples/*.service
	install -D -t $(SHARE)/doc/fcvm/examples examples/*.sh
	install -m 644 -t $(SHARE)/doc/fcvm README CHANGELOG COPYING

deb: all
	rm -rf $(B)/deb
	$(MAKE) -s install DESTDIR=$(B)/deb PREFIX=/usr
	strip $(B)/deb/usr/bin/*
	.ci/deb.sh $(B)/deb $(VERSION) $(RUN_PACKAGES)

test-programs: all $(UNIT_TESTS) $(TEST_TOOLS)
test-programs: $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),$(B)/tiny/kernel $(B)/lean/kernel)

deps: PACKAGES = $(BUILD_PACKAGES) $(RUN_PACKAGES)
deps-check: PACKAGES = $(BUILD_PACKAGES) $(RUN_PACKAGES) $(CHECK_PACKAGES)
deps-lint: PACKAGES = $(BUILD_PACKAGES) $(LINT_PACKAGES)
deps deps-check deps-lint:
	@.ci/install.sh $(PACKAGES)

# Tests, benchmarks and the demo share one golden, apart from the user's own.
IN_BUILD = PATH="$(abspath $(B))/bin:$$PATH" FCVM_HOME="$(abspath $(B))/home"
export FCVM_BUILD = $(abspath $(B))
JOBS := $(shell nproc)

$(B)/home/baked: $(B)/bin/fc-agent $(B)/bin/fc-image $(B)/bin/fc-golden | all
	$(IN_BUILD) fc-golden build
	@touch $@

golden: $(B)/home/baked

# Real sites to render, from packages.
sites:
	@mkdir -p $(B)/sites
	@for manual in /usr/share/doc/python3.*/html; do \
		[ ! -d $$manual ] || ln -sfn $$manual $(B)/sites/python; done
	@cd $(B)/sites && { [ -d todomvc ] || ! command -v npm >/dev/null || \
		! npm pack --silent todomvc@0.1.1 >/dev/null || { mkdir todomvc && \
		tar -xzf todomvc-0.1.1.tgz -C todomvc --strip-components=1 package/examples/vanillajs && \
		rm todomvc-0.1.1.tgz; }; }

# Other people's CDP clients, for the tests of fc-clone serve, which skip without them.
clients:
	@[ -d $(B)/clients/node_modules ] || ! command -v npm >/dev/null || npm install --silent \
		--ignore-scripts --prefix $(B)/clients playwright-core@1 puppeteer-core@24 || :

demo: deps
	@$(MAKE) -s -j$(JOBS) golden
	$(IN_BUILD) sh -c 'fc-clone fixtures/pages/light.html | fc-cdp-shot -o $(B)/demo.jpg'
	@echo "The page is in $(B)/demo.jpg, and the programs are in $(B)/bin."

# Tests below 5000 need no Chromium VM.
FAST_TESTS = $(UNIT_TESTS) $(wildcard t/[0-4]*.sh)
PROVE = prove --exec '' --timer

check-fast: deps-check
	@$(MAKE) -s -j$(JOBS) test-programs
	$(PROVE) -j$$(($(JOBS) + 1)) $(FAST_TESTS)

check: check-fast
	@$(MAKE) -s golden sites clients
	$(PROVE) -j$$(($(JOBS) / 2 + 1)) t/5*.sh

check-long: test-programs golden sites
	@.ci/install.sh git mmdebstrap
	$(PROVE) t/long/*.sh
	FCVM_TRIALS=200 $(PROVE) -v t/1050-crashes.sh

NESTED_TESTS = t/5000-pages.sh t/5010-freshness.sh t/5020-modes.sh t/nested/pause.sh
check-nested: test-programs golden sites
	t/nested/run.sh $(NESTED_TESTS)

FUZZ_TARGETS = agent http websocket cdp packets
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

bench-driver: | clients
bench-%: test-programs golden sites
	@t/bench/$*.sh

C_FILES = $(wildcard lib/*/*.[ch] cmd/*/*.[ch] t/*/*.[ch])
SHELL_FILES = $(wildcard .ci/run .ci/*.sh cmd/*/*.sh lib/*/*.bash t/*.sh t/*/*.sh examples/*.sh)

format:
	@clang-format -i $(C_FILES)

lint: $(patsubst %.c,$(B)/tidy/%.ok,$(filter %.c,$(C_FILES)))
	@clang-format --dry-run --Werror $(C_FILES)
	shellcheck -x $(SHELL_FILES)
	mandoc -Tlint -Wwarning man/*

$(B)/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	@echo clang-tidy $<
	@clang-tidy --quiet $< -- $(FCVM_CPPFLAGS) >$@.log 2>&1 || { cat $@.log; false; }
	@touch $@

clean:
	rm -rf $(B)

-include $(wildcard $(B)/*/*/*/*.d)
