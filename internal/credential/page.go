package credential

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
)

// A page shows a new key with no name before it, somewhere near words such as "your new token" or
// "authenticator app". The scanner reads the text near those words one word at a time.
type page struct {
	at          int // how far it has been read
	tokensUntil int // where the search for an API key ends
	keysUntil   int // and that for an authenticator's key
}

// openPage starts or prolongs the search, for the trigger at an offset.
func (s *scanner) openPage(t *trigger, at int) {
	const qrCode = 8 << 10 // an inline picture may stand between a heading and its key
	if len(t.word) < len("2-step") && (s.wordStart(at, base64Chars) != at || len(t.word) == 3 && base64Chars.has(s.byteAt(at+3))) {
		return // hexadecimal and base64 hold a short word by chance
	}
	p := &s.page
	p.at = max(p.at, at-shortReach, 0)
	if t.rule == nearToken {
		p.tokensUntil = at + nearby
	} else {
		p.keysUntil = at + qrCode
	}
}

var (
	// standsAlone matches what comes before a text that a page shows by itself.
	standsAlone = regexp.MustCompile(`(?:` +
		`(?:- (?:text|code|paragraph|generic|textbox|cell|strong|alert|status|definition)|StaticText|textbox)\b[^\n]*[ "]|` + // in a snapshot
		`(?:>|\n|\\n)(?:\s|\\[nt])*|value_?\\*"?[=:] ?\\*"|` + // in an element, on a line, in an input
		`\["[A-Z]+",(?:\{[^{}]*\},)?"(?:\s|\\[nt])*|` + // in a trace
		`\bis:? )$`)
	// isCalledPublic matches a label, and the markup after it, that says that a text is no secret.
	isCalledPublic = regexp.MustCompile(`(?i)\b(?:id|commit|sha\d*|hash|fingerprint|public key|publishable key|version)\b` +
		`(?:\W|\\[nt]|<[^>]*>|\[ref=\w+\]|uid=\w+|StaticText|- [a-z]+)*$`)

	pageTokenChars = setOf(alphanumeric + "_-.+/~")
)

// followPage reads the words of the page that start before an offset. It returns what scan does.
func (s *scanner) followPage(end int) (settled int) {
	p := &s.page
	s.isCut, s.inQuery = false, false
	for ; p.at < min(end, max(p.tokensUntil, p.keysUntil)); p.at++ {
		s.limit, s.valueStart = min(len(s.text), p.at+shortReach), len(s.text)
		if !pageTokenChars.has(rune(s.text[p.at])) || s.wordStart(p.at, pageTokenChars) != p.at || p.at > 0 && s.text[p.at-1] == '\\' {
			continue
		}
		wordEnd := p.at
		for pageTokenChars.has(s.byteAt(wordEnd)) {
			wordEnd++
		}
		before := len(s.found)
		if p.at < p.keysUntil {
			wordEnd = max(wordEnd, s.readSetupKey(p.at, wordEnd))
		}
		if p.at < p.tokensUntil && len(s.found) == before && (wordEnd-p.at >= shortestAnonymous || s.isCut) {
			s.readShownToken(p.at)
		}
		if s.isCut {
			return s.valueStart
		}
		p.at = wordEnd - 1
	}
	return len(s.text)
}

func (s *scanner) readShownToken(at int) {
	v := s.word(at, bareChars).trimRight(".!")
	isWord := !strings.ContainsAny(strings.TrimRight(v.text, "="), "=:@#?")
	if !isWord || !s.isCut && (!isAnonymousToken(v.text) && !isUUID(v.text) || isHarmless(v.text) || isCode(v)) {
		return
	}
	before := s.text[max(0, at-label):at]
	line := before[max(0, bytes.LastIndex(before, []byte(`\n`))):]
	if standsAlone.Match(line) && !isCalledPublic.Match(before) && !bytes.Contains(line, []byte("hidden")) {
		if s.hold(v); !s.isCut {
			s.keep(Token, v)
		}
	}
}

// readSetupKey reads the authenticator's key whose first or only word lies from start to wordEnd, and
// returns where it ends.
func (s *scanner) readSetupKey(start, wordEnd int) int {
	size := wordEnd - start
	if size != usualGroup && size < minLength && !s.isCut {
		return 0
	}
	var class uint8
	for _, c := range s.text[start:wordEnd] {
		class |= classes[c]
	}
	if !isBase32(class) || size == usualGroup && quotes.has(s.byteAt(wordEnd)) {
		return 0
	}
	text := string(s.text[start:min(s.limit, start+2*maxLength)])
	key := lineAt(text, 0, 0)
	// The next group may be under way.
	if rest := text[key.end:]; len(rest) <= len(" - ")+usualGroup && strings.Trim(rest, alphanumeric+" -") == "" {
		if s.byteAt(s.limit); key.class&lower == 0 || key.class&digit != 0 {
			s.valueStart = start
		}
	}
	if s.isCut || len(key.seed) < minLength || len(key.seed) > maxLength || !looksRandom(key.seed) || key.isUnusual && key.class&lower != 0 {
		return 0
	}
	before := string(s.text[max(0, start-nearby):start])
	if key.end < size-len("======") || inAddress(before, text[key.end:]) || !isCalledKey(before, "", true) || (key.isUnusual || key.class == lower) && isPronounceable(key.seed) {
		return 0
	}
	if s.keep(TOTPKey, value{text: text[:key.end], start: start, end: start + key.end}); key.end != len(key.seed) {
		s.keep(TOTPKey, value{text: key.seed, start: start, end: start + key.end})
	}
	return start + key.end
}

// readToolResult reads what a storage tool of Playwright's MCP server answers. Only the code that
// follows the answer, under the heading at an offset, says that its lines are stored values.
func (s *scanner) readToolResult(heading int) {
	const result = "### Result\n"
	end := heading
	for c := s.byteAt(end); end-heading < 80 && c != '(' && c != endOfText; c = s.byteAt(end) {
		end++
	}
	start := bytes.LastIndex(s.text[:heading], []byte("### "))
	if start < 0 || !bytes.HasPrefix(s.text[start:], []byte(result)) || !bytes.Contains(s.text[heading:end], []byte("Storage.")) {
		return
	}
	start += len(result)
	for line := range bytes.Lines(s.text[start:heading]) {
		name, text, _ := strings.Cut(strings.TrimSpace(string(line)), "=")
		for _, found := range Values(fmt.Sprintf(`localStorage:[{"name":%q,"value":%q}]`, name, text)) {
			s.keep(Stored, value{text: found, start: start, end: start + len(line)})
		}
		start += len(line)
	}
}
