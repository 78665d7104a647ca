package layout

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEndsFullLine(t *testing.T) {
	digits := func(n int) string { return strings.Repeat("aZ0+/-_", 20)[:n] }
	checksum := strings.Repeat("0f", 32)
	for name, tc := range map[string]struct {
		text string
		want bool
	}{
		"narrowest":                   {"key: " + digits(48), true},
		"too narrow":                  {"key: " + digits(47), false},
		"widest":                      {digits(120), true},
		"never wrapped":               {digits(121), false},
		"a full stop in it":           {digits(40) + "." + digits(40), false},
		"not ASCII":                   {digits(60) + "é", false},
		"64 digits after a label":     {"key: " + digits(64), true},
		"a checksum after a label":    {"sha256:" + checksum, false},
		"hexadecimal alone on a line": {"dump\n" + checksum, true},
		"empty":                       {"", false},
	} {
		assert.Equal(t, tc.want, EndsFullLine([]byte(tc.text)), name)
	}
}

func TestMarksMissNone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{"0", ":", "\n", "\r\n", `\n`, " ", "é", "\x1b", "\x00", "word", strings.Repeat("Ab3+", 20)}
	for range 200 {
		var text []byte
		for range random.IntN(200) {
			text = append(text, parts[random.IntN(len(parts))]...)
		}
		from := random.IntN(len(text) + 1)
		marks := Marks(nil, text, from)
		require.True(t, slices.IsSorted(marks))
		for i, b := range text {
			_, marked := slices.BinarySearch(marks, i)
			afterZero := bytes.IndexByte(text[max(0, i-2):i], '0') >= 0
			if i >= from && (strings.IndexByte("\n\\\x1b\x00", b) >= 0 || b == ' ' && afterZero) {
				require.True(t, marked, "%d of %q", i, text)
			} else if i < from || i >= 2 && b > '1' && b != ']' {
				require.False(t, marked, "%d of %q", i, text)
			}
		}
	}
}

// resumptions returns the rest of text from each place at which a gap that begins at § may end.
func resumptions(text string) (rests []string) {
	gap := GapAt(strings.Index(text, "§"))
	plain := []byte(strings.Replace(text, "§", "", 1))
	for i, ok := gap.Next(plain); ok; i, ok = gap.Next(plain) {
		rests = append(rests, string(plain[i:]))
	}
	return rests
}

func TestWhereAValueMayGoOn(t *testing.T) {
	for text, want := range map[string][]string{
		"a§\nb":                    {"b"},
		"a§' \\\r\n 'b":            {" 'b", "'b", "b"},
		"a§\n40: b\nc":             {"40: b\nc", " b\nc", "b\nc"},
		`a§\n\tb`:                  {`\tb`, "b"},
		"api a§\napi b":            {"api b", "b"},
		"a§\nPassword: b":          {"Password: b"},
		"a§ b\nc":                  nil,
		"a§\"}\n{\"A\":\"b\"}\nc":  nil,
		"a§\"}\n{\"Output\":\"b c": {"b c"},
		"a§\n" + strings.Repeat("1", MaxPrefix) + " b": {strings.Repeat("1", MaxPrefix) + " b"},
	} {
		assert.Equal(t, want, resumptions(text), "%q", text)
	}
}

func TestControlCodes(t *testing.T) {
	for text, want := range map[string]int{
		"\x1b[01;31mx":          8,
		"\x1b[Kx":               3,
		"\x1b[?25lx":            6,
		"\x1b(Bx":               3,
		"\x1b]8;;file:a\x1b\\x": 13,
		`\u001B[7mx`:            9,
		`\\u001b[7mx`:           10,
		`\033[mx`:               6,
		"\x1b[3":                Undecided,
		`\u00`:                  Undecided,
		`\u0026`:                0,
		`\u001b","a`:            0,
		"\x1b[3\n":              0,
	} {
		assert.Equal(t, want, ControlCodes.At([]byte(text), 0), "%q", text)
	}
}
