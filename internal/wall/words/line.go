package words

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/latchkey/latchkey/internal/text"
)

// A Pause is the strongest punctuation between two words.
type Pause uint8

// The pauses, weakest first.
const (
	NoPause Pause = iota
	Comma
	Colon // also a dash, a bracket or a semicolon
	FullStop
)

type word struct {
	start, end int // in the line
	from, to   int // in folded.text
	pause      Pause
	quoted     bool // it opens a quotation
	hump       bool // it continues a camelCase word
}

// folded is a line cut into words, in lower case and without accents. In scripts that leave no
// blanks between words, or attach particles to them, every character is a word.
type folded struct {
	text  []byte
	words []word
}

// fold reads line into f. The rune keep, a pattern's wildcard, is taken for a letter.
func (f *folded) fold(line string, keep rune) {
	f.text, f.words = f.text[:0], f.words[:0]
	var next word // collects the punctuation before the next word
	var prev rune
	open := false
	for i := 0; i < len(line); {
		r, _ := utf8.DecodeRuneInString(line[i:])
		plain, size := text.Fold(line[i:])
		switch {
		case plain == text.Ignored:
			r = prev
			if open {
				f.words[len(f.words)-1].end = i + size
			}
		case r == keep || unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r):
			alone := text.Unspaced(plain)
			next.hump = open && unicode.IsUpper(r) && unicode.IsLower(prev)
			if !open || alone || next.hump {
				next.start, next.from = i, len(f.text)
				f.words = append(f.words, next)
			}
			f.text = utf8.AppendRune(f.text, plain)
			last := &f.words[len(f.words)-1]
			last.end, last.to = i+size, len(f.text)
			next, open = word{}, !alone
		default:
			next.pause = max(next.pause, pauseOf(r, prev, line[i+size:]))
			next.quoted = strings.ContainsRune("「『", r) || !open && strings.ContainsRune("\"'`“„«‘‚", r)
			open = false
		}
		prev = r
		i += size
	}
}

// pauseOf tells punctuation from the same characters inside "3.5", "sign-in" and "Just a moment...".
func pauseOf(r, prev rune, rest string) Pause {
	ends := rest == "" || strings.IndexByte(" \t\"')", rest[0]) >= 0
	switch r {
	case ',', '，', '、', '،':
		return Comma
	case ':', ';', '(', ')', '—', '–', '→', '：', '；', '（', '）', '؛':
		return Colon
	case '-', '>':
		if ends && (prev == ' ' || prev == '-' || prev == '=') {
			return Colon
		}
	case '.', '!', '?':
		if ends && prev != '.' && !strings.HasPrefix(rest, `" `) && !strings.HasPrefix(rest, " |") {
			return FullStop
		}
	case '。', '！', '？', '।', '؟':
		return FullStop
	}
	return NoPause
}

// closes reports whether rest begins with the end of a quotation, or holds no more than the dots
// that end a line or an element.
func closes(rest string) bool {
	after := strings.TrimLeft(rest, ".…!?")
	r, _ := utf8.DecodeRuneInString(after)
	trails := strings.HasPrefix(rest, "...") || strings.HasPrefix(rest, "…")
	return strings.ContainsRune("\"'`”“»’」』", r) || trails && (after == "" || r == '<')
}
