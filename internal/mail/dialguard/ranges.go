package dialguard

import (
	"net/netip"
	"slices"
	"strings"
)

// A class says who may dial an address.
type class int

const (
	public   class = iota
	internal       // only if the caller allows it
	metadata       // nobody
)

// The ranges follow IANA's special-purpose address registries.
var internalRanges = prefixes(
	"0.0.0.0/8", "127.0.0.0/8", // this host
	"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", // private, carrier NAT
	"169.254.0.0/16", "fe80::/10", "fec0::/10", "fc00::/7", // link-, site- and unique-local
	"192.0.0.0/24", "198.18.0.0/15", "224.0.0.0/3", "ff00::/8", "100::/64", // reserved, multicast
	"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", // documentation
	"2001::/32", // Teredo
)

var metadataRanges = prefixes(
	"169.254.169.254/32",     // most clouds
	"169.254.170.2/32",       // Amazon ECS
	"fd00:ec2::254/128",      // Amazon EC2
	"fd20:ce::254/128",       // Google
	"168.63.129.16/32",       // Azure
	"100.100.100.200/32",     // Alibaba
	"192.0.0.192/32",         // Oracle
	"fd00:c1::a9fe:a9fe/128", // Oracle
)

// These IPv6 ranges carry an IPv4 address. The first two are how an IPv6-only host reaches public
// servers, so they are as public as the address inside. The rest, ::1 among them, never are.
var (
	nat64         = prefixes("64:ff9b::/96")
	sixToFour     = prefixes("2002::/16")
	localWrappers = prefixes("::/96", "::ffff:0:0:0/96", "64:ff9b:1::/48")
)

// prefixes returns a test for membership of the ranges.
func prefixes(ranges ...string) func(netip.Addr) bool {
	return func(addr netip.Addr) bool {
		return slices.ContainsFunc(ranges, func(r string) bool { return netip.MustParsePrefix(r).Contains(addr) })
	}
}

func addressClass(addr netip.Addr) class {
	addr = addr.Unmap().WithZone("") // no Prefix contains a mapped or zoned address
	b := addr.As16()
	switch {
	case metadataRanges(addr):
		return metadata
	case internalRanges(addr):
		return internal
	case nat64(addr):
		return addressClass(netip.AddrFrom4([4]byte(b[12:])))
	case sixToFour(addr):
		return addressClass(netip.AddrFrom4([4]byte(b[2:6])))
	case localWrappers(addr):
		return max(internal, addressClass(netip.AddrFrom4([4]byte(b[12:]))))
	}
	return public
}

func nameClass(name string) class {
	name = "." + strings.TrimSuffix(strings.ToLower(name), ".")
	switch {
	case name == ".metadata.google.internal":
		return metadata
	case strings.HasSuffix(name, ".localhost"), strings.HasSuffix(name, ".internal"), strings.HasSuffix(name, ".local"):
		return internal
	}
	return public
}
