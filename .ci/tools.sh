# shellcheck shell=bash
# Installs what the scripts beside this file need. Source it.

tool_cache=${XDG_CACHE_HOME:-$HOME/.cache}/latchkey

# need_programs PROGRAM:DEBIAN-PACKAGE...
need_programs() {
	local pair missing=() as_root=()
	for pair; do
		PATH=$PATH:/usr/sbin command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}")
	done
	((${#missing[@]} > 0)) || return 0
	((EUID == 0)) || as_root=(sudo)
	"${as_root[@]}" apt-get update -qq
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}"
}

# go_tool PACKAGE@VERSION prints the path of that program, which it builds once for each Go version.
go_tool() {
	local name=${1%@*} dir
	dir=$tool_cache/$(go env GOVERSION)/${1##*/}
	[[ -x $dir/${name##*/} ]] || GOBIN=$dir go install "$1" >&2 || return
	echo "$dir/${name##*/}"
}

# need_conda PACKAGE... installs those packages from conda-forge, and puts their programs on PATH.
need_conda() {
	local dir=$tool_cache/conda
	if [[ $(cat "$dir/.packages" 2>/dev/null) != "$*" ]]; then
		command -v micromamba >/dev/null || { echo "Install micromamba: it fetches $*" >&2; return 1; }
		rm -rf "$dir"
		micromamba create -y -p "$dir" -c conda-forge "$@" >&2 || return
		echo "$*" >"$dir/.packages"
	fi
	export PATH=$dir/bin:$PATH
}

# need_node installs the packages of .ci/node outside the checkout, and puts them on NODE_PATH and PATH.
need_node() {
	local dir=$tool_cache/node
	if ! cmp -s .ci/node/package-lock.json "$dir/.installed"; then
		mkdir -p "$dir"
		cp .ci/node/package{,-lock}.json "$dir"
		npm ci --prefix "$dir" --ignore-scripts --no-audit --no-fund
		cp .ci/node/package-lock.json "$dir/.installed"
	fi
	export NODE_PATH=$dir/node_modules PATH=$dir/node_modules/.bin:$PATH
}

# need_cyrus unpacks Debian's Cyrus outside the checkout, and puts it on PATH. Installing it would bring
# in a mail transport agent, start services and remove Dovecot.
need_cyrus() {
	local dir=$tool_cache/cyrus deb libraries as_root=()
	export PATH=$PATH:$dir/usr/sbin
	[[ ! -e $dir/.unpacked ]] || return 0
	((EUID == 0)) || as_root=(sudo)
	"${as_root[@]}" apt-get update -qq
	mapfile -t libraries < <(apt-cache depends cyrus-common cyrus-imapd |
		awk '$1 == "Depends:" && $2 ~ /^lib/ && $2 !~ /clamav|zephyr|ldap|modules/ { print $2 }')
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-upgrade --no-install-recommends "${libraries[@]}"
	mkdir -p "$dir"
	(cd "$dir" && apt-get download -qq cyrus-common cyrus-imapd)
	for deb in "$dir"/*.deb; do
		dpkg -x "$deb" "$dir"
		rm "$deb"
	done
	touch "$dir/.unpacked"
}

# need_test_programs installs all that the tests run against. Source this file and call it, to have
# "go test ./..." skip nothing.
need_test_programs() {
	need_programs dovecot:dovecot-imapd redis-server:redis-server chromium:chromium age:age gcc:gcc node:nodejs npm:npm \
		curl:curl tmux:tmux xxd:xxd hexdump:bsdextrautils
	need_cyrus
	need_conda mailpit gitea django-allauth qrcode fido2 requests pyyaml pytest pytest-html openpyxl ruff mypy
	need_node
}
