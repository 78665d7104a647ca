package credential

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// nearby is how many bytes before and after bare base32 may say that it is a key, and label how
	// many before it may say that it is something else.
	nearby = 1500
	label  = 200
)

var (
	// A page sets up an authenticator if it names one, and also speaks of a key or of scanning.
	authenticatorWords = newWordList("authenticator|authentication app|authy|totp|2fa|mfa|two-factor|two factor|2-factor|" +
		"two-step|2-step|multi-factor|one-time password|otp|authentifi|autentic|autentif|autentis|zwei-faktor|tweestaps|" +
		"tweefactor|tvåfaktor|uwierzytelni|doğrulay|тентиф|ТЕНТИФ|認証|验证器|驗證器|身份验证|인증|xác thực|المصادقة")
	setupWords = newWordList("secret|key|scan| qr|qr |qr-|qrcode|manual|schlüssel|geheim|clé|clave|chave|chiave|segre|sleutel|nyckel|" +
		"klucz|anahtar|ключ|секрет|キー|シークレット|密钥|金鑰|密鑰|키|비밀|khóa|مفتاح")
	// otherWords name what stands on the same pages and can look the same.
	otherWords = newWordList("recovery|backup|scratch|api key|api token|access key|product key|licen|wiederherstell|récupération|" +
		"secours|recupera|восстановл|резервн|リカバリ|バックアップ|恢复|复原|복구")
)

// A wordList has words in lower case, to be found in a text in any letter case.
type wordList []string

func newWordList(words string) wordList { return strings.Split(words, "|") }

// toLower returns text in lower case, with every character at the offset that it had.
func toLower(text string) string {
	if lower := strings.ToLower(text); len(lower) == len(text) {
		return lower
	}
	lower := []byte(text)
	for at, r := range text {
		if small := unicode.ToLower(r); small != r && utf8.RuneLen(small) == utf8.RuneLen(r) {
			utf8.EncodeRune(lower[at:], small)
		}
	}
	return string(lower)
}

// in returns the places in text at which a word starts, in order.
func (l wordList) in(text string) []int {
	var places []int
	text = toLower(text)
	for _, word := range l {
		for at := 0; ; at++ {
			n := strings.Index(text[at:], word)
			if n < 0 {
				break
			}
			at += n
			places = append(places, at)
		}
	}
	slices.Sort(places)
	return places
}

// last returns where the last word in text starts, or -1.
func (l wordList) last(text string) int { return slices.Max(append(l.in(text), -1)) }

// namesAuthenticator reports whether a page names an authenticator at all, and whether it surely does:
// a short word such as "otp" could be chance.
func namesAuthenticator(page string) (maybe, surely bool) {
	text := []byte(page)
	for at, t := triggers().next(text, 0, true); t != nil; at, t = triggers().next(text, at+1, true) {
		if t.rule == nearSetupKey || t.rule == keyURI {
			if maybe = true; t.rule == nearSetupKey && len(t.word) >= len("2-step") {
				return true, true
			}
		}
	}
	return maybe, false
}

// isCalledKey reports whether the text around some base32 says that it is an authenticator's key. An
// inline QR code can put the heading far away, so it also counts if the page surely names one elsewhere.
func isCalledKey(before, after string, namedElsewhere bool) bool {
	mentions := func(words wordList) bool { return words.last(before) >= 0 || words.last(after) >= 0 }
	return mentions(setupWords) && !isSomethingElse(before) && (namedElsewhere || mentions(authenticatorWords))
}

// isSomethingElse reports whether the last thing named before a text is a recovery code or the like.
func isSomethingElse(before string) bool {
	at := otherWords.last(before)
	if at < 0 {
		return false
	}
	// "Recovery key" and "API key" end in a word for a key, so the search goes on after that.
	since := before[min(len(before), at+len("recovery key")):]
	return setupWords.last(since) < 0 && (len(since) <= label || authenticatorWords.last(since) < 0)
}

// isSentenceWord reports whether word is one that pages put around a key, and could be taken for one
// of its groups.
func isSentenceWord(word string) bool {
	switch strings.ToLower(word) {
	case "also", "apps", "code", "copy", "from", "have", "here", "into", "just", "keep", "make", "must", "next", "once",
		"only", "open", "safe", "scan", "text", "that", "then", "this", "type", "when", "will", "with", "your":
		return true
	}
	return false
}

// letterPoints says, from a to z, how much likelier a letter is in words than in a key: about twice the
// logarithm of that ratio, for English. A key scores about -1 for each letter, and words about +0.5.
var letterPoints = [26]int{2, -2, 0, 0, 2, -1, -1, 0, 1, -6, -3, 0, -1, 1, 1, -1, -7, 1, 1, 2, 0, -3, -2, -6, -1, -6}

// looksRandom tells a key from words. Nearly every key has both letters and digits. One of letters alone
// is judged by which letters they are.
func looksRandom(seed string) bool {
	points, digits := 0, 0
	for _, c := range []byte(strings.ToLower(seed)) {
		if 'a' <= c && c <= 'z' {
			points += letterPoints[c-'a']
		} else {
			digits++
		}
	}
	return digits < len(seed) && (digits > 0 || 4*points < len(seed))
}

// isPronounceable reports whether seed could be words of some language: it has no digit, three vowels in
// ten letters, and at most four consonants in a row.
func isPronounceable(seed string) bool {
	vowels, consonants := 0, 0
	for _, c := range strings.ToLower(seed) {
		if consonants++; strings.ContainsRune("aeiouy", c) {
			vowels, consonants = vowels+1, 0
		}
		if consonants > 4 || c < 'a' {
			return false
		}
	}
	return 10*vowels >= 3*len(seed)
}
