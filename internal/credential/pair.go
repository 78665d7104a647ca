package credential

import (
	"bytes"
	"slices"
	"strings"
)

var (
	nameMembers = strings.Fields("name key")
	// cookieMembers are what only a cookie has beside its name and value.
	cookieMembers = strings.Fields("domain httponly samesite")

	memberStarts   = setOf("nkdhsNKDHS") // the first letters of all those
	brackets       = setOf("{}<>")
	letterChars    = setOf(letters)
	listSkips      = setOf(alphanumeric + " ,:_-./+=%")
	listLineStarts = setOf(" \t\r\n]}")
	memberGaps     = setOf(", \t\r\n\"'")
)

// A reading is what readPair made of an object. Its offsets count from the object's start.
type reading struct {
	trigger int
	list    meaning // that the object stood in
	found   []Found
	end     int
}

// readRepeatedPair is readPair with a memory. Most requests in a trace repeat the headers and cookies of
// the last one, and reading them again would take three times as long.
func (s *scanner) readRepeatedPair(at int) int {
	before := s.text[max(0, at-shortReach):at]
	open, length := bytes.LastIndexByte(before, '{'), bytes.IndexByte(s.text[at:min(s.limit, at+lookback)], '}')
	if open < 0 || length < 0 || bytes.IndexByte(s.text[at:at+length], '[') >= 0 {
		return s.readPair(at)
	}
	trigger := len(before) - open
	object := s.text[at-trigger : at+length+1]
	r, ok := s.objects[string(object)]
	if !ok || r.trigger != trigger || r.list != s.list.meaning {
		alone := scanner{text: object, limit: len(object), list: list{meaning: s.list.meaning}, buffer: s.buffer}
		end := alone.readPair(trigger)
		if alone.isCut { // the brace was inside a string
			return s.readPair(at)
		}
		if s.objects == nil || len(s.objects) == remembered {
			s.objects = make(map[string]reading, remembered)
		}
		r = reading{trigger, s.list.meaning, alone.found, max(end, alone.wordEnd-shortReach)}
		s.objects[string(object)] = r
	}
	for _, found := range r.found {
		s.keep(found.Kind, value{text: found.Value, start: at - trigger + found.Start, end: at - trigger + found.End})
	}
	return at - trigger + r.end
}

// readPair reads a member called value, and looks among the members around it for its name. HARs,
// storage states, Postman's collections and HTML's inputs hold credentials so.
func (s *scanner) readPair(at int) int {
	member := s.word(at, nameChars)
	first, ok := s.afterName(member.next)
	if !ok || len(member.text) > len("value") || s.wordStart(at, letterChars) != at {
		return at + 1
	}
	name, hasName, isCookie := s.membersBefore(at)
	m := s.meaningOf([]byte(name))
	if name == "value" { // Postman's API key: {"key": "value", "value": …}
		m = token
	}
	if m >= authHeader {
		return s.readValue(m, first)
	}
	v := s.valueAt(first)
	if s.isCut {
		s.hold(v)
	}
	if len(v.text) < shortest {
		return first.start
	}
	isCookie = isCookie || s.list.meaning == cookieList
	next := s.skip(v.next.start, blanks)
	hasMore := next.r == ',' || letterChars.has(next.r) || next.r == endOfText
	if !isCookie && hasMore && (!hasName || m != nothing || isRandom(v.text)) {
		s.hold(v)
		if name, isCookie = s.membersAfter(next.start, name); !hasName {
			m = meaningOf(name)
		}
	}
	switch {
	case isCookie:
		s.takeCookie(name, v)
		return v.end
	case s.list.meaning == browserStorage && hintsAtLogin(name) && (m == nothing || strings.Contains(v.text, `"`)):
		v.text = strings.Trim(v.text, `"`)
		return s.take(Stored, v, asRandom)
	}
	return s.readValue(m, first)
}

func isOneOf(word string, words []string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return len(w) == len(word) && strings.EqualFold(w, word) })
}

// membersBefore looks for a name, and for what marks a cookie, between the start of an object or a tag
// and an offset.
func (s *scanner) membersBefore(end int) (name string, hasName, isCookie bool) {
	for at := end - 1; at >= max(0, end-shortReach) && !brackets.has(rune(s.text[at])); at-- {
		if !memberStarts.has(rune(s.text[at])) || s.wordStart(at, keyChars) != at {
			continue
		}
		member := s.word(at, nameChars)
		isName := !hasName && isOneOf(member.text, nameMembers)
		if !isName && !isOneOf(member.text, cookieMembers) {
			continue
		}
		if first, ok := s.afterName(member.next); ok && isName {
			name, hasName = s.valueAt(first).text, true
		} else if ok {
			isCookie = true
		}
	}
	return name, hasName, isCookie && hasName
}

// membersAfter reads the members from an offset to the end of their object. It returns the name among
// them, unless one is known, and whether they make a cookie.
func (s *scanner) membersAfter(start int, name string) (_ string, isCookie bool) {
	for at := start; at-start < shortReach && (name == "" || !isCookie); {
		member := s.word(s.skip(at, memberGaps).start, nameChars)
		first, ok := s.afterName(member.next)
		if !ok || member.text == "" {
			break
		}
		v := s.valueAt(first)
		if strings.EqualFold(member.text, "value") {
			break
		}
		if name == "" && isOneOf(member.text, nameMembers) {
			name = v.text
		}
		isCookie = isCookie || isOneOf(member.text, cookieMembers)
		at = v.next.start
	}
	return name, isCookie && name != ""
}

// A list is the cookies or the storage of a page, in JSON or the like, while the scanner is inside it.
// It may be far longer than what a stream keeps of the text.
type list struct {
	meaning   meaning // nothing outside a list
	at        int     // how far it has been followed
	depth     int     // of brackets
	open      char    // the quote of the string that at is in, if any
	name      string  // the last word that stood alone in quotes
	isOfPairs bool    // it is an array of cookies, which readPair reads
}

func (l *list) kind() Kind {
	if l.meaning == cookieList {
		return Cookie
	}
	return Stored
}

func (s *scanner) openList(m meaning, bracket char) {
	if s.list.meaning == nothing && !s.isCut {
		s.list = list{meaning: m, at: bracket.end, depth: 1, isOfPairs: m == cookieList && bracket.r == '['}
	}
}

// followList goes through the list up to an offset, to see where it ends. On the way it takes the long
// random strings whose names do not say that they are public. It returns what scan does.
func (s *scanner) followList(end int) (settled int) {
	l := &s.list
	s.isCut, s.inQuery = false, false
	for l.meaning != nothing && l.at < end {
		if s.text[l.at-1] == '\n' && !listLineStarts.has(rune(s.text[l.at])) { // the list was cut short
			l.meaning = nothing
			break
		}
		if listSkips.has(rune(s.text[l.at])) {
			l.at++
			continue
		}
		s.limit = min(len(s.text), l.at+maxReach)
		c := s.charAt(l.at)
		var v value
		var after char
		if quotes.has(c.r) && !l.isOfPairs {
			v = s.word(c.end, tokenChars)
			after = s.charAt(v.next.end)
		}
		if s.isCut {
			return c.start
		}
		if l.at = c.end; quotes.has(v.next.r) && v.text != "" && v.text != ":" {
			isAnonymous := isAnonymousToken(v.text) && !isPublicName(l.name) && !isUUID(v.text)
			if after.r != ':' && (isAnonymous || len(v.text) >= shortest && meaningOf(l.name) == token) {
				s.take(l.kind(), v, asRandom)
			}
			if v.text != "value" && v.text != "v" { // the name may stand in the member before
				l.name = v.text
			}
		}
		l.step(c, c.r == endOfText || s.text[c.start] == '\n')
	}
	return len(s.text)
}

// step follows the quotes and brackets of the list over one character.
func (l *list) step(c char, endsLine bool) {
	switch {
	case l.open.r != 0 && c.closes(l.open):
		l.open = char{}
	case l.open.r != 0 && endsLine: // it was cut inside a string
		l.meaning = nothing
	case l.open.r != 0:
	case quotes.has(c.r):
		l.open = c
	case c.r == '[' || c.r == '{':
		l.depth++
	case c.r == ']' || c.r == '}':
		if l.depth--; l.depth == 0 {
			l.meaning = nothing
		}
	}
}
