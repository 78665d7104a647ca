package credential

import (
	"regexp"
	"slices"
	"strings"
)

// A meaning is what a name says about its value.
type meaning uint8

const (
	nothing        meaning = iota
	session                // it may be a session's key, or merely its number in a log
	token                  // a token, a secret or a key
	password               // a person may have chosen it
	authHeader             // a scheme and a token
	cookieHeader           // cookies, parted by semicolons
	setCookie              // a cookie and its attributes
	cookieList             // cookies in a list or a map
	browserStorage         // a page's local storage or IndexedDB
)

// meanings has the words, and the pairs of words written as one, that a telling name ends in.
var meanings = byWord(map[meaning]string{
	session: "session sess sid sessionid sessid auth authentication credential credentials bearer",
	token: "token tokens secret jwt csrf xsrf apikey privatekey secretkey accesskey authkey sessionkey signingkey encryptionkey " +
		"masterkey appkey accountkey adminkey servicekey rolekey subscriptionkey functionskey amzsignature googsignature",
	password:       "password passwd passphrase pass pwd pw",
	authHeader:     "authorization",
	cookieHeader:   "cookie",
	setCookie:      "setcookie",
	cookieList:     "cookies",
	browserStorage: "localstorage sessionstorage indexeddb",
	// These are a place in a list of results, or are public.
	nothing: "pagetoken nexttoken continuationtoken paginationtoken synctoken cursortoken keytoken idempotencytoken",
})

func byWord(lists map[meaning]string) map[string]meaning {
	all := map[string]meaning{}
	for m, words := range lists {
		for word := range strings.FieldsSeq(words) {
			all[word] = m
		}
	}
	return all
}

var (
	// endings count at the end of a longer word too, as in csrftoken, PGPASSWORD and PHPSESSID.
	endings = strings.Fields("token password secret apikey sessionid sessid")
	// fillers may follow the telling word, as in password_confirmation and SECRET_KEY_BASE.
	fillers = strings.Fields("value confirm confirmation again base header string v")
	// storageWords, anywhere in the name of a stored value, say that it may sign a user in.
	storageWords = strings.Fields("login remember key access refresh oauth identity")
	// joinedWords matches names that are written without any break, such as authdata.
	joinedWords = regexp.MustCompile(`auth(?:$|[^o])|^sess|^token[^i]|jwt|[cx]srf`)
	// publicWords end the names of values that are random and yet no secret.
	publicWords = strings.Fields("id ids uid uuid guid hash sha digest checksum integrity etag commit revision rev version build " +
		"release cursor name publickey fingerprint url image avatar")
)

// wordsOf splits a name such as X-Api-Key, APIKey or api_key2 into its words, in lower case.
func wordsOf(name string) []string {
	words, lower := make([]string, 0, 4), []byte(name)
	for i, c := range lower {
		lower[i] = lowerCase(c)
	}
	isCapital := func(i int) bool { return i < len(name) && name[i] != lower[i] }
	isSmall := func(i int) bool { return i < len(name) && isLetter(name[i]) && !isCapital(i) }
	for start, text := 0, string(lower); start < len(name); {
		end := start + 1
		if isLetter(name[start]) {
			for isSmall(end) || isCapital(end) && isCapital(end-1) && !isSmall(end+1) {
				end++
			}
			words = append(words, text[start:end])
		}
		start = end
	}
	return words
}

// meaningOf goes by the end of a name: auth_token holds a token, and token_type and auth_host do not.
func meaningOf(name string) meaning {
	words := wordsOf(name)
	for len(words) > 1 && slices.Contains(fillers, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	if len(words) == 1 && words[0] == "pass" { // mostly a test's result
		return nothing
	}
	if strings.HasSuffix(strings.ToLower(name), "-id") { // a header for tracing, such as X-Session-Id
		return nothing
	}
	return meaningOfLast(words)
}

func meaningOfLast(words []string) meaning {
	if len(words) == 0 {
		return nothing
	}
	last := words[len(words)-1]
	if len(words) > 1 {
		if m, ok := meanings[words[len(words)-2]+last]; ok {
			return m
		}
	}
	if m, ok := meanings[last]; ok {
		return m
	}
	for _, ending := range endings {
		if strings.HasSuffix(last, ending) {
			return meanings[ending]
		}
	}
	return nothing
}

// hintsAtLogin reports whether any word of a stored value's name has to do with signing in.
func hintsAtLogin(name string) bool {
	words := wordsOf(name)
	for i, word := range words {
		if meaningOfLast(words[:i+1]) != nothing || slices.Contains(storageWords, word) || joinedWords.MatchString(word) {
			return true
		}
	}
	return false
}

func isPublicName(name string) bool {
	words := wordsOf(name)
	return len(words) > 0 && (slices.Contains(publicWords, words[len(words)-1]) || slices.Contains(words, "public"))
}
