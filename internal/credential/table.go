package credential

import (
	"encoding/binary"
	"strings"
	"sync"
)

// A rule says how the text around a trigger is read.
type rule uint8

const (
	inName        rule = iota // the trigger is part of a name, and a value may follow: api_key=…
	pairValue                 // the value of a pair whose name is another member: {"name": …, "value": …}
	bearer                    // Bearer …
	urlPassword               // https://user:…@host
	listedCookie              // sid=… (domain: shop.example, path: /), as Playwright's MCP server lists them
	jarCookie                 // a line of a Netscape cookie jar, as curl and wget write them
	prefixedKey               // ghp_…
	webToken                  // a JWT
	pemKey                    // -----BEGIN PRIVATE KEY-----
	authenticator             // otpauth://…
)

// triggerWords has the words, of three bytes or more, at which each rule starts. Names match in any
// letter case.
var triggerWords = map[rule][]string{
	inName: {"cookie", "auth", "token", "secret", "pass", "pwd", "key", "sess", "sid", "jwt", "csrf", "xsrf", "credential",
		"signature", "storage", "indexeddb"},
	pairValue:     {"value", `"v":`},
	bearer:        {"bearer "},
	urlPassword:   {"://"},
	listedCookie:  {" (domain: "},
	jarCookie:     {"\tTRUE\t/", "\tFALSE\t/", `\tTRUE\`, `\tFALSE\`},
	webToken:      {"eyJ"},
	pemKey:        {"PRIVATE KEY"},
	authenticator: {"otpauth"},
	prefixedKey: {
		"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", // GitHub
		"glpat-", "glptt-", "glrt-", "gldt-", "glcbt-", "gloas-", // GitLab
		"xoxa-", "xoxb-", "xoxc-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-", // Slack
		"sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", // Stripe
		"AKIA", "ASIA", // Amazon
		"AIza", "ya29.", "GOCSPX-", // Google
		"sk-", "gsk_", "hf_", "xai-", // models' APIs
		"npm_", "pypi-", "dckr_pat_", "rubygems_", // registries
		"shpat_", "shpss_", "shpca_", "shppa_", // Shopify
		"SG.", "xkeysib-", // SendGrid, Brevo
		"dop_v1_", "doo_v1_", "hvs.", "glsa_", "sntrys_", "sntryu_", "sbp_", "sb_secret_", "PMAK-", "lin_api_", "ATATT", "bkua_",
		"AGE-SECRET-KEY-1",
	},
}

// A trigger is a word at which a rule starts.
type trigger struct {
	word string
	rule rule
}

// startsAt reports whether text and the trigger agree as far as both go.
func (t *trigger) startsAt(text []byte) bool {
	ignoresCase := t.rule <= bearer || t.rule == authenticator
	for i := range min(len(text), len(t.word)) {
		if c := text[i]; c != t.word[i] && (!ignoresCase || lowerCase(c) != t.word[i]) {
			return false
		}
	}
	return true
}

// A triggerIndex lets the search step two bytes at a time, which a console at full speed needs. Wherever
// a trigger stands, a step lands on its first or its second byte.
type triggerIndex struct {
	// landings has, for the hash of three bytes, bit 0 set if a trigger starts with them and bit 1 if
	// they follow a trigger's first byte.
	landings [1 << 16]uint8
	byStart  map[uint16][]trigger // by the first two bytes
}

// hashAt hashes the first three of four bytes, with letters of both cases alike.
func hashAt(text []byte) uint16 {
	return uint16((binary.LittleEndian.Uint32(text) | 0x202020) << 8 * 0x9e3779b1 >> 16)
}

func startOf(text []byte) uint16 { return binary.LittleEndian.Uint16(text) | 0x2020 }

var triggers = sync.OnceValue(func() *triggerIndex {
	index := &triggerIndex{byStart: map[uint16][]trigger{}}
	for rule, words := range triggerWords {
		for _, word := range words {
			padded := []byte(word + "  ")
			index.byStart[startOf(padded)] = append(index.byStart[startOf(padded)], trigger{word, rule})
			index.landings[hashAt(padded)] |= 1
			index.landings[hashAt(padded[1:])] |= 2
			for next := 0; len(word) == 3 && next < 256; next++ {
				padded[3] = byte(next)
				index.landings[hashAt(padded[1:])] |= 2
			}
		}
	}
	return index
})

// nextTrigger returns the first trigger at or after from, and its offset. If there is none, the offset
// is where to go on when the text has grown.
func nextTrigger(text []byte, from int, isWhole bool) (int, *trigger) {
	index := triggers()
	at := from
	for ; ; at += 2 {
		if at = index.nextLanding(text, at); at+4 > len(text) {
			break
		}
		bits := index.landings[hashAt(text[at:])]
		for start := max(from, at-int(bits>>1)); start < at+int(bits&1); start++ {
			candidates := index.byStart[startOf(text[start:])]
			for i := range candidates {
				switch t := &candidates[i]; {
				case !t.startsAt(text[start:]):
				case start+len(t.word) <= len(text):
					return start, t
				case !isWhole:
					return start, nil
				}
			}
		}
	}
	return max(from, min(at-1, len(text))), nil
}

// nextLanding steps on to where a trigger may be, or to where fewer than four bytes are left.
func (index *triggerIndex) nextLanding(text []byte, at int) int {
	for ; at+10 <= len(text); at += 8 {
		t := text[at : at+10]
		if index.landings[hashAt(t)]|index.landings[hashAt(t[2:])]|index.landings[hashAt(t[4:])]|index.landings[hashAt(t[6:])] != 0 {
			break
		}
	}
	for at+4 <= len(text) && index.landings[hashAt(text[at:])] == 0 {
		at += 2
	}
	return at
}

// read applies the trigger's rule, and returns where the search for triggers goes on.
func (s *scanner) read(t *trigger, at int) int {
	end := at + len(t.word)
	switch t.rule {
	case inName:
		return s.readNamed(at)
	case pairValue:
		return s.readPair(at + len(t.word) - len(strings.TrimPrefix(t.word, `"`)))
	case bearer:
		return s.take(Authorization, s.word(end, tokenChars), asToken)
	case urlPassword:
		return s.readURLPassword(end)
	case listedCookie, jarCookie:
		return s.readCookieLine(t.rule, at)
	case prefixedKey:
		return s.readPrefixedKey(t.word, at)
	case webToken:
		return s.readWebToken(at)
	case pemKey:
		return s.readPEM(at, end)
	default:
		return s.readKeyURI(at)
	}
}
