package credential

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
)

// readNamed reads the name that holds the trigger at an offset, and its value.
func (s *scanner) readNamed(at int) int {
	const longest = 80
	end := at
	for _, c := range s.text[at:min(s.limit, at+longest)] {
		if !nameChars[c] {
			break
		}
		end++
	}
	if !afterNames.has(s.byteAt(end)) {
		return end
	}
	s.inQuery = s.text[end] == '%'
	start := s.wordStart(at, nameChars)
	// With only a blank between them, a name has a value in --token VALUE and in curl's "Added cookie sid=VALUE".
	needsNoSign := s.text[end] == ' ' && (bytes.HasPrefix(s.text[start:], []byte("--")) || string(s.text[start:end]) == "cookie")
	if s.text[end] == ' ' && !needsNoSign && letterChars.has(s.byteAt(end+1)) {
		return end // a word in a sentence
	}
	after := s.charAt(end)
	if bytes.HasSuffix(s.text[:start], []byte(`":"`)) && s.byteAt(after.end) == ',' {
		return end // a member's value, and the next member follows
	}
	first, ok := s.afterName(after)
	if !ok && !needsNoSign {
		return end
	}
	if start > 0 && s.text[start-1] == ' ' && end-start == len("key") { // API key: VALUE
		start = s.wordStart(start-1, nameChars)
	}
	name := s.text[start:end]
	m := s.meaningOf(name)
	switch {
	case string(name) == "PWD": // the working directory
		m = nothing
	case m == password && s.charAt(after.end).r == ',': // a list of fields is likelier than a call
		m = token
	case m == nothing && after.r == '=' && slices.Contains(linkParameters, string(name)) && s.inAddress(start):
		m = session
	}
	return max(end, s.readValue(m, first))
}

var (
	// afterNames has the first bytes of all that may part a name from its value, escaped or not.
	afterNames = setOf(":=>]\"'` \t\\&%\x1b")
	// linkParameters sign a user in when they stand in an address, and mean anything elsewhere.
	linkParameters = strings.Fields("code key sig signature ticket")
)

// meaningOf is the function meaningOf with a memory, since a log has the same few names on every line.
func (s *scanner) meaningOf(name []byte) meaning {
	m, ok := s.names[string(name)]
	if !ok {
		if s.names == nil || len(s.names) == remembered {
			s.names = map[string]meaning{}
		}
		m = meaningOf(string(name))
		s.names[string(name)] = m
	}
	return m
}

// inAddress reports whether the name at an offset is a parameter of an address.
func (s *scanner) inAddress(name int) bool {
	before := s.text[:name]
	return slices.ContainsFunc([]string{"?", "&", "#", "&amp;", `\u0026`}, func(sign string) bool { return bytes.HasSuffix(before, []byte(sign)) })
}

// readValue reads the value that starts with first, whose name has the given meaning.
func (s *scanner) readValue(m meaning, first char) int {
	switch {
	case m == nothing:
		return 0
	case (first.r == '[' || first.r == '{') && (m == cookieList || m == browserStorage):
		s.openList(m, first)
		return 0
	case first.r == '[': // a header's values, as Go and Java print them
		first = s.skip(first.end, spaces)
	}
	first = s.skipLiteralPrefix(first)
	if m >= authHeader {
		return s.readHeaders(m, first)
	}
	v := s.valueAt(first)
	if !v.isQuoted {
		v = v.trimRight(".:?")
	}
	if strings.Contains(v.text, " ") && len(v.text) > len("Bearer ") { // a scheme and a token
		return first.start
	}
	kind := Token
	if s.list.meaning != nothing {
		kind = s.list.kind()
	}
	switch s.hold(v); {
	case len(v.text) < shortest || isCode(v):
		return first.start
	case !v.isQuoted && (m != password || v.next.r == ';') && isIdentifier(v.text): // a type or a variable
		return v.end
	case m == session && isUUID(v.text) && kind == Token && v.next.r != ';': // a session's number, unless it is a cookie
		return v.end
	case m == session:
		return s.take(kind, v, asRandom)
	case m == password:
		return s.take(kind, v, asPassword)
	}
	return s.take(kind, v, asToken)
}

// skipLiteralPrefix returns the quote of Python's b'…' or of Go's []string{"…"}, or else first. Go's bracket
// has been read already.
func (s *scanner) skipLiteralPrefix(first char) char {
	for _, prefix := range []string{"b", "]string{"} {
		n := 0
		for n < len(prefix) && s.byteAt(first.start+n) == rune(prefix[n]) {
			n++
		}
		if n == len(prefix) {
			if quote := s.charAt(first.start + n); quotes.has(quote.r) {
				return quote
			}
		}
	}
	return first
}

func (v value) trimRight(cutset string) value {
	trimmed := strings.TrimRight(v.text, cutset)
	v.end -= len(v.text) - len(trimmed)
	v.text = trimmed
	return v
}

// readHeaders reads a header's value, or each of a list of them.
func (s *scanner) readHeaders(m meaning, first char) (end int) {
	for {
		open := char{r: endOfText}
		if end = first.start; quotes.has(first.r) {
			open, end = first, first.end
		}
		switch m {
		case authHeader:
			return s.readAuthorization(end)
		case browserStorage:
			return 0
		}
		end = s.readCookies(m, open, end)
		if m != setCookie || open.r == endOfText {
			return end
		}
		rest := s.quoted(char{open.r, end - (open.end - open.start), end})
		if rest.next.r != ',' {
			return end
		}
		// In a map, the next string is a name.
		if first = s.skip(rest.next.end, spaces); !quotes.has(first.r) || s.word(first.end, nameChars).next.r != '=' {
			return end
		}
	}
}

var (
	cookieNameChars = setOf(alphanumeric + "_-.%$!#*+~|:@[]")
	separators      = setOf("; \t")
)

// readCookies reads the cookies of a header, which is in quotes if open is one.
func (s *scanner) readCookies(m meaning, open char, at int) (end int) {
	for end = at; ; {
		name := s.word(at, cookieNameChars)
		next := name.next
		if next.r == '=' {
			v := s.cookieValue(open, next.end)
			s.valueStart = min(s.valueStart, v.start)
			s.takeCookie(name.text, v)
			end, next = v.end, v.next
		} else if at == end && next.r != ';' && (open.r != endOfText || next.r == '\n') { // no header, but one cookie's value
			return max(at, s.take(Cookie, name, asRandom))
		}
		for m == setCookie && next.r != '\n' && next.r != endOfText && !quotes.has(next.r) && next.start-end < shortReach {
			next = s.charAt(next.end)
		}
		// Browsers join repeated headers by line ends.
		if isJoined := next.r == '\n' && open.r != endOfText; !isJoined && (next.r != ';' || m == setCookie) {
			return end
		}
		at = s.skip(next.end, separators).start
	}
}

// cookieValue reads a cookie's value, which may be in quotes of its own or be JSON.
func (s *scanner) cookieValue(open char, at int) value {
	first := s.charAt(at)
	if first.r == '"' && !first.closes(open) && !spaces.has(s.charAt(first.end).r) {
		return s.quoted(first)
	}
	v := s.word(at, cookieChars)
	if !strings.HasSuffix(v.text, "{") && !strings.HasSuffix(v.text, "[") {
		return v.trimRight(",)]}")
	}
	text := []byte(v.text)
	for ; v.next.r > ' ' && v.next.r != ';' && !v.next.closes(open); v.next = s.charAt(v.next.end) {
		text, v.end = append(text, string(v.next.r)...), v.next.end
	}
	v.text = string(text)
	return v
}

func (s *scanner) takeCookie(name string, v value) {
	if s.hold(v); len(v.text) < shortest || s.isCut {
		return
	}
	asked := asRandom
	if m := meaningOf(name); m == session || m == token || m == password {
		asked = asAnything
	} else if hintsAtLogin(name) {
		asked = asToken
	}
	v.text = strings.Trim(v.text, `" `)
	s.take(Cookie, v, asked)
}

var schemes = strings.Fields("bearer basic token apikey api-key key jwt bot dpop negotiate ntlm ssws oauth")

// readAuthorization reads a token, with or without a scheme before it.
func (s *scanner) readAuthorization(at int) int {
	scheme := s.word(at, bareChars)
	if scheme.next.r != ' ' || len(scheme.text) >= shortestAnonymous && isRandom(scheme.text) {
		if s.hold(scheme); isCode(scheme) {
			return at
		}
		return s.take(Authorization, scheme, asPassword)
	}
	v := s.word(s.skip(scheme.next.end, blanks).start, bareChars)
	if name := s.word(v.start, keyChars); name.next.r == '=' && s.startsParameter(name.next) {
		return s.readParameters(name)
	}
	if !isOneOf(scheme.text, schemes) {
		return s.take(Authorization, v, asToken)
	}
	pair, err := base64.StdEncoding.DecodeString(v.text)
	user, secret, isPair := strings.Cut(string(pair), ":")
	if s.hold(v); err != nil || !isPair || !strings.EqualFold(scheme.text, "Basic") {
		return s.take(Authorization, v, asAnything)
	}
	if len(v.text) >= shortest {
		s.keep(Authorization, v)
	}
	if v.text = secret; secret == "" {
		v.text = user // an API key
	}
	if len(v.text) >= shortest && meets(strings.ReplaceAll(v.text, " ", "-"), asAnything) {
		s.keep(Authorization, v)
	}
	return v.end
}

// startsParameter tells the sign in name="value" from the padding of base64.
func (s *scanner) startsParameter(equals char) bool {
	next := s.charAt(equals.end)
	if next.r == '"' {
		next = s.charAt(next.end)
	}
	return next.r != '=' && tokenChars.has(next.r)
}

// readParameters reads those of a scheme such as Digest or OAuth, from the first one's name on.
func (s *scanner) readParameters(name value) (end int) {
	for name.next.r == '=' {
		v := s.valueAt(s.charAt(name.next.end))
		if s.hold(v); meaningOf(name.text) != nothing {
			s.take(Authorization, v, asToken)
		} else if isAnonymousToken(v.text) {
			s.take(Authorization, v, asRandom)
		}
		if end = v.end; v.next.r != ',' {
			break
		}
		name = s.word(s.skip(v.next.end, blanks).start, keyChars)
	}
	return end
}

// readCookieLine reads the cookie on a line that has just shown itself to list one.
func (s *scanner) readCookieLine(r rule, at int) int {
	if r == jarCookie {
		const beforeName = 4 // the fields for subdomains, path, secure and expiry
		for range beforeName {
			at = s.word(s.charAt(at).end, cookieChars).end
		}
		name := s.word(s.charAt(at).end, cookieNameChars)
		if name.next.r == '\t' {
			s.takeCookie(name.text, s.cookieValue(char{}, name.next.end))
		}
		return name.end
	}
	start := at
	for start > 0 && at-start < lookback && s.text[start-1] > ' ' && !bytes.HasSuffix(s.text[:start], []byte(`\n`)) {
		start--
	}
	if equals := bytes.IndexByte(s.text[start:at], '='); equals > 0 {
		s.takeCookie(string(s.text[start:start+equals]), s.cookieValue(char{}, start+equals+1))
	}
	return at
}
