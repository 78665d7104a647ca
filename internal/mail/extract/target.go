package extract

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/latchkey/latchkey/internal/mail/vocab"
)

// longestURLRead is how much of a URL is searched for words and secrets.
const longestURLRead = 2048

// A target is what a URL says about itself.
type target struct {
	route   string     // the host and the first segment of the path
	path    vocab.Role // the roles of the words in its path
	query   vocab.Role // and in its parameters
	secrets []string   // the values in it that are surely unguessable, or stand where a secret does
	slot    string     // a value that could be a token, even if it happens to look like a word

	hasCredential bool // a secret is in a parameter that is named for a credential
	isTracker     bool // it is a click tracker's, whose every link is unguessable
	isContent     bool // it is an article or a file

	scanner *vocab.Scanner
}

func newTarget(link string, scanner *vocab.Scanner) target {
	scheme, rest, _ := strings.Cut(link[:min(len(link), longestURLRead)], ":")
	host, rest := cutBefore(strings.TrimPrefix(rest, "//"), "/?#")
	path, params := cutBefore(rest, "?#")
	first, _ := cutBefore(strings.TrimPrefix(path, "/"), "/")
	subdomain, _, _ := strings.Cut(host, ".")
	t := target{route: host + "/" + first, scanner: scanner}
	switch {
	case !strings.HasPrefix(strings.ToLower(scheme), "http"):
		t.readPath(host) // an app's first segment
	case strings.HasPrefix(subdomain, "unsub"):
		t.path = vocab.Refuse
	case strings.Count(host, ".") > 1:
		t.path = t.rolesOf(subdomain) & vocab.Aside
	}
	t.readPath(path)
	hasSecretPath := t.hasSecret()
	for param := range strings.FieldsFuncSeq(params, func(r rune) bool { return r == '?' || r == '&' || r == '#' }) {
		if name, value, ok := strings.Cut(param, "="); ok {
			t.readParameter(name, value)
		} else {
			t.readPath(param) // a route in the fragment
		}
	}
	t.isTracker = t.hasSecret() && !t.says().Has(action) && !t.hasCredential && isTracker(subdomain, path)
	isPublic := publicPath.MatchString(path) && !t.says().Has(action|vocab.Password)
	t.isContent = (t.isContent || isPublic) && !t.hasCredential || isFile(path)
	if next, ok := t.redirect(params); ok && !hasSecretPath {
		return newTarget(next, scanner)
	}
	return t
}

// publicPath matches the path of a person or a post, whose id may look like a token.
var publicPath = regexp.MustCompile(`/(?:[@~]|(?:users?|people|profiles?|members?|posts?|comments?|topics?|threads?|status|projects?)/)[^/]`)

// redirect returns where t leads, if all that it does is to pass the reader on. Its signature
// shows that the site made the link, and lets nobody in.
func (t *target) redirect(params string) (next string, ok bool) {
	query, _ := url.ParseQuery(strings.TrimPrefix(params, "?")) // what can be read will do
	for _, name := range []string{"url", "u", "to", "target", "redirect", "redirect_to", "redirect_url", "dest", "destination", "next"} {
		if value := query.Get(name); strings.HasPrefix(value, "/") {
			next = "https://" + t.route[:strings.IndexByte(t.route, '/')] + value
		} else if strings.HasPrefix(value, "http") {
			next = value
		}
	}
	hasCredential := slices.ContainsFunc(slices.Collect(maps.Keys(query)), func(name string) bool { return t.rolesOf(name).Has(anyCode) })
	return next, next != "" && !t.says().Has(action) && !hasCredential
}

func (t *target) hasSecret() bool { return len(t.secrets) > 0 }

func (t *target) hasToken() bool { return t.hasSecret() || t.slot != "" }

// namesAnotherPage reports whether the path has a word such as "help", and nothing outweighs it.
func (t *target) namesAnotherPage() bool {
	return t.path.Has(vocab.Aside) && !t.hasCredential && (!t.says().Has(approval) || !t.hasSecret())
}

// says returns the roles of all the words in the URL.
func (t *target) says() vocab.Role { return t.path | t.query }

func (t *target) readPath(path string) {
	for segment := range strings.SplitSeq(unescape(path), "/") {
		name, isPage := cutPageExtension(segment)
		switch {
		case segment == "":
		case isSecret(name) && (!isPage || t.path.Has(action)):
			t.secrets = append(t.secrets, segment)
			t.isContent = t.isContent && !t.path.Has(approval) // as in /confirm-your-new-address/Qm7Zk2Xw9L
		case t.path.Has(approval) && len(segment) > shortestCode+1 && !isTitle(segment) && t.rolesOf(segment) == 0, // as in /verify/482913
			t.path.Has(action) && len(segment) >= shortestCode && hasDigit(segment) && !isTitle(segment):
			t.secrets = append(t.secrets, segment)
		case isTitle(segment), isYear(segment):
			t.path, t.isContent = t.path|t.rolesOf(segment)&approval, true
		default:
			roles := t.rolesOf(name)
			t.path |= roles
			if t.slot = ""; isSlot(segment) && !t.isWord(segment) && !isSerial(segment) { // only the last segment counts
				t.slot = segment
			}
			t.isContent = t.isContent || isPage && !t.path.Has(action)
		}
	}
}

func (t *target) readParameter(name, value string) {
	const shortestCredential = 6
	lower := strings.ToLower(name)
	if isCampaignParameter(lower) {
		return
	}
	value = unescape(value)
	roles := t.rolesOf(name)
	isCredential := roles.Has(vocab.Code|vocab.Number|action) && !roles.Has(commerce|vocab.Label|vocab.OtherCode) ||
		slices.Contains([]string{"secret", "ticket", "hash", "sig", "signature", "nonce", "jwt"}, lower)
	isCompound := len(name) > len("token") && !roles.Has(action) // as "rel_code" is
	isLongEnough := len(value) >= 2*shortestCredential || len(value) >= shortestCredential && !isCompound
	isExpected := t.path.Has(action) || !roles.Has(anyCode) // so that a test's short value will do
	switch {
	case isCredential && (isLongEnough || isExpected && value != ""):
		t.secrets, t.hasCredential = append(t.secrets, value), true
	case strings.Contains(value, "/") && !isSecret(value[:strings.IndexByte(value, '/')]):
		// Where to go next, which says little about this link.
		if isSecret(value[strings.LastIndexAny(value, "/=")+1:]) {
			t.secrets = append(t.secrets, value)
		}
	case isSecret(value):
		t.secrets = append(t.secrets, value)
	case !strings.Contains(value, "@"):
		words := t.rolesOf(value)
		t.query |= words
		if words == 0 && (isSlot(value) || len(name) == 1 && len(value) >= shortestCredential) {
			if t.slot = value; t.says().Has(approval) {
				t.secrets = append(t.secrets, value)
			}
		}
	}
	if value != "false" && value != "0" && !strings.Contains(value, "/") {
		t.query |= roles &^ vocab.Password // a URL that carries a password, as a meeting's does, sets none
	}
}

func isCampaignParameter(name string) bool {
	for _, prefix := range []string{"utm_", "mc_", "_hs", "mkt_", "gclid", "fbclid", "trk", "ref_", "referr"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return name == "ref"
}

// isSerial reports whether s is a number short enough to be that of a record.
func isSerial(s string) bool { return len(s) < longestPlain && isNumber(s) }

// isWord reports whether s is a name such as "security", and so no token.
func (t *target) isWord(s string) bool {
	const longWord = 5 // bytes
	hits := t.scanner.Scan(nil, s, 0, len(s))
	return len(hits) > 0 && hits[0].Start == 0 && hits[0].End >= longWord || t.rolesOf(s) != 0
}

// isSlot reports whether a segment or a value has the length and the alphabet of a token. Small
// letters alone have to be longer, and must not be words with hyphens between.
func isSlot(s string) bool {
	const shortest, shortestWord = 6, 8
	if len(s) < shortest || strings.ContainsFunc(s, func(r rune) bool { return !isAlnum(r) && r != '-' && r != '_' }) {
		return false
	}
	isWords := !strings.ContainsFunc(s[1:], func(r rune) bool { return isUpper(r) || isDigit(r) })
	return !isWords || (len(s) >= shortestWord || !couldBeEnglish(s)) && !strings.ContainsAny(s[2:len(s)-2], "-_")
}

// isSecret reports whether a segment or a value is too random to guess.
func isSecret(s string) bool {
	const shortest, longestWord = 6, 20
	if strings.Contains(s, "@") {
		return false
	}
	for piece := range strings.FieldsFuncSeq(s, func(r rune) bool { return !isAlnum(r) }) {
		switch {
		case len(piece) < shortest, isCamelCase(piece):
		case looksRandom(piece), len(piece) >= longestWord:
			return true
		case len(piece) >= longestWord/2 && (hasDigit(piece) || classifyWord(piece) == capitals):
			return true
		}
	}
	return isUUID(s)
}

func isUUID(s string) bool {
	return len(s) == len("123e4567-e89b-12d3-a456-426614174000") && strings.Count(s, "-") == 4 && s[8] == '-' && s[13] == '-'
}

// isCamelCase reports whether s is words run together, as in "resetPassword".
func isCamelCase(s string) bool {
	words, length := 0, len(s)
	for ; s != ""; words++ {
		rest := strings.TrimLeftFunc(s[1:], isLower)
		word := s[:len(s)-len(rest)]
		if len(word) < 2 || !isLetter(rune(word[0])) || !strings.ContainsAny(word, "aeiouyAEIOU") || looksRandom(word) {
			return false
		}
		s = rest
	}
	return words > 1 && 2*length >= 7*words // in a token, they are shorter
}

// isTitle reports whether a segment spells the title of an article or a ticket.
func isTitle(segment string) bool {
	number, _, _ := strings.Cut(segment, "-")
	hyphens := strings.Count(segment, "-")
	hasHumps := false // capitals inside words, as a token has
	for i := 1; i < len(segment); i++ {
		hasHumps = hasHumps || isUpper(rune(segment[i])) && isAlnum(rune(segment[i-1]))
	}
	return !isNumber(segment) && !hasHumps && (hyphens > 2 || hyphens > 1 && isNumber(number))
}

func isTracker(subdomain, path string) bool {
	for _, word := range []string{"click", "track", "link"} {
		if strings.Contains(subdomain, word) {
			return true
		}
	}
	return strings.Contains(strings.ToLower(path), "/click")
}

// cutPageExtension takes ".html" or the like off the name of a page that no program makes.
func cutPageExtension(segment string) (name string, isPage bool) {
	for _, extension := range []string{".html", ".htm", ".shtml"} {
		if name, ok := strings.CutSuffix(segment, extension); ok {
			return name, true
		}
	}
	return segment, false
}

func isFile(path string) bool {
	switch strings.ToLower(path[strings.LastIndexByte(path, '.')+1:]) {
	case "png", "jpg", "jpeg", "gif", "svg", "webp", "ico", "css", "js", "pdf", "ics", "zip", "gz", "txt", "woff", "woff2":
		return true
	}
	return false
}

// rolesOf returns the roles of the words in a name such as "resetPassword" or "opt_out". Short
// words that make up less than half of it may be there by chance, in a token, and do not count.
func (t *target) rolesOf(name string) vocab.Role {
	const (
		longWord = 5 // bytes
		relevant = anyCode | action | commerce | vocab.OtherCode | vocab.Proceed | vocab.Account | vocab.Refuse |
			vocab.Aside | vocab.Label
	)
	if len(name) > reach {
		return 0
	}
	var b strings.Builder
	var last rune
	for _, r := range name {
		if r == '_' || r == '+' {
			r = ' '
		} else if isLower(last) && isUpper(r) {
			b.WriteByte(' ')
		}
		b.WriteRune(r)
		last = r
	}
	var roles vocab.Role
	known := 0
	for _, hit := range t.scanner.Scan(nil, b.String(), 0, b.Len()) {
		roles, known = roles|hit.Role, known+hit.End-hit.Start
	}
	if known < longWord && known*2 < len(name) && !strings.ContainsAny(name, "-_.") {
		return 0
	}
	return roles & relevant
}

// cutBefore cuts s in front of the first of chars.
func cutBefore(s, chars string) (head, tail string) {
	if i := strings.IndexAny(s, chars); i >= 0 {
		return s[:i], s[i:]
	}
	return s, ""
}

func unescape(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}
