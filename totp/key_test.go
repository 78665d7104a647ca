package totp_test

import (
	"encoding/base32"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/testkit/testenv"
	"github.com/latchkey/latchkey/totp"
)

// seed is RFC 6238's SHA-1 key.
const seed = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"

func parse(t *testing.T, text string) *totp.Key {
	t.Helper()
	key, err := totp.Parse(text)
	require.NoError(t, err)
	return key
}

func TestAtGivesTheCodesOfRFC6238(t *testing.T) {
	times := []int64{59, 1111111109, 1111111111, 1234567890, 2000000000, 20000000000}
	for algorithm, tc := range map[string]struct {
		keyLength int
		codes     string
	}{
		"SHA1":   {20, "94287082 07081804 14050471 89005924 69279037 65353130"},
		"SHA256": {32, "46119246 68084774 67062674 91819424 90698825 77737706"},
		"SHA512": {64, "90693936 25091201 99943326 93441116 38618901 47863826"},
	} {
		raw := strings.Repeat("1234567890", 7)[:tc.keyLength]
		key := parse(t, fmt.Sprintf("otpauth://totp/x?secret=%s&digits=8&algorithm=%s", base32.StdEncoding.EncodeToString([]byte(raw)), algorithm))
		for i, want := range strings.Fields(tc.codes) {
			assert.Equal(t, want, key.At(time.Unix(times[i], 0)).Value, "%s at %d", algorithm, times[i])
		}
	}
}

func TestAtFollowsTheURIsParameters(t *testing.T) {
	// RFC 4226 lists the truncated values of this key: 1284755224 for step 0, 1094287082 for step 1.
	for query, want := range map[string]string{
		"":                        "287082",
		"&digits=7":               "4287082",
		"&digits=10":              "1094287082",
		"&period=60":              "755224",
		"&encoder=steam":          "PV9M4", // 1094287082 in Steam's base 26, lowest digit first
		"&encoder=Steam&digits=6": "PV9M4",
	} {
		assert.Equal(t, want, parse(t, "otpauth://totp/x?secret="+seed+query).At(time.Unix(59, 0)).Value, query)
	}
}

func TestAtSaysHowLongTheCodeLasts(t *testing.T) {
	key := parse(t, seed)
	for at, expires := range map[time.Time]int64{
		time.Unix(60, 0):           90,
		time.Unix(89, 999_000_000): 90,
		time.Unix(-1, 0):           0,
	} {
		code := key.At(at)
		assert.Equal(t, expires, code.Expires.Unix())
		assert.Equal(t, code.Expires.Sub(at), code.ValidFor)
	}
}

func TestEqualComparesCodesNotSpellings(t *testing.T) {
	key := parse(t, seed)
	assert.True(t, key.Equal(parse(t, "otpauth://totp/Acme:qa?secret="+strings.ToLower(seed))))
	assert.False(t, key.Equal(parse(t, "otpauth://totp/x?digits=8&secret="+seed)))
	assert.False(t, key.Equal(parse(t, "A"+seed[1:])))
	assert.False(t, key.Equal(nil))
}

func TestZeroKeyMakesNoCodes(t *testing.T) {
	var key totp.Key
	assert.Zero(t, key.At(time.Now()))
	assert.Empty(t, key.RevealURI())
	_, err := key.Code(t.Context())
	assert.ErrorIs(t, err, totp.ErrInvalidKey)
}

func TestKeyNeverPrints(t *testing.T) {
	key := parse(t, seed)
	testenv.AssertHidden(t, key, seed[:8], "12345678")
	testenv.AssertHidden(t, *key, seed[:8], "12345678")
	assert.Equal(t, "•••• ••••", fmt.Sprintf("%#v %s", key, key.String()))
}
