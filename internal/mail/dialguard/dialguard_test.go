package dialguard_test

import (
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/mail/dialguard"
)

// Check looks nothing up and dials nothing, so none of these hosts is contacted.
func TestCheck(t *testing.T) {
	strict, lenient := dialguard.Guard{}, dialguard.Guard{AllowInternal: true}

	for _, host := range []string{
		"imap.example.com", "localhost.example.com", "notlocal",
		"9.255.255.255", "11.0.0.0", "100.63.255.255", "100.128.0.0", "172.15.255.255", "172.32.0.0", "198.20.0.0", "223.255.255.255",
		"2a00::1", "2001:1::1", "::ffff:11.0.0.1", "64:ff9b::11.0.0.1", "2002:b00:1::",
	} {
		assert.NoError(t, strict.Check(host), host)
	}

	for _, host := range []string{
		"localhost", "LocalHost.", "mail.localhost", "mail.corp.internal", "printer.local",
		"0.0.0.0", "127.0.0.1", "127.255.0.9", "10.0.0.0", "172.31.255.255", "192.168.1.1", "100.64.0.0", "169.254.1.1",
		"192.0.0.8", "192.0.2.1", "198.19.255.255", "198.51.100.1", "203.0.113.1", "224.0.0.1", "255.255.255.255",
		"::", "::1", "fe80::1%eth0", "fec0::1", "fd12::1", "ff02::1", "100::1", "2001:db8::1", "2001::1",
		"::ffff:127.0.0.1", "64:ff9b::10.0.0.1", "2002:c0a8:101::", "::11.0.0.1", "::ffff:0:11.0.0.1", "64:ff9b:1::11.0.0.1",
	} {
		assert.ErrorIs(t, strict.Check(host), dialguard.ErrRefused, host)
		assert.ErrorContains(t, strict.Check(host), "ALLOW_INTERNAL_TARGETS", host)
		assert.NoError(t, lenient.Check(host), host)
	}

	for _, host := range []string{
		"Metadata.Google.Internal.", "169.254.169.254", "169.254.170.2", "168.63.129.16", "100.100.100.200", "192.0.0.192",
		"fd00:ec2::254", "fd00:ec2::254%eth0", "fd20:ce::254", "fd00:c1::a9fe:a9fe",
		"::ffff:169.254.169.254", "64:ff9b::169.254.169.254", "2002:a9fe:a9fe::", "::169.254.169.254", "64:ff9b:1::169.254.169.254",
	} {
		assert.ErrorIs(t, lenient.Check(host), dialguard.ErrRefused, host)
		assert.ErrorContains(t, strict.Check(host), "never allowed", host)
	}
}

func TestDialReachesLoopbackOnlyWhenAllowed(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer l.Close()
	_, port, _ := net.SplitHostPort(l.Addr().String())

	// An empty host passes for a name, so it is the resolved address that is refused.
	for _, host := range []string{"127.0.0.1", "localhost", ""} {
		_, err = dialguard.Guard{}.Dial(t.Context(), "tcp4", net.JoinHostPort(host, port))
		assert.ErrorIs(t, err, dialguard.ErrRefused, host)
	}
	_, err = dialguard.Guard{}.Dial(t.Context(), "tcp", "no port")
	assert.ErrorAs(t, err, new(*net.AddrError))

	conn, err := dialguard.Guard{AllowInternal: true}.Dial(t.Context(), "tcp", l.Addr().String())
	require.NoError(t, err)
	assert.NoError(t, conn.Close())
}
