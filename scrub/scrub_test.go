package scrub_test

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/testkit/testenv"
	"github.com/latchkey/latchkey/scrub"
)

const password = "Heron#tulip-77"

// masked returns s.String(text), having checked that every other way in gives the same.
func masked(t require.TestingT, s *scrub.Scrubber, text string) string {
	want := s.String(text)
	require.Equal(t, want, string(s.Bytes([]byte(text))), "Bytes")

	var written strings.Builder
	w := s.Writer(&written)
	_, err := io.Copy(w, iotest.OneByteReader(strings.NewReader(text)))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	require.Equal(t, want, written.String(), "a Writer, a byte at a time")

	read, err := io.ReadAll(s.Reader(iotest.HalfReader(strings.NewReader(text))))
	require.NoError(t, err)
	require.Equal(t, want, string(read), "a Reader")
	return want
}

func TestLiteralSecrets(t *testing.T) {
	for name, tc := range map[string]struct {
		secrets    []string
		text, want string
	}{
		"at both ends":          {[]string{"kiwi9"}, "kiwi9 or kiwi9", "•••• or ••••"},
		"inside a word":         {[]string{"kiwi9"}, "akiwi99", "a••••9"},
		"one byte":              {[]string{"z"}, "a zoo", "a ••••oo"},
		"not UTF-8":             {[]string{"\xff\x00\xfe"}, "a\xff\x00\xfeb", "a••••b"},
		"after a false start":   {[]string{"kkiwi"}, "kkkiwi", "k••••"},
		"one inside another":    {[]string{"iwi", "a-kiwi-9"}, "<a-kiwi-9>", "<••••>"},
		"overlapping":           {[]string{"kiwi-pe", "pear"}, "<kiwi-pear>", "<••••>"},
		"overlapping itself":    {[]string{"abab"}, "<abababa>", "<••••a>"},
		"joined by a third":     {[]string{"ab", "de", "bcdef"}, "abcdef abcdeX", "•••• ••••c••••X"},
		"side by side":          {[]string{"kiwi", "pear"}, "kiwipear", "••••••••"},
		"only its beginning":    {[]string{"kiwi-pear"}, "a kiwi-pe", "a kiwi-pe"},
		"in another case":       {[]string{"Kiwi@Pear"}, "kiwi@pear", "kiwi@pear"},
		"half of it":            {[]string{"kiwi55&pear66"}, "pear66", "pear66"},
		"blank":                 {[]string{"", " ", "\t\n"}, "a \t\nb", "a \t\nb"},
		"read from a file":      {[]string{"kiwi9\r\n"}, "k=kiwi9;\nkiwi9\r\n", "k=••••;\n••••\r\n"},
		"padded":                {[]string{" kiwi9 "}, "a kiwi9 b", "a •••• b"},
		"an address":            {[]string{"Ada.Ü@Mail.example"}, "to ADA.ü@mail.EXAMPLE", "to ••••"},
		"another at its domain": {[]string{"ada@mail.example"}, "bob@mail.example", "bob@mail.example"},
		"no text":               {[]string{"kiwi9"}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, tc.want, masked(t, scrub.New(tc.secrets), tc.text))
			assert.Equal(t, tc.want, masked(t, scrub.New(tc.secrets, scrub.LiteralOnly()), tc.text))
		})
	}
}

func TestSecretsOfSeveralLines(t *testing.T) {
	const (
		key     = "-----BEGIN TEST KEY-----\nbWFkZSB1cCBmb3IgYSB0ZXN0\n\nKg==\n-----END TEST KEY-----\n"
		account = "{\n  \"roles\": [\n    \"wren-3318\"\n  ]\n}"
	)
	s := scrub.New([]string{key, account})
	for name, tc := range map[string]struct{ text, want string }{
		"as written":      {key, "••••\n"},
		"other line ends": {strings.ReplaceAll(key, "\n", "\r\n"), "••••\r\n"},
		"indented":        {strings.ReplaceAll(strings.Replace(key, "\n\n", "\n", 1), "\n", "\n    "), "••••\n    "},
		"on one line":     {strings.Join(strings.Fields(key), " "), "••••"},
		"quoted":          {fmt.Sprintf("%q", key), `"••••\n"`},
		"after a prefix":  {"1| -----BEGIN TEST KEY-----\n2| bWFkZSB1cCBmb3IgYSB0ZXN0\n", "1| -----BEGIN TEST KEY-----\n2| ••••\n"},
		"compact JSON":    {`body={"roles":["wren-3318"]}`, "body=••••"},
		"other JSON":      {"{\n  \"roles\": [\n    1\n  ]\n}", "{\n  \"roles\": [\n    1\n  ]\n}"},
	} {
		assert.Equal(t, tc.want, masked(t, s, tc.text), name)
	}
}

func TestOptions(t *testing.T) {
	const text = password + " Heron%23tulip-77"
	secrets := []string{password}
	assert.Equal(t, "[hidden] [hidden]", masked(t, scrub.New(secrets, scrub.WithMask("[hidden]")), text))
	assert.Equal(t, " ", masked(t, scrub.New(secrets, scrub.WithMask("")), text))
	assert.Equal(t, "•••• Heron%23tulip-77", masked(t, scrub.New(secrets, scrub.LiteralOnly()), text))
	assert.Equal(t, "•••• ••••", masked(t, scrub.New(secrets, scrub.Option{}), text))
}

func TestZeroScrubberIsReadyForUse(t *testing.T) {
	var s scrub.Scrubber
	assert.Equal(t, password, masked(t, &s, password))
	s.Add(password)
	assert.Equal(t, scrub.Mask, masked(t, &s, password))
}

func TestBytesReturnsACopy(t *testing.T) {
	s, in := scrub.New([]string{password}), []byte("clean")
	s.Bytes(in)[0] = 'X'
	assert.Equal(t, "clean", string(in))
	assert.Nil(t, s.Bytes(nil))
}

func TestASecretIsMaskedOnceAddReturnsOnAnyGoroutine(t *testing.T) {
	s := scrub.New(nil)
	var wg sync.WaitGroup
	for g := range 4 {
		wg.Go(func() {
			var out strings.Builder
			w := s.Writer(&out)
			for i := range 25 {
				secret := fmt.Sprintf("g%d/%d/token", g, i)
				s.Add(secret)
				assert.Equal(t, scrub.Mask, s.String(secret))
				fmt.Fprintln(w, secret)
			}
			assert.NoError(t, w.Close())
			assert.Equal(t, strings.Repeat("••••\n", 25), out.String())
		})
	}
	wg.Wait()
}

func TestPrintingShowsNoSecret(t *testing.T) {
	const held = "Heron#tulip"
	s := scrub.New([]string{password})
	testenv.AssertHidden(t, s, password)

	w := s.Writer(io.Discard)
	fmt.Fprint(w, held)
	testenv.AssertHidden(t, w, held)

	r := s.Reader(strings.NewReader("a " + held))
	_, err := r.Read(make([]byte, 64))
	require.NoError(t, err)
	testenv.AssertHidden(t, r, held)
}
