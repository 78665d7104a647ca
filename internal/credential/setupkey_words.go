package credential

import (
	"iter"
	"slices"
	"strings"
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
		"tweefactor|tvåfaktor|uwierzytelni|doğrulay|аутентиф|автентиф|認証|验证器|驗證器|身份验证|인증|xác thực|المصادقة")
	setupWords = newWordList("secret|key|scan| qr|qr |qr-|qrcode|manual|schlüssel|geheim|clé|clave|chave|chiave|segre|sleutel|nyckel|" +
		"klucz|anahtar|ключ|секрет|キー|シークレット|密钥|金鑰|密鑰|키|비밀|khóa|مفتاح")
	// otherWords name what stands on the same pages and can look the same.
	otherWords = newWordList("recovery|backup|scratch|api key|api token|access key|product key|licen|wiederherstell|récupération|" +
		"secours|recupera|восстановл|резервн|リカバリ|バックアップ|恢复|复原|복구")
)

// A wordList finds any of its words in one pass over a text, in any letter case.
type wordList struct {
	words  []string // each of at least three bytes
	starts [1 << hashBits]bool
}

const hashBits = 14

// hash takes the three low bytes of recent, and treats ASCII letters of both cases alike.
func hash(recent uint32) uint32 { return ((recent | 0x202020) << 8 * 0x9e3779b1) >> (32 - hashBits) }

func newWordList(words string) *wordList {
	list := &wordList{words: strings.Split(words, "|")}
	for _, word := range list.words {
		letters := []rune(word)
		for _, w := range []string{word, strings.ToUpper(word), strings.ToUpper(string(letters[0])) + string(letters[1:])} {
			list.starts[hash(uint32(w[0])<<16|uint32(w[1])<<8|uint32(w[2]))] = true
		}
	}
	return list
}

// in yields each place in text at which a word starts, with that word.
func (l *wordList) in(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at := l.nextStart(text, 0); at >= 0; at = l.nextStart(text, at+1) {
			i := slices.IndexFunc(l.words, func(word string) bool {
				return strings.EqualFold(text[at:min(len(text), at+len(word))], word)
			})
			if i >= 0 && !yield(at, l.words[i]) {
				return
			}
		}
	}
}

// nextStart returns the next place at which a word may start, or -1.
func (l *wordList) nextStart(text string, from int) int {
	var recent uint32
	for i, c := range []byte(text[from:]) {
		if recent = recent<<8 | uint32(c); l.starts[hash(recent)] && i >= 2 {
			return from + i - 2
		}
	}
	return -1
}

// last returns where the last word in text starts, or -1.
func (l *wordList) last(text string) int {
	last := -1
	for at := range l.in(text) {
		last = at
	}
	return last
}

// namesAuthenticator reports whether a page names an authenticator at all, and whether it surely does:
// a short word such as "otp" could be chance.
func namesAuthenticator(page string) (maybe, surely bool) {
	for _, word := range authenticatorWords.in(page) {
		if maybe = true; len(word) >= len("2-step") {
			return true, true
		}
	}
	return maybe, false
}

// isCalledKey reports whether the text around some base32 says that it is an authenticator's key. An
// inline QR code can put the heading far away, so it also counts if the page surely names one elsewhere.
func isCalledKey(before, after string, namedElsewhere bool) bool {
	mentions := func(words *wordList) bool { return words.last(before) >= 0 || words.last(after) >= 0 }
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
