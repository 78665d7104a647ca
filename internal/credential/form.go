package credential

import (
	"bytes"
	"encoding/base64"
	"strings"
)

var (
	armourChars   = setOf("- BLOCK")
	userChars     = setOf(alphanumeric + "_-.+~%")
	passwordChars = setOf(alphanumeric + "_-.+~%!$&*=^:")
)

// startsKey reports whether nothing before an offset joins it to a longer word, or to base64.
func (s *scanner) startsKey(at int) bool { return s.wordStart(at, keyChars) == at }

// readPrefixedKey reads a key that starts with its issuer's prefix.
func (s *scanner) readPrefixedKey(prefix string, at int) int {
	const shortestRest = 16
	if !s.startsKey(at) {
		return at
	}
	chars := keyChars
	if strings.HasSuffix(prefix, ".") || prefix == "glpat-" {
		chars = nameChars
	}
	v := s.word(at, chars).trimRight(".")
	s.hold(v)
	rest := v.text[min(len(prefix), len(v.text)):]
	isKey := len(rest) >= shortestRest && hasRandomPart(rest) && !isHarmless(rest)
	if prefix == "AKIA" || prefix == "ASIA" {
		isKey = len(rest) == shortestRest && rest == strings.ToUpper(rest) && looksRandom(rest) && v.next.r != '+' && v.next.r != '/'
	}
	// Base64 holds any four letters by chance.
	if isKey && (strings.ContainsAny(prefix, "_-.") || at == 0 || s.text[at-1] != '+' && s.text[at-1] != '/') {
		s.keep(Token, v)
		return v.end
	}
	return at
}

// readWebToken reads a JWT, signed or encrypted: parts of base64 of which the first names an algorithm.
func (s *scanner) readWebToken(at int) int {
	if s.wordStart(at, letterChars) != at {
		return at
	}
	v := s.word(at, nameChars).trimRight(".")
	s.hold(v)
	if strings.Count(v.text, ".") >= 2 {
		header, _, _ := strings.Cut(v.text, ".")
		if decoded, _ := base64.RawURLEncoding.DecodeString(header); bytes.Contains(decoded, []byte(`"alg"`)) || strings.Contains(v.text, ".eyJ") {
			s.keep(Token, v)
		}
	}
	return v.end
}

// readURLPassword reads the password in the address whose "://" ends at an offset.
func (s *scanner) readURLPassword(at int) int {
	for userChars.has(s.byteAt(at)) {
		at++
	}
	if s.byteAt(at) != ':' {
		return 0
	}
	v := s.word(at+1, passwordChars)
	if v.next.r == '@' {
		return s.take(Token, v, asPassword)
	}
	if strings.Trim(v.text, digits) != "" { // not a port
		s.hold(v)
	}
	return 0
}

// readPEM reads the lines of a private key, whose armour has the trigger from start to end. A log may
// have put a time or a quote before each.
func (s *scanner) readPEM(start, end int) int {
	const fullLine, shortestLast, mostWithout = 40, 4, 4
	if !bytes.Contains(s.text[max(0, start-len("BEGIN ENCRYPTED ")):start], []byte("BEGIN ")) {
		return end
	}
	// A message may name the armour too, and go on in words.
	armour := s.word(end, armourChars)
	if first := s.word(armour.end, base64Chars); !strings.Contains(armour.text, "-----") || first.text != "" && len(first.text) < fullLine && !s.isCut {
		return end
	}
	s.valueStart = armour.end
	var last value // the word that ends the text since the last full line
	hasLines, linesWithout := false, 0
	for at := end; linesWithout <= mostWithout && at-end < shortReach; {
		v := s.word(at, base64Chars)
		switch {
		case len(v.text) >= fullLine:
			s.keep(PrivateKey, v)
			hasLines, linesWithout, last, end = true, 0, value{}, v.end
		case v.text == "END":
			if hasLines && len(last.text) >= shortestLast && (len(last.text) >= shortest || strings.HasSuffix(last.text, "=")) {
				s.keep(PrivateKey, last)
			}
			return v.end
		case linesWithout <= 1 && len(v.text) > 0 && len(v.text)%4 == 0:
			last = v
		}
		if v.next.r == endOfText {
			break
		}
		if at = v.next.end; v.next.r == '\n' {
			linesWithout++
		}
	}
	return end
}

// readKeyURI reads the secret of an otpauth address.
func (s *scanner) readKeyURI(at int) int {
	end := at
	for c := s.byteAt(end); end-at < maxURI && c != endOfText && !strings.ContainsRune("\n\"<>", c); c = s.byteAt(end) {
		end++
	}
	if s.valueStart = at; s.isCut {
		return at
	}
	for _, key := range findURIs(string(s.text[at:end])) {
		if len(key.Spellings) > 0 {
			s.keep(TOTPKey, value{text: key.Spellings[1], start: at, end: end})
		}
	}
	return end
}
